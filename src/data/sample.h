// Samples of a fixed size.
#ifndef GBT_DATA_SAMPLE_H
#define GBT_DATA_SAMPLE_H

#include "../base/job.h"

typedef struct {
  int32_t *rows;  // rising; the job's
  int64_t count;
} Sample;

// Those of this rank's `rows` that are among the `size` whose numbers among the rows of all ranks
// have the smallest hashes.
bool sample_rows(Job *job, uint64_t key, int64_t rows, int64_t size, Sample *sample);

#endif
