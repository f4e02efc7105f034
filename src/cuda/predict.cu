// Prediction: a thread takes one row through every tree, in order.
#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;
constexpr int64_t CHUNK_CELLS = 1 << 25;

__global__ void predict_rows(Predictor predictor, View inputs, View offset, MutableView out) {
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
    int32_t node = tree.root;
    for (int32_t depth = 0; depth < tree.depth; depth++) {
      PackedNode at = predictor.nodes[node];
      node = next_node(&at, predictor.level_sets, __ldg(matrix_column(&inputs, row, at.input)));
    }
    if (wants_leaves) {
      static_cast<int32_t *>(out.data)[row + t * out.shape.stride[1]] = node - tree.root + 1;
      continue;
    }
    for (int32_t k = 0; k < predictor.width; k++) {
      double value = leaf_value(&predictor, node, k);
      if (tree.output + k == 0) {
        lone_score += value;
      } else {
        *mutable_column(&out, row, tree.output + k) += value;
      }
    }
  }
  if (!wants_leaves) *mutable_column(&out, row, 0) = lone_score;
}

Predictor send_predictor(const Stream &stream, Predictor predictor, Parcel &parcel) {
  size_t intercept = parcel.add(predictor.intercept, predictor.outputs);
  size_t trees = parcel.add(predictor.trees, predictor.tree_count);
  size_t nodes = parcel.add(predictor.nodes, predictor.node_count);
  size_t level_sets = parcel.add(predictor.level_sets, predictor.level_words);
  size_t leaves = parcel.add(predictor.leaf_of_node, predictor.node_count);
  size_t values = parcel.add(predictor.values, predictor.value_count);
  parcel.send(stream);
  predictor.intercept = parcel.find<double>(intercept);
  predictor.trees = parcel.find<PackedTree>(trees);
  predictor.nodes = parcel.find<PackedNode>(nodes);
  predictor.level_sets = parcel.find<uint32_t>(level_sets);
  predictor.leaf_of_node = parcel.find<int32_t>(leaves);
  predictor.values = parcel.find<double>(values);
  return predictor;
}

}  // namespace

void predict(Job *job, int32_t device, const Predictor &predictor, const Dataset &data,
             const MutableView &out) {
  const Table &table = data.table;
  if (shape_size(&out.shape) == 0) return;
  Stream stream(device);
  Parcel parcel;
  Predictor model = send_predictor(stream, predictor, parcel);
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
    stream.launch(predict_rows, blocks_for(rows, THREADS), THREADS, 0, model, view_of(values),
                  offset, results);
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
