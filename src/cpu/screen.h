// Bounds from above the gains of a small node's numeric features, many features side by side and in
// floats. Few features can beat the best split so far, and only those are then searched exactly.
#ifndef GBT_CPU_SCREEN_H
#define GBT_CPU_SCREEN_H

#include "../maths/gain.h"
#include "simd.h"

enum { SCREEN_LANES = 16, KNOWN_SPLITS = 2 };

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_LANES(lane) \
  SIMD_LOOP             \
  for (int64_t lane = 0; lane < SCREEN_LANES; lane++)
// NOLINTEND(bugprone-macro-parentheses)

// One output's penalties in the units of its 32-bit sums, each erring towards a higher score.
typedef struct {
  int32_t g_total;
  int32_t h_total;
  float l1;
  float l2;
  float score_unit;
  float weight_unit;
} ScreenTerms;

typedef struct {
  int32_t g;
  int32_t h;
} LeftPair;

// The sums left of one candidate of each feature. A histogram's bin is first filled as pairs.
typedef union {
  uint64_t pairs[SCREEN_LANES];
  struct {
    int32_t g[SCREEN_LANES];
    int32_t h[SCREEN_LANES];
  };
} LaneSums;

// Added up over the outputs.
typedef struct {
  float score[SCREEN_LANES];
  float left[SCREEN_LANES];
  float right[SCREEN_LANES];
} LaneScores;

typedef struct {
  uint8_t (*bins)[SCREEN_LANES];  // [row]
  uint64_t *pairs;                // [output][row], then the rows' noise keys
  ScreenTerms *terms;             // [output]
  LaneSums *sums;                 // [BYTE_BINS]
  LaneScores *scores;             // [BYTE_BINS]
  int32_t rows;
  int32_t outputs;
  bool is_usable;
  bool is_plain;  // one output, whose sums fit in 32 bits as they are
  float margin;   // relative, for rounding
  float parent;
  float lightest;
  float noise;
  double base;  // a split's score is at most base + unit * its bound
  double unit;
  // The sums of splits of earlier features. With the same sums a later one ties, and so loses.
  LeftPair known[KNOWN_SPLITS];
} Screen;

// `coarse` holds the channels of the node's `rows`, `lanes` to a row.
void screen_node(Screen *screen, const SearchRule *rule, const CumulativeHist *totals,
                 const int32_t *coarse, int64_t lanes, const int32_t *rows, int32_t count);

// Bounds the gain of each feature in `screen->bins`, none of which has more than `most_bins`.
void screen_features(const Screen *screen, Isa isa, int32_t most_bins, float *bounds);

// Whether a split with this bound could gain anything, and reach `score`.
static inline bool screen_may_reach(const Screen *screen, float bound, double score) {
  return bound > 0 && !(screen->base + screen->unit * (double)bound < score);
}

#endif
