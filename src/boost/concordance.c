#include "concordance.h"

typedef struct {
  OrderedSet *set;
  TimeEntry *entries;
  const int32_t *by_lower;
  const int32_t *by_upper;
  const int32_t *by_entry;  // null if all rows are at risk together from the start
  double ended_weight;      // in this stratum
} Listing;

static double scaled_weight(const Listing *listing, int32_t row) {
  return row_weight(listing->set->ordering.set, row) * listing->set->rows.lives.unit;
}

static void list_life(Listing *listing, int32_t row, int8_t sign) {
  listing->entries[listing->set->rows.lives.count++] = (TimeEntry){.row = row, .life = sign};
  listing->set->pair_weight += sign * scaled_weight(listing, row) * listing->ended_weight;
}

static void list_end(Listing *listing, int32_t row) {
  int64_t *count = &listing->set->rows.lives.count;
  if (*count == 0 || listing->entries[*count - 1].row != row)
    listing->entries[(*count)++] = (TimeEntry){.row = row};
  listing->entries[*count - 1].is_end = true;
  listing->ended_weight += scaled_weight(listing, row);
}

// Walks up the lower bounds, and before each lists the rows that are known to have ended by then.
static void list_stratum(Listing *listing, int64_t begin, int64_t end) {
  const View *labels = &listing->set->ordering.set->labels;
  const double *lower = matrix_column(labels, 0, TIME_LOWER);
  const double *upper = matrix_column(labels, 0, TIME_UPPER);
  int64_t ended = begin, entered = listing->by_entry ? begin : end;
  listing->ended_weight = 0;
  for (int64_t i = begin; i < end; i++) {
    int32_t row = listing->by_lower[i];
    for (; ended < end; ended++) {
      int32_t other = listing->by_upper[ended];
      if (upper[other] > lower[row] || upper[other] == upper[row]) break;
      while (entered < end &&
             *matrix_column(labels, listing->by_entry[entered], TIME_ENTRY) < upper[other])
        list_life(listing, listing->by_entry[entered++], -1);
      list_end(listing, other);
    }
    list_life(listing, row, 1);
  }
  while (entered < end) list_life(listing, listing->by_entry[entered++], -1);
}

static bool list_lifetimes(OrderedSet *set) {
  Ordering *ordering = &set->ordering;
  const Dataset *data = ordering->set;
  Lifetimes *lives = &set->rows.lives;
  int64_t rows = data->table.rows, kinds = has_risk_columns(data) ? 3 : 2;
  int32_t *lists = NULL;
  TimeEntry *entries = NULL;
  RESERVE(ordering->job, lists, kinds * rows);
  RESERVE(ordering->job, entries, kinds * rows);
  Listing listing = {set, entries, lists, lists + rows, kinds > 2 ? lists + 2 * rows : NULL, 0};
  TRY(!listing.by_entry || order_by_time(ordering, TIME_ENTRY, lists + 2 * rows));
  // At one time, this puts events before the rows that outlast it.
  TRY(order_by_time(ordering, TIME_UPPER, lists + rows) &&
      order_by_time(ordering, TIME_LOWER, lists));
  ordering_release(ordering);
  lives->unit = scale_under(exponent_field(set->weight), 0);
  for (int64_t begin = 0, end = 0; begin < rows; begin = end) {
    end = end_of_stratum(data, lists, begin);
    list_stratum(&listing, begin, end);
  }
  KEEP(set, lives->entries, entries, lives->count);
  job_free(ordering->job, lists);
  job_free(ordering->job, entries);
  KEEP(set, lives->runs, NULL, lives->count);
  KEEP(set, lives->merged, NULL, lives->count);
  return true;
}

bool concordance(OrderedSet *set, double sign, double *value) {
  Lifetimes *lives = &set->rows.lives;
  int64_t rising = 0;
  TRY(lives->entries || list_lifetimes(set));
  TRY(run_ordered(set, ORDERED_score_entries, lives->count, NULL) &&
      run_ordered(set, ORDERED_sort_first_runs, lives->count, &rising));
  for (lives->run_length = FIRST_RUN; lives->run_length < lives->count; lives->run_length *= 2) {
    int64_t pairs = 0;
    TRY(run_ordered(set, ORDERED_merge_entries, divide_up(lives->count, MERGE_ENTRIES), &pairs));
    rising += pairs;
    ScoredEntry *merged = lives->merged;
    lives->merged = lives->runs;
    lives->runs = merged;
  }
  double share = larger(0, smaller(1, (double)rising / PAIR_SCALE / set->pair_weight));
  *value = set->pair_weight <= 0 ? (double)NAN : sign > 0 ? share : 1 - share;
  return true;
}
