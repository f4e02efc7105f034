// Lays out resident fits in the device's memory, and shares its blocks among them.
#include "resident.cuh"

#include <map>
#include <memory>

using namespace gbt;
using namespace gbt::resident;

namespace {

// Summing a list once for each feature is quicker than a histogram of them all up to about here.
constexpr int32_t MOST_UNBUILT_ROWS = 1024;
constexpr double MOST_HISTOGRAM_BYTES = 48e6;
constexpr double MOST_OVERFLOW_BYTES = 512e6;
constexpr int64_t MOST_SLAB_BYTES = 64 << 20;
constexpr int64_t MOST_RECORD_WORDS = 1 << 20, MOST_RECORD_WORDS_EACH = 1 << 16;

using SharedArray = std::shared_ptr<Buffer<char>>;

// One allocation, cut into arrays. Those that come from the host are first, and are sent together.
// With no `base` it only measures.
class Arena {
 public:
  explicit Arena(char *base) : base_(base) {}

  template <class T>
  T *take(int64_t count) {
    uintptr_t start = reinterpret_cast<uintptr_t>(base_) + size;
    size += round_up(count * sizeof(T), 128);
    return reinterpret_cast<T *>(start);
  }

  // With no `items` they are zeros.
  template <class T>
  T *send(int64_t count, const T *items = nullptr) {
    int64_t offset = size;
    T *taken = take<T>(count);
    sent.resize(size);
    if (items && count > 0) memcpy(sent.data() + offset, items, count * sizeof(T));
    return taken;
  }

  int64_t size = 0;
  std::vector<char> sent;

 private:
  char *base_;
};

}  // namespace

struct ResidentDevice {
  explicit ResidentDevice(int32_t index) : stream(index), blocks(most_blocks(stream)) {}

  Stream stream;
  int blocks;  // that can run at once
  // What the open fits have copied, by its place and size on the host.
  std::map<std::pair<const void *, int64_t>, std::weak_ptr<Buffer<char>>> copies;
  Pinned<FitRun> runs;
  Buffer<int64_t> records;
  Pinned<int64_t> fetched_records;
  Pinned<double> fetched_scores;
  Buffer<char> overflow;
  // Allocating takes as long as training a small fit, so fits share slabs, each larger than the
  // last.
  SharedArray slab;
  int64_t slab_bytes = 0, slab_used = 0;
};

struct ResidentFit {
  ResidentDevice &device;
  Fit fit{};  // with pointers to the device
  const Fit *sent_fit = nullptr;
  std::vector<SharedArray> memory{};
  int64_t widest_level = 0;
  int64_t overflow_bytes = 0;  // of a warp
  bool has_scores = false;
};

namespace {

char *take_memory(ResidentFit &own, int64_t bytes) {
  ResidentDevice &device = own.device;
  if (device.slab_used + bytes > device.slab_bytes) {
    int64_t size = std::max(bytes, std::min(4 * device.slab_bytes, MOST_SLAB_BYTES));
    SharedArray slab = std::make_shared<Buffer<char>>();
    slab->reserve(size);
    device.slab = slab;
    device.slab_bytes = size;
    device.slab_used = 0;
  }
  own.memory.push_back(device.slab);
  device.slab_used += bytes;
  return device.slab->data() + device.slab_used - bytes;
}

// `fill` makes the copy, unless another open fit has one.
template <class Fill>
const char *shared_array(ResidentFit &own, const void *items, int64_t bytes, Fill fill) {
  if (!items || bytes == 0) return nullptr;
  auto &entry = own.device.copies[{items, bytes}];
  SharedArray copy = entry.lock();
  if (!copy) {
    entry = copy = std::make_shared<Buffer<char>>();
    fill(*copy);
  }
  own.memory.push_back(copy);
  return copy->data();
}

template <class T>
const T *shared_copy(ResidentFit &own, const T *items, int64_t count) {
  int64_t bytes = count * sizeof(T);
  return reinterpret_cast<const T *>(shared_array(own, items, bytes, [&](Buffer<char> &copy) {
    own.device.stream.send(copy, reinterpret_cast<const char *>(items), bytes);
  }));
}

__global__ void spread_cells(const uint8_t *cells, int64_t rows, int64_t features,
                             int64_t row_stride, uint8_t *by_row, uint8_t *by_column) {
  int64_t row = global_thread() / row_stride, feature = global_thread() % row_stride;
  if (row >= rows) return;
  uint8_t bin = feature < features ? cells[row * features + feature] : 0;
  by_row[global_thread()] = bin;
  if (feature < features) by_column[feature * rows + row] = bin;
}

// By row, padded, and then by column.
const uint8_t *shared_cells(ResidentFit &own, const Table &table) {
  const Stream &stream = own.device.stream;
  int64_t rows = table.store.rows, features = table.store.stride, stride = own.fit.row_stride;
  auto spread = [&](Buffer<char> &copy) {
    Buffer<uint8_t> sent;
    auto *cells = reinterpret_cast<uint8_t *>(copy.reserve(rows * (stride + features)));
    stream.launch(spread_cells, blocks_for(rows * stride, THREADS), THREADS, 0,
                  stream.send(sent, table.store.cells, rows * features), rows, features, stride,
                  cells, cells + rows * stride);
  };
  return reinterpret_cast<const uint8_t *>(
      shared_array(own, table.store.cells, rows * features, spread));
}

View shared_matrix(ResidentFit &own, View matrix) {
  matrix.data =
      shared_copy(own, static_cast<const double *>(matrix.data), shape_size(&matrix.shape));
  return matrix;
}

void send_rows(ResidentFit &own, const ResidentInputs &inputs, int32_t set) {
  const Dataset &data = inputs.training->sets[set];
  const Table &table = inputs.stores[set];
  Rows &rows = own.fit.sets[set];
  rows.count = table.rows;
  rows.by_row = shared_cells(own, table);
  rows.by_column = rows.by_row + table.store.rows * own.fit.row_stride;
  rows.column_stride = table.store.rows;
  rows.selected = shared_copy(own, table.selected, table.rows);
  rows.input = {inputs.training->objective,
                {},
                shared_matrix(own, data.labels),
                shared_matrix(own, data.weights)};
  rows.offset = shared_matrix(own, data.offset);
}

void describe(ResidentFit &own, const ResidentInputs &inputs) {
  const Training &training = *inputs.training;
  Fit &fit = own.fit;
  int64_t rows = training.sets[TRAINING_SET].table.rows, levels = training.binning.most_levels;
  fit.settings = *training.settings;
  fit.planes = {training.objective.output_count, training.planes};
  fit.shape = training.shape;
  fit.pairs = (fit.shape.channels + 1) / 2;
  fit.trees_per_round = training.trees_per_round;
  fit.ordinary_limit = training.ordinary_limit;
  fit.feature_count = training.binning.count;
  fit.row_stride = padded_row(fit.feature_count);
  fit.column_draw = {training.column_draw.columns,
                     std::min(training.column_draw.mtry, fit.feature_count)};
  fit.leaf_rule = inputs.leaf_rule;
  fit.measure_count = inputs.measure_count;
  // No node is empty, but for a root.
  own.widest_level = std::min(int64_t{1} << (training.max_depth - 1), rows);
  fit.most_nodes = std::min(4 * own.widest_level, 2 * rows) - 1;
  fit.node_words = recorded_node_words(&training);
  fit.round_words =
      1 + training.planes * WORDS_OF(Channel) + SETS * fit.measure_count +
      fit.trees_per_round * (1 + fit.most_nodes * (WORDS_OF(RecordedNode) + fit.node_words));
  fit.histogram_size = histogram_size(&training);
  fit.most_unbuilt_rows = MOST_UNBUILT_ROWS;
  fit.most_builds = std::min<int64_t>(
      {divide_up(own.widest_level, 2), (rows - 1) / fit.most_unbuilt_rows,
       static_cast<int64_t>(MOST_HISTOGRAM_BYTES / (4 * sizeof(int64_t)) / fit.histogram_size)});
  // All that search_feature may take, with room to align it.
  int64_t words = fit.shape.channels * BYTE_BINS + 2 * levels + level_hist_size(fit.shape, levels) +
                  ranking_workspace(fit.shape.outputs, levels);
  own.overflow_bytes = round_up(words * sizeof(int64_t) + BYTE_BINS, 128) + 128;
}

Arena lay_out(ResidentFit &own, const ResidentInputs &inputs, char *base) {
  const Training &training = *inputs.training;
  Fit &fit = own.fit;
  int64_t rows = fit.sets[TRAINING_SET].count, all_rows = rows + fit.sets[VALIDATION_SET].count;
  int64_t outputs = fit.planes.outputs, planes = fit.planes.channels, nodes = fit.most_nodes;
  int64_t candidates = own.widest_level * fit.column_draw.mtry;
  Arena arena(base);
  own.sent_fit = arena.send<Fit>(1);
  fit.features = arena.send(fit.feature_count, training.binning.features);
  fit.stored = arena.send(fit.feature_count, training.binning.stored);
  fit.intercept = arena.send(outputs, inputs.intercept);
  fit.outputs = arena.send(outputs, training.objective.outputs);
  fit.spreads = inputs.spreads ? arena.send(outputs, inputs.spreads) : nullptr;
  fit.measures = arena.send(fit.measure_count, inputs.measures);
  fit.counters = arena.send<Counters>(1);
  fit.exponent_counts = arena.send<uint32_t>(planes * EXPONENTS);
  fit.top_exponents = arena.send<int32_t>(planes);
  fit.spread_sums = arena.send<GuessedSum>(outputs);
  fit.measure_sums = arena.send<GuessedSum>(SETS * fit.measure_count);

  fit.scores = mutable_matrix(arena.take<double>(all_rows * outputs), all_rows, outputs);
  fit.gradients = mutable_matrix(arena.take<double>(rows * planes), rows, planes);
  fit.plane_channels = arena.take<Channel>(planes);
  fit.channels = arena.take<Channel>(fit.shape.channels);
  fit.positions = arena.take<uint16_t>(all_rows);
  fit.coarse = arena.take<int2>(fit.pairs * rows);
  fit.listed_rows = arena.take<int32_t>(rows);
  fit.listed_coarse = arena.take<int2>(fit.pairs * rows);
  fit.nodes = arena.take<Node>(nodes);
  fit.level_sets = arena.take<uint32_t>(nodes * SET_WORDS);
  fit.node_sums = arena.take<int64_t>(nodes * fit.shape.channels);
  fit.leaf_values = arena.take<double>(nodes * fit.shape.outputs);
  fit.candidates = arena.take<Split>(candidates);
  fit.candidate_sets =
      arena.take<uint32_t>(training.binning.factors > 0 ? candidates * SET_WORDS : 0);
  fit.built_nodes = arena.take<int32_t>(fit.most_builds + 1);
  fit.chunks = arena.take<NodeChunk>(own.widest_level + rows / FEWEST_CHUNK_ROWS);
  fit.histograms = arena.take<int64_t>(4 * fit.most_builds * fit.histogram_size);
  for (int32_t set = 0; set < SETS; set++) {
    fit.sets[set].input.scores = set_scores(&training, set, view_of(fit.scores));
    fit.sets[set].input.objective.outputs = fit.outputs;
  }
  memcpy(arena.sent.data(), &fit, sizeof fit);
  return arena;
}

void open_fit(ResidentFit &own, const ResidentInputs &inputs) {
  describe(own, inputs);
  for (int32_t set = 0; set < SETS; set++) send_rows(own, inputs, set);
  char *base = take_memory(own, lay_out(own, inputs, nullptr).size);
  Arena arena = lay_out(own, inputs, base);
  own.device.stream.copy(base, arena.sent.data(), arena.sent.size());
}

// More blocks than give each warp a search, or each thread two rows, only lengthen the barriers.
int64_t useful_blocks(const ResidentFit &own) {
  return std::max(divide_up(own.widest_level * own.fit.column_draw.mtry, WARPS),
                  divide_up(own.fit.sets[TRAINING_SET].count, 2 * THREADS));
}

void run_fits(ResidentDevice &device, ResidentRun *runs, int32_t count) {
  FitRun *sent = device.runs.reserve(count);
  int64_t words = 0, useful = 1, warp_bytes = 0;
  for (int32_t i = 0; i < count; i++) {
    ResidentFit &own = *runs[i].fit;
    int64_t room =
        own.fit.round_words + std::min(MOST_RECORD_WORDS / count, MOST_RECORD_WORDS_EACH);
    sent[i] = {own.sent_fit, !own.has_scores, runs[i].round, runs[i].end, nullptr, nullptr, room};
    own.has_scores = true;
    words += room;
    useful = std::max(useful, useful_blocks(own));
    warp_bytes = std::max(warp_bytes, own.overflow_bytes);
  }
  int64_t *records = device.records.reserve(words),
          *fetched = device.fetched_records.reserve(words);
  for (int64_t i = 0, start = 0; i < count; start += sent[i++].record_words) {
    sent[i].records = records + start;
    runs[i].records = sent[i].fetched_records = fetched + start;
  }
  int64_t blocks = std::min<int64_t>(device.blocks, MOST_OVERFLOW_BYTES / (WARPS * warp_bytes));
  int64_t each =
      clamp_i64(blocks / count, 1, std::min<int64_t>(useful, device.stream.multiprocessors));
  launch(device.stream, sent, count, each,
         {device.overflow.reserve(count * each * WARPS * warp_bytes), warp_bytes});
  device.stream.wait();
  for (int32_t i = 0; i < count; i++) runs[i].end = sent[i].end;
}

// A callback may have used another GPU since the last call.
template <class Body>
bool on_device(Job *job, const ResidentDevice &device, Body body) {
  cudaSetDevice(device.stream.device);
  return guarded(job, body);
}

ResidentBackend make_backend() {
  ResidentBackend table;
  table.open_device = [](Job *job, int32_t index, ResidentDevice **device) {
    return guarded(job, [&] { *device = new ResidentDevice(index); });
  };
  table.open = [](Job *job, ResidentDevice *device, const ResidentInputs *inputs,
                  ResidentFit **fit) {
    return on_device(job, *device, [&] { open_fit(*(*fit = new ResidentFit{*device}), *inputs); });
  };
  table.close_device = [](ResidentDevice *device) { delete device; };
  table.close = [](ResidentFit *fit) { delete fit; };
  table.run = [](Job *job, ResidentDevice *device, ResidentRun *runs, int32_t count) {
    return on_device(job, *device, [&] { run_fits(*device, runs, count); });
  };
  table.read_scores = [](Job *job, ResidentFit *fit, int32_t set, View *scores) {
    ResidentDevice &device = fit->device;
    return on_device(job, device, [&] {
      *scores = device.stream.fetch_matrix(device.fetched_scores, fit->fit.sets[set].input.scores);
    });
  };
  return table;
}

}  // namespace

const ResidentBackend *gpu_resident_backend(void) {
  static const ResidentBackend table = make_backend();
  return &table;
}

bool gpu_keeps_fits(int32_t device) {
  int shared_bytes = 0, is_cooperative = 0;
  cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  cudaDeviceGetAttribute(&is_cooperative, cudaDevAttrCooperativeLaunch, device);
  return shared_bytes >= SHARED_BYTES && is_cooperative;
}
