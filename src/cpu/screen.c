#include "screen.h"

#include <float.h>

// If rows^2 is under this many times the bins, each row's bin is a candidate, summed over all the
// rows. Otherwise each bin is, from a histogram.
enum { COMPARISONS_PER_BIN = 8 };

static uint64_t pair_of(int32_t g, int32_t h) { return (uint64_t)g << 32 | (uint32_t)h; }

// By how many bits a channel must be shifted for the sum of any of these rows to fit in 32.
static int32_t excess_bits(const int32_t *coarse, int64_t lanes, const int32_t *rows,
                           int32_t count) {
  int64_t above = 0, below = 0;
  for (int32_t i = 0; i < count; i++) {
    above += max_i64(coarse[rows[i] * lanes], 0);
    below -= min_i64(coarse[rows[i] * lanes], 0);
  }
  int64_t size = max_i64(above, below);
  return size <= INT32_MAX ? 0 : (int32_t)max_i64(1, bit_length((uint64_t)size) - 30);
}

typedef struct {
  int32_t g_shift;
  int32_t h_shift;
  double g_unit;
  double h_unit;
} Units;

// A shifted value is rounded up, by less than 1, so a hessian's sum is still 0 only if it was.
static int32_t shifted(int32_t value, int32_t bits) { return (value + (1 << bits) - 1) >> bits; }

static float lesser(float a, float b) { return a < b ? a : b; }
static float greater(float a, float b) { return a > b ? a : b; }

static Units stage_output(Screen *screen, const SearchRule *rule, int32_t output,
                          const int32_t *coarse, int64_t lanes, const int32_t *rows) {
  int32_t hessian = hessian_channel(rule->shape, output), count = screen->rows;
  Units units = {excess_bits(coarse + output, lanes, rows, count),
                 excess_bits(coarse + hessian, lanes, rows, count), 0, 0};
  units.g_unit = rule->channel[output].unit * (1 << units.g_shift);
  units.h_unit = rule->channel[hessian].unit * (1 << units.h_shift);
  uint64_t *pairs = screen->pairs + (int64_t)output * count, total = 0;
  for (int32_t i = 0; i < count; i++) {
    const int32_t *own = coarse + rows[i] * lanes;
    total += pairs[i] =
        pair_of(shifted(own[output], units.g_shift), shifted(own[hessian], units.h_shift));
  }
  double l1 = smaller(rule->penalty.l1 / units.g_unit * (1 - 0x1p-20), 0x1p40);
  double l2 = smaller(rule->penalty.l2 / units.h_unit, 0x1p40);
  screen->terms[output] = (ScreenTerms){.g_total = (int32_t)(total >> 32),
                                        .h_total = (int32_t)total,
                                        .l1 = (float)(l1 - (units.g_shift > 0 ? count + 1 : 0)),
                                        .l2 = (float)(l2 - (units.h_shift > 0 ? count + 1 : 0))};
  screen->is_plain &= units.g_shift + units.h_shift == 0;
  return units;
}

// Under bounds a split's score is its gain over this.
static double bounded_parent_score(const SearchRule *rule, const CumulativeHist *totals) {
  double score = 0;
  for (int32_t k = 0; k < rule->shape.outputs; k++) {
    BinSums sums = output_bin_sums(rule, totals, MISSING_UNSEEN, k);
    score += bounded_score(&rule->penalty, rule->bounds[k], sums.g_total, sums.h_total);
  }
  return score;
}

void screen_node(Screen *screen, const SearchRule *rule, const CumulativeHist *totals,
                 const int32_t *coarse, int64_t lanes, const int32_t *rows, int32_t count) {
  int32_t outputs = screen->outputs = rule->shape.outputs;
  screen->rows = count;
  screen->is_plain = outputs == 1;
  // The outputs are weighed against the first, within limits that keep the floats in range.
  double weight_unit = 0;
  screen->is_usable = true;
  for (int32_t k = 0; k < outputs; k++) {
    Units units = stage_output(screen, rule, k, coarse, lanes, rows);
    double unit = units.g_unit / units.h_unit * units.g_unit;
    if (k == 0) screen->unit = larger(unit, 0x1p-500), weight_unit = units.h_unit;
    double score_ratio = unit / screen->unit, weight_ratio = units.h_unit / weight_unit;
    screen->terms[k].score_unit = (float)larger(score_ratio, 0x1p-60);
    screen->terms[k].weight_unit = (float)larger(weight_ratio, 0x1p-60);
    screen->is_usable &= unit < 0x1p500 && score_ratio < 0x1p60 && weight_ratio < 0x1p60;
  }
  uint64_t *keys = screen->pairs + (int64_t)outputs * count;
  for (int32_t i = 0; i < count && !screen->is_plain; i++) {
    const int32_t *own = coarse + rows[i] * lanes;
    keys[i] = pair_of(
        (int32_t)noise_key((uint32_t)own[0], (uint32_t)own[hessian_channel(rule->shape, 0)]), 0);
  }
  double margin = (outputs + 16) * 0x1p-22;
  screen->base = parent_score(rule, totals);
  double parent = (rule->bounds ? bounded_parent_score(rule, totals) : screen->base) / screen->unit;
  double lightest = rule->penalty.min_child_weight * outputs / weight_unit;
  screen->margin = (float)margin;
  screen->parent = (float)(parent - fabs(parent) * margin - 0x1p-100);
  screen->lightest = (float)larger(lightest * (1 - margin), 0x1p-70);
  screen->noise = (float)rule->bias.noise;
  screen->is_usable &= fabs(parent) < 0x1p120 && rule->bias.noise < 0x1p60;
  for (int32_t i = 0; i < KNOWN_SPLITS; i++) screen->known[i] = (LeftPair){0, 0};
}

// Sums of noise keys overflow by design.
KERNEL int32_t wrapping_sum(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }

KERNEL void sum_by_bin(const Screen *screen, const uint64_t *restrict pairs, int32_t bins) {
  LaneSums *restrict sums = screen->sums;
  const uint8_t *restrict cells = screen->bins[0];
  memset(sums, 0, (size_t)bins * sizeof *sums);
  for (int64_t i = 0, rows = screen->rows; i < rows; i++) {
    uint64_t pair = pairs[i];
#pragma GCC unroll 16
    for (int64_t lane = 0; lane < SCREEN_LANES; lane++)
      sums[cells[i * SCREEN_LANES + lane]].pairs[lane] += pair;
  }
  LaneSums running = {{0}};
  for (int32_t bin = 0; bin < bins; bin++) {
    FOR_LANES(lane) {
      running.g[lane] = wrapping_sum(running.g[lane], (int32_t)(sums[bin].pairs[lane] >> 32));
      running.h[lane] += (int32_t)sums[bin].pairs[lane];
    }
    sums[bin] = running;
  }
}

// The first candidate is the missing bin's.
KERNEL void sum_by_row(const Screen *screen, const uint64_t *restrict pairs) {
  enum { MOST_ROWS = 64 };
  _Static_assert(MOST_ROWS * MOST_ROWS > COMPARISONS_PER_BIN * BYTE_BINS, "rows must fit");
  int32_t bins[MOST_ROWS + 1][SCREEN_LANES], rows = screen->rows;
  FOR_LANES(lane) bins[0][lane] = MISSING_BIN;
  for (int32_t i = 0; i < rows; i++) {
    FOR_LANES(lane) bins[i + 1][lane] = screen->bins[i][lane];
  }
  for (int32_t candidate = 0; candidate <= rows; candidate++) {
    LaneSums left = {{0}};
    for (int32_t i = 0; i < rows; i++) {
      int32_t g = (int32_t)(pairs[i] >> 32), h = (int32_t)pairs[i];
      FOR_LANES(lane) {
        int32_t is_left = -(bins[i + 1][lane] <= bins[candidate][lane]);
        left.g[lane] = wrapping_sum(left.g[lane], is_left & g);
        left.h[lane] += is_left & h;
      }
    }
    screen->sums[candidate] = left;
  }
}

// Returns how many candidates there are.
KERNEL int32_t sum_left(const Screen *screen, int64_t output, int32_t bins) {
  const uint64_t *pairs = screen->pairs + output * screen->rows;
  if (screen->rows * screen->rows >= COMPARISONS_PER_BIN * bins) {
    sum_by_bin(screen, pairs, bins);
    return bins;
  }
  sum_by_row(screen, pairs);
  return screen->rows + 1;
}

// S(left) + S(right), ignoring `max_step`. Where that is 0 / 0, it is FLT_MAX.
KERNEL float score_bound(const ScreenTerms *terms, int32_t g, int32_t h) {
  float left = greater(fabsf((float)g) - terms->l1, 0);
  float right = greater(fabsf((float)(terms->g_total - g)) - terms->l1, 0);
  float left_h = greater((float)h + terms->l2, 0);
  float right_h = greater((float)(terms->h_total - h) + terms->l2, 0);
  return lesser((left * left * right_h + right * right * left_h) / (left_h * right_h), FLT_MAX);
}

// At least split_noise.
KERNEL float noise_bound(uint32_t key) {
  float scaled = (float)noise_draw(key) + 1;
  int32_t bits = 0;
  memcpy(&bits, &scaled, sizeof bits);
  return (float)(((127 + 31) << 23) + 64 - bits) * 0x1p-23F;
}

KERNEL LaneSums skipped_sums(const Screen *screen, MissingSide missing) {
  return missing == MISSING_RIGHT ? screen->sums[MISSING_BIN] : (LaneSums){{0}};
}

KERNEL void add_output(const Screen *screen, int32_t output, int32_t candidates,
                       MissingSide missing) {
  const ScreenTerms terms = screen->terms[output];
  const LaneSums skipped = skipped_sums(screen, missing), *restrict sums = screen->sums;
  LaneScores *restrict scores = screen->scores;
  if (output == 0) memset(scores, 0, (size_t)candidates * sizeof *scores);
  for (int32_t i = 0; i < candidates; i++) {
    FOR_LANES(lane) {
      int32_t g = sums[i].g[lane] - skipped.g[lane], h = sums[i].h[lane] - skipped.h[lane];
      scores[i].score[lane] += score_bound(&terms, g, h) * terms.score_unit;
      scores[i].left[lane] += (float)h * terms.weight_unit;
      scores[i].right[lane] += (float)(terms.h_total - h) * terms.weight_unit;
    }
  }
}

// `sums` are of the one output if `is_plain`. Otherwise they are of the rows' noise keys, which
// wrap.
KERNEL void raise_bounds(const Screen screen, int32_t candidates, MissingSide missing,
                         bool is_plain, bool is_noisy, float *bounds) {
  const ScreenTerms terms = screen.terms[0];
  const LaneSums skipped = skipped_sums(&screen, missing);
  float best[SCREEN_LANES], raised = 1 + screen.margin;
  FOR_LANES(lane) best[lane] = bounds[lane];
  for (int32_t i = 0; i < candidates; i++) {
    const LaneSums *sums = &screen.sums[i];
    const LaneScores *scores = &screen.scores[i];
    FOR_LANES(lane) {
      int32_t g = (int32_t)((uint32_t)sums->g[lane] - (uint32_t)skipped.g[lane]);
      int32_t h = sums->h[lane] - skipped.h[lane];
      float score = is_plain ? score_bound(&terms, g, h) : scores->score[lane];
      float lighter = is_plain ? lesser((float)h, (float)(terms.h_total - h))
                               : lesser(scores->left[lane], scores->right[lane]);
      float gain = score * raised - screen.parent;
      uint32_t key = is_plain ? noise_key((uint32_t)g, (uint32_t)h) : (uint32_t)g;
      if (is_noisy) gain *= 1 + screen.noise * noise_bound(key);
      bool is_known = ((g == screen.known[0].g) & (h == screen.known[0].h)) |
                      ((g == screen.known[1].g) & (h == screen.known[1].h));
      bool counts = (lighter >= screen.lightest) & !(is_plain & is_known);
      best[lane] = greater(counts ? gain : 0, best[lane]);
    }
  }
  FOR_LANES(lane) bounds[lane] = best[lane];
}

KERNEL bool has_missing(const Screen *screen) {
  const uint8_t *cells = screen->bins[0];
  uint8_t lowest = UINT8_MAX;
#pragma omp simd reduction(min : lowest)
  for (int32_t i = 0; i < screen->rows * SCREEN_LANES; i++)
    lowest = cells[i] < lowest ? cells[i] : lowest;
  return lowest == MISSING_BIN;
}

typedef struct {
  const Screen *screen;
  int32_t bins;
  float *bounds;
} Request;

KERNEL void bound_gains(void *context, int64_t task, int32_t thread) {
  (void)task, (void)thread;
  const Request *request = context;
  const Screen screen = *request->screen;
  float *bounds = request->bounds;
  int32_t candidates = screen.is_plain ? sum_left(&screen, 0, request->bins) : 0;
  for (int32_t side = has_missing(&screen) ? MISSING_RIGHT : MISSING_LEFT; side <= MISSING_LEFT;
       side++) {
    MissingSide missing = (MissingSide)side;
    if (screen.is_plain && screen.noise > 0) {
      raise_bounds(screen, candidates, missing, true, true, bounds);
    } else if (screen.is_plain) {
      raise_bounds(screen, candidates, missing, true, false, bounds);
    } else {
      for (int32_t k = 0; k < screen.outputs + (screen.noise > 0); k++) {
        candidates = sum_left(&screen, k, request->bins);
        if (k < screen.outputs) add_output(&screen, k, candidates, missing);
      }
      raise_bounds(screen, candidates, missing, false, true, bounds);
    }
  }
}
SIMD_TASK(bound_gains);

void screen_features(const Screen *screen, Isa isa, int32_t most_bins, float *bounds) {
  Request request = {screen, most_bins, bounds};
  FOR_LANES(lane) bounds[lane] = screen->is_usable ? 0 : INFINITY;
  if (screen->is_usable) bound_gains_for[isa](&request, 0, 0);
}
