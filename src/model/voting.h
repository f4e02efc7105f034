// A forest's predictions: the mean of its trees, or quantiles or survival curves of their leaves'
// points.
#ifndef GBT_MODEL_VOTING_H
#define GBT_MODEL_VOTING_H

#include "points.h"
#include "predictor.h"

typedef struct {
  Job *job;
  Predict predict;
  int32_t device;
  const Predictor *predictor;
  // Only for quantiles and curves.
  PointsView points;
  int32_t level_count;
  const double *times;  // [level] rising, at which a survival curve is read; else null
  bool ranks_labels;    // gives where each label lies among its row's points, from 0 to 1, instead
} Voting;

// `out` is rows x outputs, or with levels rows x (level, target). Rows that every tree skips get
// NaN.
bool forest_vote(const Voting *voting, const Dataset *rows, MutableView out);

// Turns the sums of the trees into means.
bool average_votes(const Voting *voting, const Dataset *rows, MutableView out);

#endif
