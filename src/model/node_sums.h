// Each node's cover and gain, from what a model keeps.
#ifndef GBT_MODEL_NODE_SUMS_H
#define GBT_MODEL_NODE_SUMS_H

#include "predictor.h"

// For the packed trees, by node. A leaf's gain is 0.
bool sum_up_nodes(Job *job, const EnsembleView *model, const Predictor *predictor, double *cover,
                  double *gain);

#endif
