// Prediction: a thread takes one row through every tree, in order.
#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;
constexpr int64_t CHUNK_CELLS = 1 << 25;

__global__ void predict_rows(Predictor predictor, View inputs, View offset, int64_t first_row,
                             MutableView out) {
  int64_t row = global_thread();
  if (row >= inputs.shape.extent[0]) return;
  bool wants_leaves = out.type == ELEMENT_I32;
  // Most models have only this output, so it gets a register.
  double lone_score = first_score(&offset, row, 0, predictor.intercept[0]);
  for (int32_t k = 1; k < predictor.outputs && !wants_leaves; k++) {
    *mutable_column(&out, row, k) = first_score(&offset, row, k, predictor.intercept[k]);
  }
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
      continue;
    }
    for (int32_t k = 0; k < predictor.width; k++) {
      double value = leaf_values(&predictor, node)[k];
      if (tree.output + k == 0) {
        lone_score += value;
      } else {
        *mutable_column(&out, row, tree.output + k) += value;
      }
    }
  }
  if (!wants_leaves) *mutable_column(&out, row, 0) = lone_score;
}

// A forest's arrays are too large to be worth copying into a parcel first.
class DevicePredictor {
 public:
  DevicePredictor(const Stream &stream, const Predictor &host, bool needs_values) : model(host) {
    model.intercept = stream.send(intercept_, host.intercept, host.outputs);
    model.trees = stream.send(trees_, host.trees, host.tree_count);
    model.nodes = stream.send(nodes_, host.nodes, host.node_count);
    model.level_sets = stream.send(level_sets_, host.level_sets, host.level_words);
    model.values = stream.send(values_, host.values, needs_values ? host.value_count : 0);
  }

  Predictor model;

 private:
  Buffer<double> intercept_, values_;
  Buffer<PackedTree> trees_;
  Buffer<PackedNode> nodes_;
  Buffer<uint32_t> level_sets_;
};

}  // namespace

void predict(Job *job, int32_t device, const Predictor &predictor, const Dataset &data,
             const MutableView &out) {
  const Table &table = data.table;
  if (shape_size(&out.shape) == 0) return;
  Stream stream(device);
  DevicePredictor sent(stream, predictor, out.type == ELEMENT_F64);
  std::vector<int32_t> columns(predictor.inputs, predictor.inputs + predictor.input_count);
  int64_t inputs = columns.size(), outputs = out.shape.extent[1], size = element_size(out.type);
  int64_t chunk_rows = clamp_i64(CHUNK_CELLS / (inputs + outputs), 1, table.rows);
  Buffer<double> input_cells, offset_cells;
  Buffer<char> output_cells;
  Uploader uploader(job, stream, static_cast<double>(table.rows) * inputs);
  for (int64_t first = 0; first < table.rows; first += chunk_rows) {
    int64_t rows = std::min(chunk_rows, table.rows - first);
    MutableView values = mutable_matrix(input_cells.reserve(rows * inputs), rows, inputs);
    MutableView results{output_cells.reserve(rows * outputs * size), out.type,
                        shape_matrix(rows, outputs)};
    uploader.send_doubles(table, columns, first, values);
    View offset = data.offset;
    offset.shape = shape_range(offset.shape, 0, first, first + rows);
    offset = uploader.send_matrix(offset, offset_cells);
    stream.launch(predict_rows, blocks_for(rows, THREADS), THREADS, 0, sent.model, view_of(values),
                  offset, table.skipped + first, results);
    for (int64_t k = 0; k < outputs; k++) {
      int64_t index[MAX_RANK] = {first, k};
      stream.copy(static_cast<char *>(out.data) + shape_offset(&out.shape, index) * size,
                  output_cells.data() + k * rows * size, rows * size);
    }
    stream.wait();
    require(job_poll(job));
  }
}

}  // namespace gbt
