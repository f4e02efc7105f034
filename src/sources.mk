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

BACKEND_HEADERS = core/backend.h core/binning.h core/byte_model.h core/cluster.h core/ensemble.h \
  core/fault.h core/job.h core/mapping.h core/merge.h core/parallel.h core/predictor.h core/sort.h \
  core/sparse.h core/store.h core/system.h core/table.h core/twig.h maths/bag.h maths/bounds.h \
  maths/cell_loss.h maths/column.h maths/curve.h maths/elementary.h maths/factor.h maths/fixed.h \
  maths/gain.h maths/levels.h maths/loss.h maths/measure.h maths/penalty.h maths/planes.h \
  maths/portable.h maths/rng.h maths/route.h maths/shap.h maths/survival.h maths/tensor.h \
  maths/warp.h
DRIVER_HEADERS = core/best_first.h core/boost.h core/constraints.h core/cox.h core/cuts.h \
  core/few_rows.h core/forest.h core/gradients.h core/grow.h core/harvest.h core/hist_cache.h \
  core/intercept.h core/leaf_fit.h core/monitor.h core/node_sums.h core/ordering.h \
  core/out_of_bag.h core/outcome.h core/points.h core/quantiser.h core/ranking.h core/sample.h \
  core/shap.h core/smoothing.h core/team.h core/first_values.h core/voting.h core/winners.h core/row_hash.h

all: $(SHLIB)

$(R_OBJECTS) $(CORE_OBJECTS) $(CPU_OBJECTS) $(CUDA_OBJECTS) cuda/absent.o: $(BACKEND_HEADERS)
$(R_OBJECTS) comm/absent.o comm/mpi.o: comm/comm.h core/cluster.h core/job.h
$(CORE_OBJECTS) $(R_OBJECTS): $(DRIVER_HEADERS)
$(R_OBJECTS): r/entries.h r/guard.h r/hooks.h r/model.h r/settings.h r/view.h cpu/cpu.h cuda/gpu.h
$(CPU_OBJECTS): cpu/cpu.h cpu/divide.h cpu/engine.h cpu/screen.h cpu/simd.h cpu/sweep.h
$(CUDA_OBJECTS): cuda/gpu.h cuda/engine.cuh cuda/pager.cuh cuda/predictor.cuh \
  cuda/runtime.cuh cuda/upload.cuh
cpu/subtree.o cuda/subtree.o: subtree/cells.h subtree/grove.h subtree/grow.h subtree/ladder.h \
  subtree/node.h subtree/search.h subtree/tiny.h
