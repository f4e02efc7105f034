// A model checked and packed for prediction.
#ifndef GBT_CORE_PREDICTOR_H
#define GBT_CORE_PREDICTOR_H

#include "../maths/route.h"
#include "ensemble.h"

typedef struct {
  int32_t root;
  int32_t depth;
  int32_t output;
} PackedTree;

typedef struct {
  int32_t outputs;
  int32_t width;  // of a leaf
  const double *intercept;
  int32_t tree_count;

  PackedTree *trees;
  PackedNode *nodes;
  int32_t node_count;
  uint32_t *level_sets;
  int64_t level_words;
  int32_t *inputs;  // the columns that some node reads
  int32_t input_count;
  const int32_t *leaf_of_node;
  const double *values;
  int64_t value_count;
} Predictor;

MATHS double leaf_value(const Predictor *predictor, int32_t node, int32_t k) {
  return predictor->values[(int64_t)predictor->leaf_of_node[node] * predictor->width + k];
}

// Packs the first trees of a model, as the predictor's first four fields describe them. Fails if
// an index in them is out of range. `levels` has each column's number of levels, or 0.
bool predictor_pack(Job *job, const EnsembleView *model, const int32_t *levels, int32_t columns,
                    Predictor *predictor);

#endif
