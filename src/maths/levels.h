// Splits of a factor: the order in which its levels are scanned, and the set that goes left.
#ifndef GBT_MATHS_LEVELS_H
#define GBT_MATHS_LEVELS_H

#include "gain.h"

enum { POWER_ITERATIONS = 6 };

typedef struct {
  double key;
  int32_t level;
} RankedLevel;

MATHS bool ranks_before(RankedLevel a, RankedLevel b) {
  return a.key < b.key || (a.key == b.key && a.level < b.level);
}

#ifdef __CUDA_ARCH__
// A bitonic network in which every comparison points the same way, so the count needs no padding.
MATHS RankedLevel *sort_levels(Team team, RankedLevel *ranked, int32_t count) {
  for (int32_t run = 1; run < count; run *= 2) {
    for (int32_t gap = run; gap > 0; gap /= 2) {
      for (int32_t low = team.member; low < count; low += team.size) {
        int32_t high = low ^ (gap == run ? 2 * run - 1 : gap);
        if (high < low || high >= count) continue;
        RankedLevel a = ranked[low], b = ranked[high];
        if (!ranks_before(b, a)) continue;
        ranked[low] = b;
        ranked[high] = a;
      }
      team_sync(team);
    }
  }
  return ranked;
}
#else
// Merge sort, for which there must be room for as many levels again.
MATHS RankedLevel *sort_levels(Team team, RankedLevel *from, int32_t count) {
  (void)team;
  RankedLevel *to = from + count;
  for (int64_t run = 1; run < count; run *= 2) {
    for (int64_t begin = 0; begin < count; begin += 2 * run) {
      int64_t middle = min_i64(begin + run, count), end = min_i64(middle + run, count);
      int64_t a = begin, b = middle, out = begin;
      while (a < middle && b < end) {
        bool second = ranks_before(from[b], from[a]);
        to[out++] = from[second ? b : a];
        a += !second;
        b += second;
      }
      while (a < middle) to[out++] = from[a++];
      while (b < end) to[out++] = from[b++];
    }
    RankedLevel *sorted = to;
    to = from;
    from = sorted;
  }
  return from;
}
#endif

MATHS int64_t level_sum(const CumulativeHist *hist, int32_t channel, int32_t level) {
  const int64_t *sums = hist_channel(hist, channel);
  return sums[level] - sums[level - 1];
}

MATHS double level_value(const SearchRule *rule, const CumulativeHist *hist, int32_t channel,
                         int32_t level) {
  return coarse_to_double(level_sum(hist, channel, level)) * rule->channel[channel].unit;
}

// Zero if and only if the node has no row of this level.
MATHS double level_mass(const SearchRule *rule, const CumulativeHist *hist, int32_t level) {
  double mass = 0;
  for (int32_t c = rule->shape.outputs; c < rule->shape.channels; c++) {
    mass += level_value(rule, hist, c, level);
  }
  return mass;
}

// A level too light to be a leaf gets no weight, as in XGBoost: ranking it would fit noise.
// `cat_smooth` measures levels from the node's own weight and shrinks them toward it. Those lighter
// than it tie there, and so stay in the order of their codes, which owes nothing to the outcome.
MATHS double level_weight(const SearchRule *rule, const CumulativeHist *hist, int32_t output,
                          int32_t level) {
  double h = level_value(rule, hist, hessian_channel(rule->shape, output), level);
  if (h < larger(rule->penalty.min_child_weight, rule->cat_smooth)) return 0;
  double g = level_value(rule, hist, output, level);
  if (rule->cat_smooth == 0) return unclipped_weight(&rule->penalty, g, h);
  BinSums node = output_bin_sums(rule, hist, MISSING_UNSEEN, output);
  return unclipped_weight(&rule->penalty, g - h * (node.g_total / node.h_total),
                          h + rule->cat_smooth);
}

// Doubles of workspace that rank_levels needs.
MATHS int64_t ranking_workspace(int32_t outputs, int32_t levels) {
  return outputs == 1 ? 0 : (int64_t)(outputs + 1) * levels + outputs;
}

// Each level's weights less the mean level's, [level][output].
typedef struct {
  int32_t outputs;
  int32_t count;
  double *direction;
  double *mass;
  double *offset;
} CentredLevels;

MATHS void centre_levels(Team team, const SearchRule *rule, const CumulativeHist *hist,
                         const RankedLevel *ranked, const CentredLevels *centred) {
  int64_t outputs = centred->outputs;
  for (int32_t i = team.member; i < centred->count; i += team.size) {
    centred->mass[i] = level_mass(rule, hist, ranked[i].level);
    for (int32_t k = 0; k < outputs; k++) {
      centred->offset[i * outputs + k] = level_weight(rule, hist, k, ranked[i].level);
    }
  }
  team_sync(team);
  for (int32_t k = team.member; k < outputs; k += team.size) {
    double moment = 0, mass = 0;
    for (int32_t i = 0; i < centred->count; i++) {
      moment += centred->mass[i] * centred->offset[i * outputs + k];
      mass += centred->mass[i];
    }
    for (int32_t i = 0; i < centred->count; i++) centred->offset[i * outputs + k] -= moment / mass;
  }
  team_sync(team);
}

// The level that adds most to the variance gives the first guess.
MATHS void guess_direction(Team team, RankedLevel *ranked, const CentredLevels *centred) {
  int64_t outputs = centred->outputs;
  for (int32_t i = team.member; i < centred->count; i += team.size) {
    const double *offset = centred->offset + i * outputs;
    ranked[i].key = 0;
    for (int32_t k = 0; k < outputs; k++) ranked[i].key += centred->mass[i] * offset[k] * offset[k];
  }
  team_sync(team);
  for (int32_t k = team.member; k < outputs; k += team.size) {
    int32_t farthest = 0;
    for (int32_t i = 1; i < centred->count; i++) {
      if (ranked[i].key > ranked[farthest].key) farthest = i;
    }
    centred->direction[k] = centred->offset[farthest * outputs + k];
  }
  team_sync(team);
}

MATHS void project_levels(Team team, RankedLevel *ranked, const CentredLevels *centred) {
  int64_t outputs = centred->outputs;
  for (int32_t i = team.member; i < centred->count; i += team.size) {
    double length = DBL_MIN, key = 0;
    for (int32_t k = 0; k < outputs; k++) length = larger(length, fabs(centred->direction[k]));
    double inverse = 1 / length;
    for (int32_t k = 0; k < outputs; k++) {
      key += centred->direction[k] * inverse * centred->offset[i * outputs + k];
    }
    ranked[i].key = isnan(key) ? 0 : key;  // sorting needs a total order, even after an overflow
  }
  team_sync(team);
}

MATHS void refine_direction(Team team, const RankedLevel *ranked, const CentredLevels *centred) {
  int64_t outputs = centred->outputs;
  for (int32_t k = team.member; k < outputs; k += team.size) {
    double sum = 0;
    for (int32_t i = 0; i < centred->count; i++) {
      sum += centred->mass[i] * ranked[i].key * centred->offset[i * outputs + k];
    }
    centred->direction[k] = sum;
  }
  team_sync(team);
}

// Gives sort keys to the levels present in a node, which come in the order of their codes. With one
// output the key is the level's weight. With several it is the projection of its weights on the
// levels' first principal direction, which, unlike the parent's weight, does not vanish when that
// is near zero.
MATHS void rank_levels(Team team, const SearchRule *rule, const CumulativeHist *hist,
                       RankedLevel *ranked, int32_t count, double *workspace) {
  int32_t outputs = rule->shape.outputs;
  if (count == 0) return;
  if (outputs == 1) {
    for (int32_t i = team.member; i < count; i += team.size) {
      ranked[i].key = level_weight(rule, hist, 0, ranked[i].level);
    }
    team_sync(team);
    return;
  }
  CentredLevels centred = {outputs, count, workspace, workspace + outputs,
                           workspace + outputs + count};
  centre_levels(team, rule, hist, ranked, &centred);
  guess_direction(team, ranked, &centred);
  project_levels(team, ranked, &centred);
  for (int32_t pass = 0; pass < POWER_ITERATIONS; pass++) {
    refine_direction(team, ranked, &centred);
    project_levels(team, ranked, &centred);
  }
}

// Room for a cumulative histogram of rearranged levels.
MATHS int64_t level_hist_size(TreeShape shape, int32_t levels) {
  return ((int64_t)levels + 2) * shape.channels;
}

// A cumulative histogram on which position p sends level p, and no other, left.
MATHS CumulativeHist one_hot_hist(Team team, const SearchRule *rule, const CumulativeHist *source,
                                  int64_t *sums) {
  CumulativeHist hist = {sums, source->last + 2, source->last + 1, INT32_MAX, 0, 0};
  for (int32_t c = 0; c < rule->shape.channels; c++) {
    const int64_t *from = hist_channel(source, c);
    for (int32_t p = team.member; p <= hist.last; p += team.size) {
      int64_t own = p == 0 || p == hist.last ? 0 : level_sum(source, c, p);
      sums[c * hist.stride + p] = own + from[p == hist.last ? source->last : MISSING_BIN];
    }
  }
  team_sync(team);
  return hist;
}

typedef struct {
  int32_t begin;
  int32_t end;
} LevelRange;

// The ranked levels that go left. Levels absent from the node go right, so the sides are swapped
// where that puts the heavier on the right, and wherever the left would have too many levels.
MATHS LevelRange orient_partition(Split *split, const CumulativeHist *hist) {
  int32_t position = split->position;
  LevelRange range = {0, position};
  bool may_swap = position > 0 && hist->last - position < hist->max_group;
  if (may_swap && (position >= hist->max_group || split->weight[0] > split->weight[1])) {
    double left = split->weight[0];
    split->weight[0] = split->weight[1];
    split->weight[1] = left;
    if (split->missing != MISSING_UNSEEN) {
      split->missing = split->missing == MISSING_LEFT ? MISSING_RIGHT : MISSING_LEFT;
    }
    range.begin = position;
    range.end = hist->last;
  }
  return range;
}

#endif
