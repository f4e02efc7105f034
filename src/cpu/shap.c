// SHAP values. A task takes a tile of rows through every walk, for one output.
#include "engine.h"

typedef struct {
  const Predictor *predictor;
  const ShapPlan *plan;
  const Table *table;
  MutableView out;
  double *inputs;     // [thread][input][row]
  double *levels;     // the same
  AtPoints *waiting;  // [thread][level][row]
  uint8_t *branches;
} Explanation;

KERNEL void explain_tile(void *context, int64_t task, int32_t thread) {
  const Explanation *work = context;
  const Predictor *predictor = work->predictor;
  int32_t output = (int32_t)(task % predictor->outputs);
  int64_t first = task / predictor->outputs * SHAP_LANES;
  double *inputs = work->inputs + (int64_t)thread * predictor->input_count * SHAP_LANES;
  double *levels = work->levels + (inputs - work->inputs);
  int64_t stack = (int64_t)thread * work->plan->levels * SHAP_LANES;
  const ShapRows rows = {(int32_t)min_i64(SHAP_LANES, work->table->rows - first),
                         inputs,
                         levels,
                         SHAP_LANES,
                         work->waiting + stack,
                         work->branches + stack,
                         SHAP_LANES,
                         mutable_column(&work->out, first, output * shap_cells(work->plan)),
                         work->out.shape.stride[1]};
  for (int32_t input = 0; input < predictor->input_count;
       input++, inputs += SHAP_LANES, levels += SHAP_LANES) {
    table_copy(work->table, predictor->inputs[input], first, rows.count, inputs);
    if (predictor->linear.starts) find_levels(predictor, input, inputs, rows.count, levels);
  }
  const ShapPlan plan = *work->plan;
  explain_rows(&plan, predictor->level_sets, predictor->values, &predictor->linear,
               predictor->width, output, &rows);
}
SIMD_TASK(explain_tile);

bool cpu_explain(Job *job, int32_t isa, const Predictor *predictor, const ShapPlan *plan,
                 const Table *table, MutableView out) {
  Explanation work = {predictor, plan, table, out, NULL, NULL, NULL, NULL};
  int64_t lanes = (int64_t)job->threads * SHAP_LANES;
  RESERVE(job, work.inputs, lanes * predictor->input_count);
  RESERVE(job, work.levels, lanes * predictor->input_count);
  RESERVE(job, work.waiting, lanes * plan->levels);
  RESERVE(job, work.branches, lanes * plan->levels);
  double steps = 8.0 * (double)table->rows * (double)plan->split_count * predictor->width;
  TRY(parallel_for_long(job, divide_up(table->rows, SHAP_LANES) * predictor->outputs,
                        steps * (plan->has_pairs ? plan->levels : 1), explain_tile_for[isa],
                        &work));
  job_free(job, work.inputs);
  job_free(job, work.levels);
  job_free(job, work.waiting);
  job_free(job, work.branches);
  return true;
}
