// Chooses each round's fixed-point scales from the exponents of its gradients.
#ifndef GBT_TREE_QUANTISER_H
#define GBT_TREE_QUANTISER_H

#include "../base/job.h"
#include "../maths/gain.h"

// The largest coarse value that a 32-bit accumulator may take: 2^15, or more if rows are few.
int32_t quantiser_ordinary_limit(int64_t rows);

// Fails the job, for a plane that has a value with the last exponent field.
bool quantiser_overflowed(Job *job);

// Fills one channel for each of the planes from `first_plane`. The gradients' units are
// multiplied by `*gradient_scale`, a power of two that keeps their squares within range.
bool quantiser_scale(Job *job, const uint32_t *exponent_counts, int64_t rows, int32_t first_plane,
                     TreeShape planes, Channel *channels, double *gradient_scale);

// The same for a forest, whose rows count up to MOST_DRAWS times. `are_shares` says that each
// output is a row's weight or 0: it then rounds as the weight does, so that a pure node has no
// gain.
bool quantiser_scale_forest(Job *job, const uint32_t *exponent_counts, int64_t rows,
                            TreeShape planes, bool are_shares, Channel *channels);

#endif
