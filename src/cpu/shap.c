// SHAP values. A task takes a tile of rows through every walk, for one output.
#include "engine.h"

typedef struct {
  const Predictor *predictor;
  const ShapPlan *plan;
  const Table *table;
  MutableView out;
  int64_t scratch_size;
  double *scratch;  // [thread] inputs, then the stack
} Explanation;

KERNEL void explain_tile(void *context, int64_t task, int32_t thread) {
  const Explanation *work = context;
  const Predictor *predictor = work->predictor;
  int32_t output = (int32_t)(task % predictor->outputs);
  int64_t first = task / predictor->outputs * SHAP_LANES;
  double *inputs = work->scratch + thread * work->scratch_size;
  const ShapRows rows = {(int32_t)min_i64(SHAP_LANES, work->table->rows - first),
                         inputs,
                         SHAP_LANES,
                         inputs + (int64_t)predictor->input_count * SHAP_LANES,
                         SHAP_LANES,
                         mutable_column(&work->out, first, output * shap_cells(work->plan)),
                         work->out.shape.stride[1]};
  for (int32_t input = 0; input < predictor->input_count; input++, inputs += SHAP_LANES) {
    table_copy(work->table, predictor->inputs[input], first, rows.count, inputs);
  }
  explain_rows(work->plan, predictor->level_sets, predictor->values, predictor->width, output,
               &rows);
}
SIMD_TASK(explain_tile);

bool cpu_explain(Job *job, int32_t isa, const Predictor *predictor, const ShapPlan *plan,
                 const Table *table, MutableView out) {
  int64_t size = (predictor->input_count + (int64_t)plan->levels * SHAP_SLOTS) * SHAP_LANES;
  Explanation work = {predictor, plan, table, out, size, NULL};
  RESERVE(job, work.scratch, size * job->threads);
  double steps = 8.0 * (double)table->rows * (double)plan->split_count * predictor->width;
  TRY(parallel_for_long(job, divide_up(table->rows, SHAP_LANES) * predictor->outputs,
                        steps * (plan->has_pairs ? plan->levels : 1), explain_tile_for[isa],
                        &work));
  job_free(job, work.scratch);
  return true;
}
