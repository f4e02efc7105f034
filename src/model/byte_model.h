// The shallow trees of a model, for rows that are binned to bytes at the model's own thresholds.
#ifndef GBT_MODEL_BYTE_MODEL_H
#define GBT_MODEL_BYTE_MODEL_H

#include "../maths/column.h"
#include "predictor.h"

enum { BYTE_CUTS = BYTE_BINS - 2 };

// Indices are within the tree. A leaf leads to itself.
typedef struct __attribute__((aligned(8))) {
  uint16_t left;
  uint16_t leaf;
  uint16_t input;
  uint8_t shift;  // 1 wraps the missing bin around to the right
  uint8_t last_left;
} ByteNode;

MATHS bool byte_goes_right(ByteNode node, uint8_t bin) {
  return (uint8_t)(bin - node.shift) > node.last_left;
}

typedef struct {
  bool *has_tree;  // it is shallow, and splits only numbers that have few enough thresholds
  int32_t tree_count;
  ByteNode *nodes;    // where the predictor's are
  Feature *features;  // [input]
  double *cuts;       // [input][BYTE_CUTS]
} ByteModel;

// Only the count is set if no tree suits.
bool byte_model_create(Job *job, const Predictor *predictor, ByteModel *model);
void byte_model_free(Job *job, const ByteModel *model);

#endif
