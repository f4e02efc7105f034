// A model for rows that are binned at its own thresholds. Bins are smaller than doubles, and every
// split is then the same test, with no branch.
#ifndef GBT_MODEL_BINNED_MODEL_H
#define GBT_MODEL_BINNED_MODEL_H

#include "../maths/column.h"
#include "predictor.h"

// A leaf leads to itself.
typedef struct __attribute__((aligned(8))) {
  uint32_t left : 31;
  uint32_t shift : 1;  // 1 wraps the missing bin around to the right
  uint16_t input;
  uint16_t last_left;  // UINT16_MAX in a leaf or a factor
} BinnedNode;

typedef struct {
  BinnedNode *nodes;  // where the predictor's are; null if the model has too many bins
  // [node] where the set of the bins that go right starts; null if no factor is split. The first
  // set is empty, and serves every other node.
  uint32_t *set_starts;
  uint32_t *sets;
  int64_t set_words;
  Feature *features;  // [input]; a factor's last bin is for the levels that no split names
  double *cuts;
  int64_t cut_count;
  int32_t most_bins;
} BinnedModel;

MATHS int32_t next_binned_node(const BinnedModel *model, int32_t index, BinnedNode node,
                               uint32_t bin) {
  bool is_right = bin - node.shift > node.last_left;
  if (model->set_starts) is_right |= set_has(model->sets + model->set_starts[index], bin);
  return (int32_t)node.left + is_right;
}

MATHS void find_model_bins(const BinnedModel *model, int32_t input, const double *values,
                           int32_t count, uint32_t *bins) {
  const Feature *feature = &model->features[input];
  if (feature->kind == FEATURE_NUMERIC) {
    find_bins(feature, model->cuts, values, count, bins);
    return;
  }
  double last = feature->bins - 1;
  SIMD_LOOP
  for (int32_t i = 0; i < count; i++) {
    double code = values[i] < 1 ? last : smaller(values[i], last);
    bins[i] = isnan(values[i]) ? (uint32_t)MISSING_BIN : (uint32_t)(int32_t)code;
  }
}

// Whether binning these rows saves more than making the model costs.
bool is_worth_binning(const Predictor *predictor, int64_t rows);

bool binned_model_create(Job *job, const Predictor *predictor, BinnedModel *model);
void binned_model_free(Job *job, const BinnedModel *model);

#endif
