# The objects and their headers, for Makevars and Makevars.win.

R_OBJECTS = init.o r/cluster.o r/data.o r/floats.o r/forest.o r/guard.o r/hooks.o r/info.o \
  r/labels.o r/levels.o r/model.o r/predict.o r/probe.o r/rows.o r/settings.o r/train.o r/view.o
CORE_OBJECTS = core/best_first.o core/binning.o core/boost.o core/byte_model.o core/calibration.o \
  core/cluster.o core/constraints.o core/cox.o core/cuts.o core/fault.o core/few_rows.o \
  core/forest.o core/gradients.o core/grow.o core/harvest.o core/hist_cache.o core/intercept.o \
  core/job.o core/leaf_fit.o core/mapping.o core/merge.o core/monitor.o core/node_sums.o \
  core/ordering.o core/out_of_bag.o core/outcome.o core/parallel.o core/permutation.o \
  core/points.o core/predictor.o core/quantiser.o core/ranking.o core/sample.o core/shap.o \
  core/smoothing.o core/sort.o core/sparse.o core/store.o core/system.o core/table.o core/team.o \
  core/first_values.o core/voting.o core/winners.o core/row_hash.o
CPU_OBJECTS = cpu/backend.o cpu/bin.o cpu/curve.o cpu/divide.o cpu/gradient.o cpu/histogram.o \
  cpu/leaves.o cpu/measure.o cpu/pages.o cpu/partition.o cpu/plan.o cpu/predict.o cpu/shap.o \
  cpu/screen.o cpu/small_node.o cpu/sparse.o cpu/split.o cpu/step.o cpu/subtree.o cpu/sweep.o
CUDA_OBJECTS = cuda/backend.o cuda/bin.o cuda/curve.o cuda/gradient.o cuda/histogram.o \
  cuda/leaves.o cuda/measure.o cuda/merge.o cuda/pager.o cuda/pages.o cuda/partition.o \
  cuda/predict.o cuda/runtime.o cuda/shap.o cuda/sparse.o cuda/split.o cuda/stream.o \
  cuda/subtree.o cuda/upload.o

BACKEND_HEADERS = backend/backend.h data/binning.h model/byte_model.h base/cluster.h model/ensemble.h \
  base/fault.h base/job.h base/mapping.h tree/hist_merge.h base/parallel.h model/predictor.h base/sort.h \
  data/sparse.h data/store.h base/system.h data/table.h model/grown_node.h maths/bag.h maths/bounds.h \
  maths/cell_loss.h maths/column.h maths/curve.h maths/elementary.h maths/factor.h maths/fixed.h \
  maths/gain.h maths/levels.h maths/loss.h maths/measure.h maths/penalty.h maths/planes.h \
  maths/portable.h maths/rng.h maths/route.h maths/shap.h maths/survival.h maths/tensor.h \
  maths/warp.h
DRIVER_HEADERS = tree/best_first.h boost/boost.h tree/constraints.h boost/cox.h data/cuts.h \
  model/few_rows.h forest/forest.h boost/gradients.h tree/grow.h tree/finisher.h tree/hist_cache.h \
  boost/intercept.h tree/leaf_fit.h boost/monitor.h model/node_sums.h data/ordering.h \
  forest/out_of_bag.h model/outcome.h model/points.h tree/quantiser.h boost/ranking.h data/sample.h \
  model/shap.h forest/level_smoothing.h base/thread_pool.h data/first_values.h model/voting.h tree/split_merge.h data/row_hash.h

all: $(SHLIB)

$(R_OBJECTS) $(CORE_OBJECTS) $(CPU_OBJECTS) $(CUDA_OBJECTS) cuda/absent.o: $(BACKEND_HEADERS)
$(R_OBJECTS) comm/absent.o comm/mpi.o: comm/comm.h base/cluster.h base/job.h
$(CORE_OBJECTS) $(R_OBJECTS): $(DRIVER_HEADERS)
$(R_OBJECTS): r/entries.h r/guard.h r/hooks.h r/model.h r/settings.h r/view.h cpu/cpu.h cuda/gpu.h
$(CPU_OBJECTS): cpu/cpu.h cpu/divide.h cpu/engine.h cpu/screen.h cpu/simd.h cpu/sweep.h
$(CUDA_OBJECTS): cuda/gpu.h cuda/engine.cuh cuda/pager.cuh cuda/predictor.cuh \
  cuda/runtime.cuh cuda/upload.cuh
cpu/subtree.o cuda/subtree.o: backend/subtree_cells.h backend/subtree_inputs.h backend/subtree_grow.h backend/subtree_hist.h \
  backend/subtree_node.h backend/subtree_search.h backend/subtree_tiny.h
