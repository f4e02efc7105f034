// Sets up a fit on the GPU, and gives the tree grower its table of functions.
#include "engine.cuh"

namespace gbt {
namespace {

constexpr int64_t BATCH_ROWS = 1 << 23;
constexpr int64_t MOST_TREES = 32;
constexpr double MOST_CACHE_BYTES = 8e9;
constexpr int THREADS = 256;

// A forest needs a subtree for each warp, many times over.
constexpr double FOREST_BYTES = 2e9;
constexpr int64_t MOST_FOREST_TREES = 512;
constexpr int32_t SUBTREE_ROWS = 1024;

double free_bytes() {
  size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

int64_t trees_at_once(const Training &training) {
  int64_t rows = training.sets[TRAINING_SET].table.rows;
  if (!training.forest) return std::min(BATCH_ROWS / rows, MOST_TREES);
  double tree_bytes = rows * (40.0 + 14.0 * training.shape.channels);
  return std::min<int64_t>(std::min(free_bytes() / 4, FOREST_BYTES) / tree_bytes,
                           MOST_FOREST_TREES);
}

__global__ void first_scores(MutableView scores, View offset, const double *intercept) {
  int64_t row = global_thread();
  if (row >= scores.shape.extent[0]) return;
  for (int32_t k = 0; k < scores.shape.extent[1]; k++) {
    *mutable_column(&scores, row, k) = first_score(&offset, row, k, intercept[k]);
  }
}

__global__ void flatten_view(View view, Order order, double *out) {
  int64_t flat = global_thread();
  if (flat < shape_size(&view.shape)) out[flat] = view_read_flat(&view, flat, order);
}

}  // namespace

GpuEngine::GpuEngine(Job *owner, int32_t device, const Training &training)
    : job(owner), training_(training), stream_(device) {
  fit_.training_rows = training.sets[TRAINING_SET].table.rows;
  fit_.all_rows = fit_.training_rows + training.sets[VALIDATION_SET].table.rows;
  fit_.shape = training.shape;
  fit_.leaf_shape = training.leaf_shape;
  fit_.pairs = (training.shape.channels + 1) / 2;
  fit_.ordinary_limit = training.ordinary_limit;
  fit_.column_draw = training.column_draw;
  fit_.sampled_places = sampled_places(&training);
  fit_.rank = job->comm ? job->comm->rank : 0;
  fit_.ranks = job->comm ? job->comm->size : 1;
  fit_.feature_count = training.binning.count;
  fit_.dense = training.binning.dense;
  fit_.narrow = training.binning.narrow;
  fit_.histogram_size = histogram_size(&training);
  for (int32_t set = 0; set < SETS; set++) stores_[set] = training.sets[set].table;
}

Capacity GpuEngine::open() {
  int64_t rows = fit_.training_rows, all_rows = fit_.all_rows;
  int64_t outputs = score_columns(&training_);
  scores_ = mutable_matrix(score_cells_.reserve(all_rows * outputs), all_rows, outputs);
  gradients_ =
      mutable_matrix(gradient_cells_.reserve(rows * training_.planes), rows, training_.planes);
  stream_.send(outputs_, training_.objective.outputs, outputs);

  int64_t trees = std::clamp<int64_t>(trees_at_once(training_), 1, training_.trees_per_round);
  Uploader uploader(job, stream_, static_cast<double>(all_rows) * (fit_.dense + outputs));
  for (int32_t set = 0; set < SETS && !training_.forest; set++) {
    const Dataset &data = training_.sets[set];
    loss_inputs_[set] = training_loss_input(&training_, set, view_of(scores_));
    loss_inputs_[set].labels = uploader.send_matrix(data.labels, labels_[set]);
    loss_inputs_[set].weights = uploader.send_matrix(data.weights, weights_[set]);
    loss_inputs_[set].objective.outputs = outputs_.data();
    offsets_[set] = uploader.send_matrix(data.offset, offset_cells_[set]);
  }

  bool are_short = trees * std::exp2(training_.max_depth + 1.0) <= Positions::MOST_SHORT_NODES;
  fit_.positions = {positions_.reserve(trees * all_rows * (are_short ? 1 : 2)), are_short};
  fit_.coarse = coarse_.reserve(trees * fit_.pairs * rows);
  fit_.listed_rows = listed_rows_.reserve(trees * rows);
  fit_.listed_coarse = listed_coarse_.reserve(trees * fit_.pairs * rows);
  prepare_histograms();
  prepare_search();
  prepare_sparse();
  send_features();
  // Pages leave room for the histogram cache, and for what a forest's subtrees take.
  double unpaged = 2 * MOST_SCRATCH_BYTES + (training_.forest ? FOREST_BYTES : 0);
  double budget = larger(0.85 * free_bytes() - unpaged, 0.5 * free_bytes());
  if (!std::isnan(training_.settings->device_memory))
    budget = smaller(training_.settings->device_memory, budget);
  if (resident_bytes() <= budget) {
    bin(uploader, trees);
  } else {
    if (training_.sparse.count > 0) fit_.marks = by_column_.reserve(trees * fit_.column_stride);
    open_pages(budget);
  }
  Capacity capacity = plan_capacity(&training_, is_concatenated_ ? 1 : trees,
                                    std::min(free_bytes() / 2, MOST_CACHE_BYTES), SUBTREE_ROWS);
  capacity.defers_unsampled = is_concatenated_ && !training_.forest;
  fit_.histograms = histograms_.reserve(capacity.slots * fit_.histogram_size);
  return capacity;
}

void GpuEngine::start_scores(const double *intercept) {
  stream_.send(constants_, intercept, training_.objective.output_count);
  for (int32_t set = 0; set < SETS; set++) {
    MutableView scores = scores_;
    scores.shape = loss_inputs_[set].scores.shape;
    stream_.launch(first_scores, blocks_for(scores.shape.extent[0], THREADS), THREADS, 0, scores,
                   offsets_[set], constants_.data());
  }
}

View GpuEngine::read_scores(int32_t set) {
  return stream_.fetch_matrix(fetched_scores_, loss_inputs_[set].scores);
}

void GpuEngine::read_gradients(double *planes) {
  stream_.copy(planes, gradient_cells_.data(), shape_size(&gradients_.shape));
  stream_.wait();
}

void GpuEngine::step(Step &step) {
  StepBuilds builds = send_step(step);
  if (pager_ && !is_concatenated_) {
    builds = step_pages(step, builds);
  } else {
    route_page(builds);
    if (builds.count > 0) build_histograms(builds);
  }
  if (job->comm) merge_with_ranks(step);
  if (builds.count > 0) search(builds, step);
}

void GpuEngine::read_histogram(int32_t slot, int64_t *histogram) {
  stream_.copy(histogram, fit_.histograms + slot * fit_.histogram_size, fit_.histogram_size);
  stream_.wait();
}

namespace {

// A callback may have used another GPU since the last call.
GpuEngine &gpu(Engine *engine) {
  auto &own = *reinterpret_cast<GpuEngine *>(engine);
  cudaSetDevice(own.device());
  return own;
}

void read_view(int32_t device, View view, int64_t span, Order order, double *out) {
  Stream stream(device);
  Buffer<char> cells;
  Buffer<double> flat;
  int64_t size = shape_size(&view.shape);
  view.data =
      stream.send(cells, static_cast<const char *>(view.data), span * element_size(view.type));
  stream.launch(flatten_view, blocks_for(size, THREADS), THREADS, 0, view, order,
                flat.reserve(size));
  stream.copy(out, flat.data(), size);
  stream.wait();
}

Backend make_backend() {
  Backend table;
  table.open = [](Job *job, int32_t device, const Training *training, Engine **engine,
                  Capacity *capacity) {
    return guarded(job, [&] {
      *engine = reinterpret_cast<Engine *>(new GpuEngine(job, device, *training));
      *capacity = gpu(*engine).open();
    });
  };
  table.close = [](Engine *engine) { delete &gpu(engine); };
  table.start_scores = [](Engine *engine, const double *intercept) {
    return guarded(gpu(engine).job, [&] { gpu(engine).start_scores(intercept); });
  };
  table.read_scores = [](Engine *engine, int32_t set, View *scores) {
    return guarded(gpu(engine).job, [&] { *scores = gpu(engine).read_scores(set); });
  };
  table.gradients = [](Engine *engine, const double *given, uint32_t **counts) {
    return guarded(gpu(engine).job, [&] { *counts = gpu(engine).compute_gradients(given); });
  };
  table.reweigh = [](Engine *engine, double cap, uint32_t **counts) {
    return guarded(gpu(engine).job, [&] { *counts = gpu(engine).reweigh(cap); });
  };
  table.sketch = [](Engine *engine, const double *factors, uint32_t **counts) {
    return guarded(gpu(engine).job, [&] { *counts = gpu(engine).sketch(factors); });
  };
  table.sum_norms = [](Engine *engine, const NormScales *scales, NormSum *sum) {
    return guarded(gpu(engine).job, [&] { *sum = gpu(engine).sum_norms(*scales); });
  };
  table.read_gradients = [](Engine *engine, double *planes) {
    return guarded(gpu(engine).job, [&] { gpu(engine).read_gradients(planes); });
  };
  table.start_trees = [](Engine *engine, const Batch *batch) {
    return guarded(gpu(engine).job, [&] { gpu(engine).start_trees(*batch); });
  };
  table.step = [](Engine *engine, Step *step) {
    return guarded(gpu(engine).job, [&] { gpu(engine).step(*step); });
  };
  table.move_unsampled = [](Engine *engine, Step *all) {
    return guarded(gpu(engine).job, [&] { gpu(engine).move_unsampled(*all); });
  };
  table.grow_subtrees = [](Engine *engine, Subtree *subtrees, int32_t count, int64_t **arena) {
    return guarded(gpu(engine).job, [&] { *arena = gpu(engine).grow_subtrees(subtrees, count); });
  };
  table.sum_leaves = [](Engine *engine, const Leaves *leaves, int64_t **sums) {
    return guarded(gpu(engine).job, [&] { *sums = gpu(engine).sum_leaves(*leaves); });
  };
  table.add_leaves = [](Engine *engine, const double *values) {
    return guarded(gpu(engine).job, [&] { gpu(engine).add_leaves(values); });
  };
  table.sum_moments = [](Engine *engine, const LeafTerms *terms, const int32_t *,
                         int64_t **moments) {
    return guarded(gpu(engine).job, [&] { *moments = gpu(engine).sum_moments(*terms); });
  };
  table.add_linear_leaves = [](Engine *engine, const double *values, const LeafTerms *terms) {
    return guarded(gpu(engine).job, [&] { gpu(engine).add_linear_leaves(values, *terms); });
  };
  table.measure = [](Engine *engine, int32_t set, const Measure *measure, MeasureScale scale,
                     MeasureSum *sum) {
    return guarded(gpu(engine).job, [&] { *sum = gpu(engine).measure(set, *measure, scale); });
  };
  table.area = [](Engine *engine, int32_t set, const Curve *curve, double *area) {
    return guarded(gpu(engine).job, [&] { *area = gpu(engine).area(set, *curve); });
  };
  table.keep = [](Engine *engine, const void *items, int64_t bytes, void **kept) {
    return guarded(gpu(engine).job, [&] { *kept = gpu(engine).keep(items, bytes); });
  };
  table.ordered_pass = [](Engine *engine, int32_t set, OrderedPass pass, const OrderedRows *rows,
                          int64_t items, int64_t *total) {
    return guarded(gpu(engine).job,
                   [&] { gpu(engine).ordered_pass(set, pass, *rows, items, total); });
  };
  table.read_histogram = [](Engine *engine, int32_t slot, int64_t *histogram) {
    return guarded(gpu(engine).job, [&] { gpu(engine).read_histogram(slot, histogram); });
  };
  table.predict = [](Job *job, int32_t device, const Predictor *predictor, const Dataset *rows,
                     MutableView out) {
    return guarded(job, [&] { predict(job, device, *predictor, *rows, out); });
  };
  table.explain = [](Job *job, int32_t device, const Predictor *predictor, const ShapPlan *plan,
                     const Table *rows, MutableView out) {
    return guarded(job, [&] { explain(job, device, *predictor, *plan, *rows, out); });
  };
  table.read_view = [](Job *job, int32_t device, View view, int64_t span, Order order,
                       double *out) {
    return guarded(job, [&] { read_view(device, view, span, order, out); });
  };
  return table;
}

}  // namespace
}  // namespace gbt

const Backend *gpu_backend(void) {
  static const Backend table = gbt::make_backend();
  return &table;
}
