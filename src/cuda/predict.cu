// Prediction: a thread takes one row through every tree, in order.
#include "engine.cuh"
#include "predictor.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;
constexpr int TREES_IN_FLIGHT = 4;
constexpr int64_t CHUNK_CELLS = 1 << 24;
constexpr int FEWEST_BLOCKS = 2;
constexpr int64_t ROWS_PER_HOST_ROW = 100;

// A row's scores. Most models have only the first, so it gets a register.
class Scores {
 public:
  __device__ Scores(const Predictor &predictor, const View &offset, const MutableView &out,
                    int64_t row)
      : values_(predictor.values),
        width_(predictor.width),
        cells_(mutable_column(&out, row, 0)),
        stride_(out.shape.stride[1]),
        first_(first_score(&offset, row, 0, predictor.intercept[0])) {
    for (int32_t k = 1; k < predictor.outputs && out.type == ELEMENT_F64; k++) {
      cells_[k * stride_] = first_score(&offset, row, k, predictor.intercept[k]);
    }
  }

  __device__ void add(int32_t output, int64_t leaf) {
    const double *values = values_ + leaf * width_;
    if (output == 0) first_ += __ldg(values);
    for (int32_t k = output == 0; k < width_; k++) cells_[(output + k) * stride_] += values[k];
  }

  // `levels` are the row's.
  __device__ void add_linear(const LeafTerms &linear, int32_t output, int64_t leaf,
                             const double *levels, int64_t stride) {
    for (int32_t k = 0; k < width_; k++) {
      double value =
          linear_value(&linear, values_[leaf * width_ + k], leaf, width_, k, levels, stride);
      (output + k == 0 ? first_ : cells_[(output + k) * stride_]) += value;
    }
  }

  __device__ void finish() { cells_[0] = first_; }

 private:
  const double *values_;
  int32_t width_;
  double *cells_;
  int64_t stride_;
  double first_;
};

__global__ void write_levels(Predictor predictor, View inputs, double *levels) {
  int64_t cell = global_thread(), rows = inputs.shape.extent[0];
  if (cell >= shape_size(&inputs.shape)) return;
  find_levels(&predictor, cell / rows, matrix_column(&inputs, cell % rows, cell / rows), 1,
              levels + cell);
}

__global__ void predict_rows(Predictor predictor, View inputs, const double *levels, View offset,
                             int64_t first_row, MutableView out) {
  int64_t row = global_thread();
  if (row >= inputs.shape.extent[0]) return;
  bool wants_leaves = out.type == ELEMENT_I32;
  Scores scores(predictor, offset, out, row);
  for (int32_t t = 0; t < predictor.tree_count; t++) {
    PackedTree tree = predictor.trees[t];
    int32_t *label = static_cast<int32_t *>(out.data) + row + t * out.shape.stride[1];
    if (skips_row(&predictor, &tree, first_row + row)) {
      if (wants_leaves) *label = NONE;
      continue;
    }
    int32_t node = tree.root;
    for (int32_t depth = 0; depth < tree.depth; depth++) {
      PackedNode at = predictor.nodes[node];
      if (at.left < node) break;
      node = next_node(&at, predictor.level_sets, __ldg(matrix_column(&inputs, row, at.input)));
    }
    if (wants_leaves) {
      *label = leaf_label(&predictor, &tree, node);
    } else if (levels) {
      scores.add_linear(predictor.linear, tree.output, leaf_number(&predictor.nodes[node]),
                        levels + row, inputs.shape.extent[0]);
    } else {
      scores.add(tree.output, leaf_number(&predictor.nodes[node]));
    }
  }
  if (!wants_leaves) scores.finish();
}

// A lane's bins are packed into words that all lie in its own bank.
template <class Bin>
__device__ inline Bin &shared_bin(uint32_t input) {
  constexpr uint32_t IN_WORD = sizeof(uint32_t) / sizeof(Bin);
  return shared_memory<Bin>()[(input / IN_WORD * THREADS + threadIdx.x) * IN_WORD +
                              input % IN_WORD];
}

// A thread bins its row into shared memory, then walks several trees side by side.
template <class Bin>
__device__ inline void predict_binned_row(const Predictor &predictor, const BinnedModel &model,
                                          const View &inputs, const View &offset,
                                          const MutableView &out, int64_t row) {
  for (int32_t input = 0; input < predictor.input_count; input++) {
    uint32_t bin;
    find_model_bins(&model, input, matrix_column(&inputs, row, input), 1, &bin);
    shared_bin<Bin>(input) = bin;
  }
  Scores scores(predictor, offset, out, row);
  for (int32_t first = 0; first < predictor.tree_count; first += TREES_IN_FLIGHT) {
    int32_t at[TREES_IN_FLIGHT], depth = 0;
#pragma unroll
    for (int i = 0; i < TREES_IN_FLIGHT; i++) {
      const PackedTree &tree = predictor.trees[min(first + i, predictor.tree_count - 1)];
      depth = max(depth, tree.depth);
      at[i] = tree.root;
    }
    for (bool has_moved = true; depth > 0 && has_moved; depth--) {
      has_moved = false;
#pragma unroll
      for (int i = 0; i < TREES_IN_FLIGHT; i++) {
        const BinnedNode node = model.nodes[at[i]];
        has_moved |= node.left != at[i];
        at[i] = next_binned_node(&model, at[i], node, shared_bin<Bin>(node.input));
      }
    }
#pragma unroll
    for (int i = 0; i < TREES_IN_FLIGHT; i++) {
      if (first + i >= predictor.tree_count) break;
      scores.add(predictor.trees[first + i].output, leaf_number(&predictor.nodes[at[i]]));
    }
  }
  scores.finish();
}

template <class Bin>
__global__ void __launch_bounds__(THREADS)
    predict_binned(Predictor predictor, BinnedModel model, View inputs, View offset,
                   MutableView out) {
  for (int64_t row = global_thread(); row < inputs.shape.extent[0]; row += grid_threads()) {
    predict_binned_row<Bin>(predictor, model, inputs, offset, out, row);
  }
}

// Has no nodes unless a block's bins fit in shared memory.
class DeviceBinnedModel {
 public:
  DeviceBinnedModel(Job *job, const Stream &stream, const Predictor &predictor, bool is_wanted) {
    if (!is_wanted || !stream.has_shared_room(predictor.input_count * THREADS, FEWEST_BLOCKS))
      return;
    BinnedModel host;
    require(binned_model_create(job, &predictor, &host));
    bool has_bytes = host.most_bins <= BYTE_BINS;
    kernel = has_bytes ? predict_binned<uint8_t> : predict_binned<uint16_t>;
    shared_bytes = round_up(predictor.input_count * (has_bytes ? 1 : 2), 4) * THREADS;
    if (host.nodes && stream.has_shared_room(shared_bytes, FEWEST_BLOCKS)) {
      model.nodes = stream.send(nodes_, host.nodes, predictor.node_count);
      model.features = stream.send(features_, host.features, predictor.input_count);
      model.cuts = stream.send(cuts_, host.cuts, host.cut_count);
      model.sets = stream.send(sets_, host.sets, host.set_words);
      if (host.set_starts)
        model.set_starts = stream.send(set_starts_, host.set_starts, predictor.node_count);
    }
    binned_model_free(job, &host);
  }

  BinnedModel model{};
  decltype(&predict_binned<uint8_t>) kernel = nullptr;
  int64_t shared_bytes = 0;

 private:
  Buffer<BinnedNode> nodes_;
  Buffer<Feature> features_;
  Buffer<double> cuts_;
  Buffer<uint32_t> set_starts_, sets_;
};

// A chunk of rows on its way. The host uploads the next while this one's kernel runs.
struct Chunk {
  explicit Chunk(int32_t device) : stream(device) {}

  void finish(Uploader &uploader) {
    if (target.data) uploader.fetch_matrix(view_of(results), target, stream);
    target.data = nullptr;
  }

  Stream stream;
  Event uploaded;
  Buffer<double> inputs, levels, offset;
  Buffer<char> cells;
  MutableView results{}, target{};
};

}  // namespace

const double *DevicePredictor::find_levels(const Stream &stream, const View &inputs,
                                           Buffer<double> &levels) const {
  if (!model.linear.starts) return nullptr;
  int64_t cells = shape_size(&inputs.shape);
  stream.launch(write_levels, blocks_for(cells, THREADS), THREADS, 0, model, inputs,
                levels.reserve(cells));
  return levels.data();
}

void predict(Job *job, int32_t device, const Predictor &predictor, const Dataset &data,
             const MutableView &out) {
  const Table &table = data.table;
  if (shape_size(&out.shape) == 0) return;
  Stream stream(device);
  // The device walks so fast that only many rows repay the host's binning of the model.
  DeviceBinnedModel binned(job, stream, predictor,
                           out.type == ELEMENT_F64 && predictor.bag_rate == 0 &&
                               !predictor.linear.starts &&
                               is_worth_binning(&predictor, table.rows / ROWS_PER_HOST_ROW));
  DevicePredictor sent(stream, predictor, out.type == ELEMENT_F64);
  std::vector<int32_t> columns(predictor.inputs, predictor.inputs + predictor.input_count);
  int64_t inputs = columns.size(), outputs = out.shape.extent[1], size = element_size(out.type);
  int64_t chunk_rows = clamp_i64(CHUNK_CELLS / (inputs + outputs), 1, table.rows);
  Chunk chunks[2] = {Chunk(device), Chunk(device)};
  Uploader uploader(job, stream, static_cast<double>(table.rows) * inputs);
  for (int64_t first = 0; first < table.rows; first += chunk_rows) {
    int64_t rows = std::min(chunk_rows, table.rows - first);
    Chunk &chunk = chunks[first / chunk_rows % 2];
    chunk.finish(uploader);
    MutableView values = mutable_matrix(chunk.inputs.reserve(rows * inputs), rows, inputs);
    chunk.results = {chunk.cells.reserve(rows * outputs * size), out.type,
                     shape_matrix(rows, outputs)};
    chunk.target = {out.data, out.type, shape_range(out.shape, 0, first, first + rows)};
    uploader.send_doubles(table, columns, first, values);
    View offset = data.offset;
    offset.shape = shape_range(offset.shape, 0, first, first + rows);
    offset = uploader.send_matrix(offset, chunk.offset);
    check(cudaEventRecord(chunk.uploaded, stream));
    check(cudaStreamWaitEvent(chunk.stream, chunk.uploaded));
    if (binned.model.nodes) {
      // A full device would hold up the kernels of the next upload.
      unsigned blocks = std::min<unsigned>(blocks_for(rows, THREADS), 3 * stream.multiprocessors);
      chunk.stream.launch(binned.kernel, blocks, THREADS, binned.shared_bytes, sent.model,
                          binned.model, view_of(values), offset, chunk.results);
    } else {
      const double *levels = sent.find_levels(chunk.stream, view_of(values), chunk.levels);
      chunk.stream.launch(predict_rows, blocks_for(rows, THREADS), THREADS, 0, sent.model,
                          view_of(values), levels, offset, table.skipped + first, chunk.results);
    }
    require(job_poll(job));
  }
  for (Chunk &chunk : chunks) chunk.finish(uploader);
}

}  // namespace gbt
