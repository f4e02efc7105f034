// The entries that hash rows, and draw or order them by their hashes.
#include <stdio.h>

#include "../data/row_hash.h"
#include "../data/sample.h"
#include "model.h"
#include "settings.h"

// A hash of the values of a list of `tables`.
static bool fingerprint(Call *call) {
  SEXP tables = field(call->request, "tables");
  int32_t device = 0;
  read_runtime(call, &device);
  TRY(read_cluster(call));
  uint64_t hash = 0;
  for (int32_t i = 0; i < Rf_length(tables); i++) {
    Table table;
    TRY(read_table(&call->job, VECTOR_ELT(tables, i), &table));
    TRY(table_hash(&call->job, &table, &hash));
  }
  char text[17];
  snprintf(text, sizeof text, "%08x%08x", (unsigned)(hash >> 32), (unsigned)hash);
  add_result(call, "hash", Rf_mkString(text));
  return true;
}
DEFINE_ENTRY(fingerprint)

// Which of a rank's `rows` rows, from 0, are among the `size` that are held out for validation.
static bool hold_out(Call *call) {
  Sample sample;
  TRY(read_cluster(call) &&
      sample_rows(&call->job, purpose_key(seed_field(call->request), FOR_VALIDATION),
                  int_field(call->request, "rows"), int_field(call->request, "size"), &sample));
  add_result(call, "rows", new_ints(sample.rows, sample.count));
  return true;
}
DEFINE_ENTRY(hold_out)

// The `draw`-th random order of `rows` rows, from 1.
static bool shuffle(Call *call) {
  int32_t rows = int_field(call->request, "rows");
  int32_t *order = INTEGER(add_result(call, "order", Rf_allocVector(INTSXP, rows)));
  uint64_t key =
      tree_key(seed_field(call->request), FOR_SHUFFLE, -1, int_field(call->request, "draw"));
  for (int32_t i = 0; i < rows; i++) {
    uint64_t other = hash_with(key, (uint64_t)i) % ((uint64_t)i + 1);
    order[i] = i + 1;
    order[i] = order[other];
    order[other] = i + 1;
  }
  return true;
}
DEFINE_ENTRY(shuffle)

// A number from 0 to 1 for each row of a `table`: of its bins if there are `cuts`.
static bool row_keys(Call *call) {
  Job *job = &call->job;
  int32_t device = 0;
  Table table;
  Binning binning;
  read_runtime(call, &device);
  BinSettings settings = read_bins(call->request);
  TRY(read_table(job, field(call->request, "table"), &table));
  if (settings.cut_counts) TRY(binning_create(job, &table, &settings, &binning));
  uint64_t *hashes = NULL, key = purpose_key(seed_field(call->request), FOR_VALIDATION);
  RESERVE(job, hashes, table.rows);
  TRY(hash_rows(job, &table, settings.cut_counts ? &binning : NULL, key, hashes));
  double *keys = REAL(add_result(call, "keys", Rf_allocVector(REALSXP, table.rows)));
  for (int64_t row = 0; row < table.rows; row++)
    keys[row] = (double)(hash_with(key, hashes[row]) >> 12) * 0x1p-52;
  return true;
}
DEFINE_ENTRY(row_keys)
