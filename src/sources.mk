# Made by tools/generate from the files in src/. Do not edit it.

COMMON_OBJECTS = backend/backend.o base/cluster.o base/fault.o base/job.o base/mapping.o \
  base/packed_sums.o base/parallel.o base/sort.o base/system.o base/thread_pool.o boost/boost.o \
  boost/booster.o boost/candidate.o boost/concordance.o boost/cox.o boost/fit.o boost/gradients.o \
  boost/intercept.o boost/metrics.o boost/monitor.o boost/ranking.o boost/resident.o \
  boost/schedule.o cpu/backend.o cpu/bin.o cpu/curve.o cpu/gradient.o cpu/histogram.o \
  cpu/leaves.o cpu/linear_leaves.o cpu/measure.o cpu/merge.o cpu/ordered.o cpu/pages.o \
  cpu/partition.o cpu/plan.o cpu/predict.o cpu/screen.o cpu/shap.o cpu/simd_trees.o \
  cpu/small_node.o cpu/sparse.o cpu/split.o cpu/stable_partition.o cpu/step.o cpu/subtree.o \
  data/binning.o data/cuts.o data/first_values.o data/interval_weights.o data/ordering.o \
  data/row_hash.o data/sample.o data/sparse.o data/store.o data/table.o forest/collect_points.o \
  forest/forest.o forest/grow_forest.o forest/level_smoothing.o forest/out_of_bag.o \
  forest/permutation.o forest/quantile_levels.o init.o model/binned_model.o model/few_rows.o \
  model/node_sums.o model/outcome.o model/predictor.o model/shap.o model/voting.o r/arithmetic.o \
  r/cluster.o r/data.o r/floats.o r/forest.o r/guard.o r/hooks.o r/info.o r/labels.o r/levels.o \
  r/model.o r/predict.o r/probe.o r/rows.o r/settings.o r/tables.o r/train.o r/view.o \
  tree/best_first.o tree/constraints.o tree/finisher.o tree/grow.o tree/hist_cache.o \
  tree/hist_merge.o tree/leaf_fit.o tree/linear_leaves.o tree/quantiser.o tree/split_merge.o
CUDA_OBJECTS = cuda/backend.o cuda/bin.o cuda/curve.o cuda/gradient.o cuda/histogram.o \
  cuda/leaves.o cuda/linear_leaves.o cuda/measure.o cuda/merge.o cuda/ordered.o cuda/pager.o \
  cuda/pages.o cuda/partition.o cuda/predict.o cuda/resident.o cuda/resident_kernel.o \
  cuda/runtime.o cuda/shap.o cuda/sparse.o cuda/split.o cuda/stream.o cuda/subtree.o \
  cuda/upload.o

MATHS_HEADERS = maths/bag.h maths/bounds.h maths/cell_loss.h maths/column.h maths/concordance.h \
  maths/cox.h maths/crps.h maths/curve.h maths/elementary.h maths/exhaustive.h maths/factor.h \
  maths/family.h maths/finish_split.h maths/fixed.h maths/gain.h maths/growth.h maths/leaf.h \
  maths/levels.h maths/linear.h maths/loss.h maths/measure.h maths/ordered.h maths/penalty.h \
  maths/planes.h maths/portable.h maths/ranking.h maths/rng.h maths/route.h maths/running_sums.h \
  maths/scales.h maths/shap.h maths/special.h maths/survival.h maths/team.h maths/tensor.h \
  maths/warp.h
BASE_HEADERS = base/cluster.h base/fault.h base/job.h base/mapping.h base/packed_sums.h \
  base/parallel.h base/settings.h base/sort.h base/system.h base/thread_pool.h $(MATHS_HEADERS)
DATA_HEADERS = data/binning.h data/cuts.h data/first_values.h data/interval_weights.h \
  data/ordering.h data/row_hash.h data/sample.h data/sparse.h data/store.h data/table.h \
  $(BASE_HEADERS)
MODEL_HEADERS = model/binned_model.h model/ensemble.h model/few_rows.h model/grown_node.h \
  model/node_sums.h model/outcome.h model/points.h model/predictor.h model/shap.h model/voting.h \
  $(DATA_HEADERS)
BACKEND_HEADERS = backend/backend.h backend/resident.h backend/subtree_brute_force.h \
  backend/subtree_cells.h backend/subtree_grow.h backend/subtree_hist.h backend/subtree_inputs.h \
  backend/subtree_node.h backend/subtree_search.h $(MODEL_HEADERS)
TREE_HEADERS = tree/best_first.h tree/constraints.h tree/finisher.h tree/grow.h tree/grower.h \
  tree/hist_cache.h tree/hist_merge.h tree/leaf_fit.h tree/linear_leaves.h tree/quantiser.h \
  tree/split_merge.h $(BACKEND_HEADERS)
FOREST_HEADERS = forest/collect_points.h forest/forest.h forest/grow_forest.h \
  forest/level_smoothing.h forest/out_of_bag.h $(TREE_HEADERS)
BOOST_HEADERS = boost/boost.h boost/booster.h boost/candidate.h boost/concordance.h boost/cox.h \
  boost/fit.h boost/gradients.h boost/intercept.h boost/metrics.h boost/monitor.h \
  boost/ordered_set.h boost/ranking.h boost/resident.h boost/schedule.h boost/stopper.h \
  $(TREE_HEADERS)
CUDA_HEADERS = cuda/engine.cuh cuda/gpu.h cuda/group_sums.cuh cuda/measure.cuh cuda/pager.cuh \
  cuda/predictor.cuh cuda/resident.cuh cuda/resident_histogram.cuh cuda/resident_leaves.cuh \
  cuda/resident_partition.cuh cuda/resident_scores.cuh cuda/resident_split.cuh \
  cuda/resident_sums.cuh cuda/runtime.cuh cuda/screen.cuh cuda/shared_sums.cuh cuda/upload.cuh \
  $(BOOST_HEADERS) $(FOREST_HEADERS)
CPU_HEADERS = cpu/cpu.h cpu/engine.h cpu/screen.h cpu/simd.h cpu/simd_trees.h \
  cpu/stable_partition.h $(BOOST_HEADERS) $(FOREST_HEADERS)
COMM_HEADERS = comm/comm.h $(BOOST_HEADERS) $(FOREST_HEADERS)
R_HEADERS = r/entries.h r/guard.h r/hooks.h r/model.h r/settings.h r/tables.h r/view.h \
  $(COMM_HEADERS) $(CPU_HEADERS) $(CUDA_HEADERS)

all: $(SHLIB)

backend/backend.o: backend/backend.c $(BACKEND_HEADERS)
	$(COMPILE_C) -c backend/backend.c -o $@
base/cluster.o: base/cluster.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/cluster.c -o $@
base/fault.o: base/fault.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/fault.c -o $@
base/job.o: base/job.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/job.c -o $@
base/mapping.o: base/mapping.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/mapping.c -o $@
base/packed_sums.o: base/packed_sums.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/packed_sums.c -o $@
base/parallel.o: base/parallel.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/parallel.c -o $@
base/sort.o: base/sort.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/sort.c -o $@
base/system.o: base/system.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/system.c -o $@
base/thread_pool.o: base/thread_pool.c $(BASE_HEADERS)
	$(COMPILE_C) -c base/thread_pool.c -o $@
boost/boost.o: boost/boost.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/boost.c -o $@
boost/booster.o: boost/booster.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/booster.c -o $@
boost/candidate.o: boost/candidate.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/candidate.c -o $@
boost/concordance.o: boost/concordance.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/concordance.c -o $@
boost/cox.o: boost/cox.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/cox.c -o $@
boost/fit.o: boost/fit.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/fit.c -o $@
boost/gradients.o: boost/gradients.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/gradients.c -o $@
boost/intercept.o: boost/intercept.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/intercept.c -o $@
boost/metrics.o: boost/metrics.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/metrics.c -o $@
boost/monitor.o: boost/monitor.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/monitor.c -o $@
boost/ranking.o: boost/ranking.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/ranking.c -o $@
boost/resident.o: boost/resident.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/resident.c -o $@
boost/schedule.o: boost/schedule.c $(BOOST_HEADERS)
	$(COMPILE_C) -c boost/schedule.c -o $@
comm/absent.o: comm/absent.c $(COMM_HEADERS)
	$(COMPILE_C) -c comm/absent.c -o $@
comm/mpi.o: comm/mpi.c $(COMM_HEADERS)
	$(COMPILE_C) -c comm/mpi.c -o $@
cpu/backend.o: cpu/backend.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/backend.c -o $@
cpu/bin.o: cpu/bin.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/bin.c -o $@
cpu/curve.o: cpu/curve.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/curve.c -o $@
cpu/gradient.o: cpu/gradient.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/gradient.c -o $@
cpu/histogram.o: cpu/histogram.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/histogram.c -o $@
cpu/leaves.o: cpu/leaves.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/leaves.c -o $@
cpu/linear_leaves.o: cpu/linear_leaves.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/linear_leaves.c -o $@
cpu/measure.o: cpu/measure.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/measure.c -o $@
cpu/merge.o: cpu/merge.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/merge.c -o $@
cpu/ordered.o: cpu/ordered.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/ordered.c -o $@
cpu/pages.o: cpu/pages.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/pages.c -o $@
cpu/partition.o: cpu/partition.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/partition.c -o $@
cpu/plan.o: cpu/plan.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/plan.c -o $@
cpu/predict.o: cpu/predict.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/predict.c -o $@
cpu/screen.o: cpu/screen.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/screen.c -o $@
cpu/shap.o: cpu/shap.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/shap.c -o $@
cpu/simd_trees.o: cpu/simd_trees.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/simd_trees.c -o $@
cpu/small_node.o: cpu/small_node.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/small_node.c -o $@
cpu/sparse.o: cpu/sparse.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/sparse.c -o $@
cpu/split.o: cpu/split.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/split.c -o $@
cpu/stable_partition.o: cpu/stable_partition.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/stable_partition.c -o $@
cpu/step.o: cpu/step.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/step.c -o $@
cpu/subtree.o: cpu/subtree.c $(CPU_HEADERS)
	$(COMPILE_C) -c cpu/subtree.c -o $@
cuda/absent.o: cuda/absent.c $(CUDA_HEADERS)
	$(COMPILE_C) -c cuda/absent.c -o $@
cuda/backend.o: cuda/backend.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/backend.cu -o $@
cuda/bin.o: cuda/bin.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/bin.cu -o $@
cuda/curve.o: cuda/curve.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/curve.cu -o $@
cuda/gradient.o: cuda/gradient.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/gradient.cu -o $@
cuda/histogram.o: cuda/histogram.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/histogram.cu -o $@
cuda/leaves.o: cuda/leaves.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/leaves.cu -o $@
cuda/linear_leaves.o: cuda/linear_leaves.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/linear_leaves.cu -o $@
cuda/measure.o: cuda/measure.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/measure.cu -o $@
cuda/merge.o: cuda/merge.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/merge.cu -o $@
cuda/ordered.o: cuda/ordered.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/ordered.cu -o $@
cuda/pager.o: cuda/pager.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/pager.cu -o $@
cuda/pages.o: cuda/pages.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/pages.cu -o $@
cuda/partition.o: cuda/partition.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/partition.cu -o $@
cuda/predict.o: cuda/predict.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/predict.cu -o $@
cuda/resident.o: cuda/resident.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/resident.cu -o $@
cuda/resident_kernel.o: cuda/resident_kernel.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/resident_kernel.cu -o $@
cuda/runtime.o: cuda/runtime.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/runtime.cu -o $@
cuda/shap.o: cuda/shap.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/shap.cu -o $@
cuda/sparse.o: cuda/sparse.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/sparse.cu -o $@
cuda/split.o: cuda/split.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/split.cu -o $@
cuda/stream.o: cuda/stream.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/stream.cu -o $@
cuda/subtree.o: cuda/subtree.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/subtree.cu -o $@
cuda/upload.o: cuda/upload.cu $(CUDA_HEADERS)
	$(NVCC) -c cuda/upload.cu -o $@
data/binning.o: data/binning.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/binning.c -o $@
data/cuts.o: data/cuts.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/cuts.c -o $@
data/first_values.o: data/first_values.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/first_values.c -o $@
data/interval_weights.o: data/interval_weights.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/interval_weights.c -o $@
data/ordering.o: data/ordering.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/ordering.c -o $@
data/row_hash.o: data/row_hash.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/row_hash.c -o $@
data/sample.o: data/sample.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/sample.c -o $@
data/sparse.o: data/sparse.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/sparse.c -o $@
data/store.o: data/store.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/store.c -o $@
data/table.o: data/table.c $(DATA_HEADERS)
	$(COMPILE_C) -c data/table.c -o $@
forest/collect_points.o: forest/collect_points.c $(FOREST_HEADERS)
	$(COMPILE_C) -c forest/collect_points.c -o $@
forest/forest.o: forest/forest.c $(FOREST_HEADERS)
	$(COMPILE_C) -c forest/forest.c -o $@
forest/grow_forest.o: forest/grow_forest.c $(FOREST_HEADERS)
	$(COMPILE_C) -c forest/grow_forest.c -o $@
forest/level_smoothing.o: forest/level_smoothing.c $(FOREST_HEADERS)
	$(COMPILE_C) -c forest/level_smoothing.c -o $@
forest/out_of_bag.o: forest/out_of_bag.c $(FOREST_HEADERS)
	$(COMPILE_C) -c forest/out_of_bag.c -o $@
forest/permutation.o: forest/permutation.c $(FOREST_HEADERS)
	$(COMPILE_C) -c forest/permutation.c -o $@
forest/quantile_levels.o: forest/quantile_levels.c $(FOREST_HEADERS)
	$(COMPILE_C) -c forest/quantile_levels.c -o $@
init.o: init.c $(R_HEADERS)
	$(COMPILE_C) -c init.c -o $@
model/binned_model.o: model/binned_model.c $(MODEL_HEADERS)
	$(COMPILE_C) -c model/binned_model.c -o $@
model/few_rows.o: model/few_rows.c $(MODEL_HEADERS)
	$(COMPILE_C) -c model/few_rows.c -o $@
model/node_sums.o: model/node_sums.c $(MODEL_HEADERS)
	$(COMPILE_C) -c model/node_sums.c -o $@
model/outcome.o: model/outcome.c $(MODEL_HEADERS)
	$(COMPILE_C) -c model/outcome.c -o $@
model/predictor.o: model/predictor.c $(MODEL_HEADERS)
	$(COMPILE_C) -c model/predictor.c -o $@
model/shap.o: model/shap.c $(MODEL_HEADERS)
	$(COMPILE_C) -c model/shap.c -o $@
model/voting.o: model/voting.c $(MODEL_HEADERS)
	$(COMPILE_C) -c model/voting.c -o $@
r/arithmetic.o: r/arithmetic.c $(R_HEADERS)
	$(COMPILE_C) -c r/arithmetic.c -o $@
r/cluster.o: r/cluster.c $(R_HEADERS)
	$(COMPILE_C) -c r/cluster.c -o $@
r/data.o: r/data.c $(R_HEADERS)
	$(COMPILE_C) -c r/data.c -o $@
r/floats.o: r/floats.c $(R_HEADERS)
	$(COMPILE_C) -c r/floats.c -o $@
r/forest.o: r/forest.c $(R_HEADERS)
	$(COMPILE_C) -c r/forest.c -o $@
r/guard.o: r/guard.c $(R_HEADERS)
	$(COMPILE_C) -c r/guard.c -o $@
r/hooks.o: r/hooks.c $(R_HEADERS)
	$(COMPILE_C) -c r/hooks.c -o $@
r/info.o: r/info.c $(R_HEADERS)
	$(COMPILE_C) -c r/info.c -o $@
r/labels.o: r/labels.c $(R_HEADERS)
	$(COMPILE_C) -c r/labels.c -o $@
r/levels.o: r/levels.c $(R_HEADERS)
	$(COMPILE_C) -c r/levels.c -o $@
r/model.o: r/model.c $(R_HEADERS)
	$(COMPILE_C) -c r/model.c -o $@
r/predict.o: r/predict.c $(R_HEADERS)
	$(COMPILE_C) -c r/predict.c -o $@
r/probe.o: r/probe.c $(R_HEADERS)
	$(COMPILE_C) -c r/probe.c -o $@
r/rows.o: r/rows.c $(R_HEADERS)
	$(COMPILE_C) -c r/rows.c -o $@
r/settings.o: r/settings.c $(R_HEADERS)
	$(COMPILE_C) -c r/settings.c -o $@
r/tables.o: r/tables.c $(R_HEADERS)
	$(COMPILE_C) -c r/tables.c -o $@
r/train.o: r/train.c $(R_HEADERS)
	$(COMPILE_C) -c r/train.c -o $@
r/view.o: r/view.c $(R_HEADERS)
	$(COMPILE_C) -c r/view.c -o $@
tree/best_first.o: tree/best_first.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/best_first.c -o $@
tree/constraints.o: tree/constraints.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/constraints.c -o $@
tree/finisher.o: tree/finisher.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/finisher.c -o $@
tree/grow.o: tree/grow.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/grow.c -o $@
tree/hist_cache.o: tree/hist_cache.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/hist_cache.c -o $@
tree/hist_merge.o: tree/hist_merge.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/hist_merge.c -o $@
tree/leaf_fit.o: tree/leaf_fit.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/leaf_fit.c -o $@
tree/linear_leaves.o: tree/linear_leaves.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/linear_leaves.c -o $@
tree/quantiser.o: tree/quantiser.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/quantiser.c -o $@
tree/split_merge.o: tree/split_merge.c $(TREE_HEADERS)
	$(COMPILE_C) -c tree/split_merge.c -o $@
