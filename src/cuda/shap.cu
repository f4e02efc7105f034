// SHAP values: a thread takes one row through every walk, for one output.
#include "engine.cuh"
#include "predictor.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 64;
constexpr int64_t CHUNK_CELLS = 1 << 27;
constexpr int FEWEST_BLOCKS = 4;

// Stacks are in shared memory if they fit.
template <bool IS_SHARED>
__global__ void __launch_bounds__(THREADS)
    explain_chunk(Predictor predictor, ShapPlan plan, View inputs, const double *levels,
                  AtPoints *stacks, MutableView out) {
  int64_t row = global_thread(), rows = inputs.shape.extent[0], output = blockIdx.y;
  if (row >= rows) return;
  // All the branches follow all the weights.
  AtPoints *waiting = IS_SHARED ? shared_memory<AtPoints>() : stacks;
  int64_t entries = plan.levels * (IS_SHARED ? THREADS : rows * gridDim.y);
  int64_t first = IS_SHARED ? threadIdx.x : output * plan.levels * rows + row;
  ShapRows own{1,
               matrix_column(&inputs, row, 0),
               levels ? levels + row : nullptr,
               rows,
               waiting + first,
               reinterpret_cast<uint8_t *>(waiting + entries) + first,
               IS_SHARED ? THREADS : rows,
               mutable_column(&out, row, output * shap_cells(&plan)),
               rows};
  explain_rows(&plan, predictor.level_sets, predictor.values, &predictor.linear, predictor.width,
               output, &own);
}

}  // namespace

void explain(Job *job, int32_t device, const Predictor &predictor, ShapPlan plan,
             const Table &table, const MutableView &out) {
  Stream stream(device);
  DevicePredictor sent(stream, predictor, true);
  Buffer<ShapWalk> walks;
  Buffer<ShapSplit> splits;
  Buffer<uint32_t> moves;
  plan.walks = stream.send(walks, plan.walks, plan.walk_count);
  plan.splits = stream.send(splits, plan.splits, plan.split_count);
  plan.moves = stream.send(moves, plan.moves, plan.split_count * SHAP_MOVES);

  std::vector<int32_t> columns(predictor.inputs, predictor.inputs + predictor.input_count);
  int64_t inputs = columns.size(), cells = out.shape.extent[1];
  int64_t slots = divide_up(plan.levels * (sizeof(AtPoints) + 1), sizeof(double));
  int64_t shared_bytes = slots * THREADS * sizeof(double);
  bool is_shared = stream.has_shared_room(shared_bytes, FEWEST_BLOCKS);
  int64_t stack_cells = is_shared ? 0 : slots * predictor.outputs;
  int64_t chunk_rows = clamp_i64(CHUNK_CELLS / (inputs + cells + stack_cells), 1, table.rows);
  Buffer<double> input_cells, level_cells, output_cells, stacks;
  Uploader uploader(job, stream, static_cast<double>(table.rows) * (inputs + cells));
  for (int64_t first = 0; first < table.rows; first += chunk_rows) {
    int64_t rows = std::min(chunk_rows, table.rows - first);
    MutableView values = mutable_matrix(input_cells.reserve(rows * inputs), rows, inputs);
    MutableView own = out;
    own.shape = shape_range(out.shape, 0, first, first + rows);
    uploader.send_doubles(table, columns, first, values);
    uploader.send_matrix(view_of(own), output_cells);
    MutableView results = mutable_matrix(output_cells.data(), rows, cells);
    const double *levels = sent.find_levels(stream, view_of(values), level_cells);
    stream.launch(is_shared ? explain_chunk<true> : explain_chunk<false>,
                  dim3(blocks_for(rows, THREADS), predictor.outputs), THREADS,
                  is_shared ? shared_bytes : 0, sent.model, plan, view_of(values), levels,
                  reinterpret_cast<AtPoints *>(stacks.reserve(rows * stack_cells)), results);
    uploader.fetch_matrix(view_of(results), own, stream);
    require(job_poll(job));
  }
}

}  // namespace gbt
