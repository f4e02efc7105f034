// The contract with a device that keeps fits, and takes each through whole rounds without the host.
// It grows the trees that the grower would, by the rules in `maths/`, and sends back a record of
// each round. R/fit-device.R says which fits it can take.
#ifndef GBT_BACKEND_RESIDENT_H
#define GBT_BACKEND_RESIDENT_H

#include "../maths/leaf.h"
#include "backend.h"

enum { MOST_RESIDENT_DEPTH = 12, MOST_RESIDENT_ROWS = 1 << 25 };

typedef struct {
  const Training *training;
  Table stores[SETS];  // of its sets. Fits whose cells are the same share one copy on the device.
  const double *intercept;
  LeafRule leaf_rule;
  const Measure *measures;  // to take after each round, on each set that has rows
  int32_t measure_count;
  const SpreadRule *spreads;  // [output], or null if the loss needs none
} ResidentInputs;

// A round's record is these, one after another, each a whole number of 64-bit words:
// - a RecordedCount, of planes; they follow as Channels. It is 0 if the gradients overflowed, and
//   then nothing follows;
// - for each tree a RecordedCount, of nodes; each is a RecordedNode and recorded_node_words more,
//   which hold a leaf's sums or a factor's set of levels. A parent comes before its children;
// - the measures' totals, as doubles, [set][measure].
typedef int64_t RecordedCount;

typedef struct {
  int32_t left;  // NONE in a leaf; the right child is next to it
  int32_t feature;
  int32_t position;
  int32_t missing_left;
} RecordedNode;

#define WORDS_OF(type) ((int64_t)(sizeof(type) / sizeof(int64_t)))

static inline int32_t recorded_node_words(const Training *training) {
  return (int32_t)max_i64(training->leaf_shape.channels, (training->binning.widest_set + 1) / 2);
}

typedef struct ResidentDevice ResidentDevice;
typedef struct ResidentFit ResidentFit;

typedef struct {
  ResidentFit *fit;
  int32_t round;  // the next, from 0
  // The round to stop before. The device lowers it if its time runs out first, but takes one round.
  int32_t end;
  const int64_t *records;  // the device's, until it runs again
} ResidentRun;

typedef struct {
  // What these two open must be closed even if they fail, and the fits before their device.
  bool (*open_device)(Job *job, int32_t index, ResidentDevice **device);
  bool (*open)(Job *job, ResidentDevice *device, const ResidentInputs *inputs, ResidentFit **fit);
  void (*close_device)(ResidentDevice *device);
  void (*close)(ResidentFit *fit);
  // Trains all the fits at once, for some milliseconds.
  bool (*run)(Job *job, ResidentDevice *device, ResidentRun *runs, int32_t count);
  // A set's scores on the host, until the next call.
  bool (*read_scores)(Job *job, ResidentFit *fit, int32_t set, View *scores);
} ResidentBackend;

#endif
