#include "few_rows.h"

typedef struct {
  const EnsembleView *model;
  const Table *table;
  int64_t row;
  int64_t listed_splits;  // whose levels have been counted
  int64_t listed_levels;
  int64_t counted_leaves;  // whose terms have been
  int64_t counted_terms;
} Walker;

static bool has_level(Walker *walker, int64_t split, double value, bool *has) {
  const EnsembleView *model = walker->model;
  int64_t start = walker->listed_levels, count = model->level_count[split];
  for (int64_t s = walker->listed_splits; s < split; s++)
    start += max_i64(model->level_count[s], 0);
  walker->listed_splits = split;
  walker->listed_levels = start;
  TRY(start + count <= model->levels_length);
  // The levels rise, and there may be very many.
  for (; count > 1; count -= count / 2) {
    int64_t middle = start + count / 2;
    start = model->levels[middle] <= value ? middle : start;
  }
  *has = count == 1 && model->levels[start] == value;
  return true;
}

// The leaf's number among its tree's leaves, or -1. `*end` gets its number among the nodes.
static int64_t find_leaf(Walker *walker, TreeStart start, int32_t size, int32_t *end) {
  const EnsembleView *model = walker->model;
  const int32_t *variables = model->variable + start.node;
  for (int32_t node = 0, splits = 0;;) {
    int32_t column = variables[node];
    *end = node;
    if (column == -1) return node - splits <= size / 2 ? node - splits : -1;
    if (column < 0 || column >= walker->table->column_count || splits >= size / 2) return -1;
    int64_t split = start.split + splits;
    double value = table_value(walker->table, column, walker->row);
    bool left = value < model->threshold[split];
    if (model->level_count[split] >= 0 && !has_level(walker, split, value, &left)) return -1;
    int32_t child = 2 * splits + 2 - (isnan(value) ? model->missing_left[split] != 0 : left);
    if (child <= node || isnan(model->threshold[split])) return -1;
    for (; node < child; node++) splits += variables[node] != -1;
  }
}

// As linear_value() does, for each output of a leaf.
static bool add_leaf(Walker *walker, const Predictor *predictor, int64_t leaf, int32_t output,
                     const MutableView *out) {
  const EnsembleView *model = walker->model;
  int64_t width = predictor->width, count = is_linear(model) ? model->term_count[leaf] : 0;
  for (; count > 0 && walker->counted_leaves < leaf; walker->counted_leaves++)
    walker->counted_terms += model->term_count[walker->counted_leaves];
  int64_t first = walker->counted_terms;
  TRY(count <= MOST_TERMS && first + count <= model->term_variable_length);
  double offsets[MOST_TERMS];
  for (int64_t t = 0; t < count; t++) {
    LinearTerm term = {model->term_variable[first + t], model->term_fill[first + t],
                       model->term_centre[first + t]};
    TRY(term.input >= 0 && term.input < walker->table->column_count);
    double value = table_value(walker->table, term.input, walker->row);
    offsets[t] =
        filled_level(&term, value_level(&predictor->cuts, term.input, value)) - term.centre;
  }
  for (int64_t k = 0; k < width; k++) {
    double value = model->value[leaf * width + k];
    for (int64_t t = 0; t < count; t++) value += model->slope[(first + t) * width + k] * offsets[t];
    *mutable_column(out, walker->row, output + k) += value;
  }
  return true;
}

static bool score_row(Walker walker, const Predictor *predictor, MutableView out) {
  const EnsembleView *model = walker.model;
  int64_t width = predictor->width;
  TreeStart start = {0};
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    int32_t size = model->tree_size[t], output = model->tree_output[t];
    TreeStart end = start_after(start, size / 2, 0);
    TRY(size > 0 && size % 2 == 1 && end.node <= model->variable_length &&
        end.split <= model->threshold_length && end.leaf * width <= model->value_length &&
        output >= 0 && output <= predictor->outputs - width);
    int32_t node = 0;
    int64_t leaf = find_leaf(&walker, start, size, &node), cell[MAX_RANK] = {walker.row, t};
    TRY(leaf >= 0);
    if (out.type == ELEMENT_I32) ((int32_t *)out.data)[shape_offset(&out.shape, cell)] = node + 1;
    TRY(out.type != ELEMENT_F64 || add_leaf(&walker, predictor, start.leaf + leaf, output, &out));
    start = end;
  }
  return true;
}

bool score_few_rows(const EnsembleView *model, const Predictor *predictor, const Dataset *rows,
                    MutableView out) {
  for (int64_t row = 0; row < rows->table.rows; row++) {
    for (int32_t k = 0; k < predictor->outputs && out.type == ELEMENT_F64; k++) {
      *mutable_column(&out, row, k) = first_score(&rows->offset, row, k, predictor->intercept[k]);
    }
    TRY(score_row((Walker){.model = model, .table = &rows->table, .row = row}, predictor, out));
  }
  return true;
}
