// What the host computes from labels and scores: sums of labels, and the inverse link.
#ifndef GBT_MODEL_OUTCOME_H
#define GBT_MODEL_OUTCOME_H

#include "../base/job.h"
#include "../data/table.h"
#include "../maths/loss.h"

typedef enum { TERM_ONE, TERM_LABEL, TERM_CLASS, TERM_LOG_TIME, TERM_OFFSET } Term;

// Over the rows that have the output's label.
bool weighted_sum(Job *job, const Dataset *set, const Objective *objective, int32_t output,
                  Term term, double *total);

// For each output, the weight of those rows.
bool observed_weights(Job *job, const Dataset *set, const Objective *objective, double *weights);

// A power of two that brings every finite label under 1.
bool label_scale(Job *job, const Dataset *set, double *scale);

// Turns a matrix of scores into responses, in place. Each target's quantiles are sorted. A
// distribution's mean takes the place of its first score.
bool invert_link(Job *job, const Objective *objective, MutableView scores);

// Of two columns, sets the first to 1 less the second.
void complement_shares(const Job *job, MutableView shares);

#endif
