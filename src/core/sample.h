// Samples of a fixed size.
#ifndef GBT_CORE_SAMPLE_H
#define GBT_CORE_SAMPLE_H

#include "job.h"

// Writes, in rising order, the `size` numbers below `rows` that have the smallest hashes.
// Samples of parts of the data merge into the sample of the whole.
bool sample_rows(Job *job, uint64_t key, int64_t rows, int64_t size, int32_t *chosen);

#endif
