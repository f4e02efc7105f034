#include "first_values.h"

#include "../base/parallel.h"
#include "../maths/fixed.h"

// Up to twice `room` values gather before the last are dropped.
static int32_t slot_bits(int64_t values) { return bit_length((uint64_t)values) + 2; }

bool first_values_create(Job *job, int64_t room, FirstValues **firsts) {
  RESERVE(job, *firsts, job->threads);
  for (FirstValues *own = *firsts; own < *firsts + job->threads; own++) {
    *own = (FirstValues){.room = room};
    RESERVE(job, own->values, 4 * room);
    RESERVE(job, own->slots, 1LL << slot_bits(2 * room));
  }
  return true;
}

void first_values_free(Job *job, FirstValues *firsts) {
  for (int32_t thread = 0; thread < job->threads; thread++) {
    job_free(job, firsts[thread].values);
    job_free(job, firsts[thread].slots);
  }
  job_free(job, firsts);
}

// No number has the key 0, which marks a free slot.
static inline bool is_new(const FirstValues *firsts, KeyedRow value) {
  uint64_t *slots = firsts->slots, mask = (1ULL << firsts->slot_bits) - 1;
  uint64_t at = (value.key ^ value.key >> 32) & mask;
  for (; slots[at] != (uint64_t)value.row; at = (at + 1) & mask) {
    if (slots[at] == 0) {
      slots[at] = (uint64_t)value.row;
      return true;
    }
  }
  return false;
}

static void keep_first(FirstValues *firsts) {
  sort_rows(firsts->values, firsts->values + firsts->count, firsts->count);
  firsts->count = min_i64(firsts->count, firsts->room);
}

static void make_room(FirstValues *firsts) {
  keep_first(firsts);
  firsts->highest_hash = firsts->values[firsts->count - 1].key;
  CLEAR(firsts->slots, 1LL << firsts->slot_bits);
  for (int64_t i = 0; i < firsts->count; i++) is_new(firsts, firsts->values[i]);
}

// The exponent only breaks ties, so a column times a power of two has the same first values.
static inline KeyedRow keyed(double number) {
  uint64_t field = EXPONENTS - 1, hash = hash_with(0, bits_of(number + 0.0) & ~(field << 52));
  return (KeyedRow){(hash & ~field) | (uint64_t)exponent_field(number), (int64_t)key_of(number)};
}

static inline void add_value(FirstValues *firsts, double number) {
  KeyedRow value = keyed(number);
  if (value.key > firsts->highest_hash || isnan(number) || !is_new(firsts, value)) return;
  firsts->values[firsts->count++] = value;
  if (firsts->count == 2 * firsts->room) make_room(firsts);
}

void first_values_find(FirstValues *firsts, const Table *table, int32_t column,
                       uint64_t highest_hash) {
  // A copy, as those of other threads share its cache line.
  FirstValues own = *firsts;
  own.count = 0;
  own.highest_hash = highest_hash;
  own.slot_bits = slot_bits(min_i64(2 * own.room, table_column_cells(table, column) + 1));
  CLEAR(own.slots, 1LL << own.slot_bits);
  int64_t entries = 0;
  for (Run run = {0}; table_next_run(table, column, &run); entries += run.count) {
    for (int32_t i = 0; i < run.count; i++) add_value(&own, run.values[i]);
  }
  if (entries < table->rows) add_value(&own, 0);
  keep_first(&own);
  *firsts = own;
}

typedef struct {
  const Table *batch;
  MutableView first_values;
  FirstValues *firsts;  // [thread]
} BatchUpdate;

static void update_column(void *context, int64_t column, int32_t thread) {
  const BatchUpdate *update = context;
  FirstValues *firsts = &update->firsts[thread];
  double *values = mutable_column(&update->first_values, 0, column);
  int64_t room = firsts->room, count = 0, old = 0;
  first_values_find(firsts, update->batch, (int32_t)column,
                    isnan(values[room - 1]) ? UINT64_MAX : keyed(values[room - 1]).key);
  if (firsts->count == 0) return;
  KeyedRow *merged = firsts->values + room;
  for (const KeyedRow *found = firsts->values; count < room; count++) {
    bool has_found = found < firsts->values + firsts->count, has_old = !isnan(values[old]);
    if (!has_found && !has_old) break;
    KeyedRow earlier = keyed(values[old]);
    merged[count] = has_found && (!has_old || found->key < earlier.key) ? *found : earlier;
    found += has_found && found->row == merged[count].row;
    old += has_old && earlier.row == merged[count].row;
  }
  for (int64_t i = 0; i < count; i++) values[i] = number_of((uint64_t)merged[i].row);
}

bool note_first_values(Job *job, const Table *batch, MutableView first_values) {
  BatchUpdate update = {batch, first_values, NULL};
  return first_values_create(job, first_values.shape.extent[0], &update.firsts) &&
         parallel_for_long(job, batch->column_count, table_cells(batch), update_column, &update);
}
