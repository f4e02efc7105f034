// A set's rows, for the losses and metrics that put them in order.
#ifndef GBT_BOOST_ORDERED_SET_H
#define GBT_BOOST_ORDERED_SET_H

#include "../backend/backend.h"
#include "../data/ordering.h"

// Zero it, and set the fields down to `backend`. The next two must be current at each use.
typedef struct {
  Ordering ordering;
  int32_t set;
  double weight;  // of its rows, on all ranks
  const Backend *backend;
  Engine *engine;
  int32_t round;  // how many the scores have had

  OrderedRows rows;
  // A round's metrics and the next round's gradients share what was found for the same scores.
  int32_t risks_round;
  int32_t ranks_round;
  double event_weight;
  double pair_weight;
  int64_t group_count;
  int64_t largest_group;
  int64_t group_weight;
} OrderedSet;

static inline bool run_ordered(const OrderedSet *set, OrderedPass pass, int64_t items,
                               int64_t *total) {
  return set->backend->ordered_pass(set->engine, set->set, pass, &set->rows, items, total);
}

// Points `pointer` at `count` items in the back end's memory, which are a copy of any `items`.
#define KEEP(set, pointer, items, count)                                                          \
  do {                                                                                            \
    void *kept = NULL;                                                                            \
    TRY((set)->backend->keep((set)->engine, items, (count) * (int64_t)sizeof *(pointer), &kept)); \
    (pointer) = kept;                                                                             \
  } while (0)

#endif
