// How often a forest's tree draws each row. Rows are drawn independently, so that no count depends
// on the other rows: with replacement it is Poisson, and without it 0 or 1.
#ifndef GBT_MATHS_BAG_H
#define GBT_MATHS_BAG_H

#include "elementary.h"
#include "rng.h"

// More draws than this have a chance of 2e-14.
enum { DRAW_BITS = 4, MOST_DRAWS = (1 << DRAW_BITS) - 1 };

typedef struct {
  uint64_t rate[MOST_DRAWS];  // [d] of more than d draws, in units of 1 / EVERY_ROW
} Bag;

MATHS Bag bag_of(double share, bool replaces) {
  Bag bag = {{0}};
  double exactly = exact_exp(-share), more = replaces ? 1 - exactly : share;
  for (int32_t d = 0; d < (replaces ? MOST_DRAWS : 1); d++) {
    bag.rate[d] = (uint64_t)(int64_t)(larger(more, 0) * (double)EVERY_ROW);
    exactly *= share / (d + 1);
    more -= exactly;
  }
  return bag;
}

MATHS bool bag_replaces(const Bag *bag) { return bag->rate[1] > 0; }

MATHS bool is_in_bag(const Bag *bag, uint64_t key, int64_t row) {
  return row_is_sampled(key, row, bag->rate[0]);
}

MATHS int32_t row_draws(const Bag *bag, uint64_t key, int64_t row) {
  enum { USUAL_DRAWS = 5 };
  uint64_t chance = hash_with(key, (uint64_t)row) >> 11;
  int32_t draws = 0;
  for (int32_t d = 0; d < USUAL_DRAWS; d++) draws += chance < bag->rate[d];
  if (draws < USUAL_DRAWS) return draws;
  for (int32_t d = USUAL_DRAWS; d < MOST_DRAWS; d++) draws += chance < bag->rate[d];
  return draws;
}

#endif
