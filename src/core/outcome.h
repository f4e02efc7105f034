// What the host computes from labels and scores: the intercept, and the inverse link.
#ifndef GBT_CORE_OUTCOME_H
#define GBT_CORE_OUTCOME_H

#include "../maths/loss.h"
#include "job.h"
#include "table.h"

typedef struct {
  const char *name;
  Link link;
  bool shares_hessian;
} LossTraits;

extern const LossTraits loss_traits[LOSS_KINDS];

bool find_loss(Job *job, const char *name, LossKind *kind);

bool total_weight(Job *job, const Dataset *set, double *total);

// A power of two that brings every label under 1.
bool label_scale(Job *job, const Dataset *set, double *scale);

// The constant scores that fit the labels best.
bool fit_intercept(Job *job, const Dataset *set, Link link, int32_t outputs, double *intercept);

// Turns a matrix of scores into responses, in place.
bool invert_link(Job *job, Link link, MutableView scores);

#endif
