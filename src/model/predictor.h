// A model checked and packed for prediction.
#ifndef GBT_MODEL_PREDICTOR_H
#define GBT_MODEL_PREDICTOR_H

#include "../data/table.h"
#include "../maths/linear.h"
#include "../maths/rng.h"
#include "../maths/route.h"
#include "ensemble.h"

typedef struct {
  int32_t root;
  int32_t depth;
  int32_t output;
  int32_t first_leaf;
  int32_t leaves;
  uint64_t row_key;  // for predictions out of bag
} PackedTree;

typedef struct {
  int32_t outputs;
  int32_t width;  // of a leaf
  const double *intercept;
  int32_t tree_count;
  Cuts cuts;  // only for linear leaves

  PackedTree *trees;
  PackedNode *nodes;
  int32_t node_count;
  uint32_t *level_sets;
  int64_t level_words;
  int32_t *inputs;  // the columns that some node reads
  int32_t input_count;
  const double *values;
  int64_t value_count;
  LeafTerms linear;  // null unless the leaves are linear
  int32_t term_count;

  uint64_t bag_rate;    // if not 0, each tree skips the rows that it was grown on
  bool numbers_leaves;  // by their index in `values`, instead of in their tree
} Predictor;

MATHS bool skips_row(const Predictor *predictor, const PackedTree *tree, int64_t row) {
  return predictor->bag_rate > 0 && row_is_sampled(tree->row_key, row, predictor->bag_rate);
}

MATHS const double *leaf_values(const Predictor *predictor, int32_t node) {
  return predictor->values + leaf_number(&predictor->nodes[node]) * predictor->width;
}

// Each of these `values` of an input is turned into its level.
MATHS void find_levels(const Predictor *predictor, int32_t input, const double *values,
                       int32_t count, double *levels) {
  for (int32_t i = 0; i < count; i++)
    levels[i] = value_level(&predictor->cuts, predictor->inputs[input], values[i]);
}

MATHS int32_t leaf_label(const Predictor *predictor, const PackedTree *tree, int32_t node) {
  return predictor->numbers_leaves ? (int32_t)leaf_number(&predictor->nodes[node])
                                   : node - tree->root + 1;
}

// Packs the first trees of a model, as the predictor's first five fields describe them. Fails if
// an index in them is out of range. `levels` has each column's number of levels, or 0.
bool predictor_pack(Job *job, const EnsembleView *model, const int32_t *levels, int32_t columns,
                    Predictor *predictor);

// The part of that check which reads no array.
bool model_check_lengths(Job *job, const EnsembleView *model, const Predictor *predictor);

// Fails unless `holds`, naming the part of the model.
bool model_requires(Job *job, bool holds, const char *part);

// A back end's function that writes link scores (doubles, rows x outputs) or leaves (integers, rows
// x trees).
typedef bool (*Predict)(Job *job, int32_t device, const Predictor *predictor, const Dataset *rows,
                        MutableView out);

#endif
