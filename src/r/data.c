// The entries that make a `gbt_data`.
#include <errno.h>
#include <stdio.h>

#include "../base/fault.h"
#include "../base/system.h"
#include "../data/cuts.h"
#include "../data/interval_weights.h"
#include "../data/store.h"
#include "model.h"
#include "settings.h"

enum { WRITTEN_BYTES = 1 << 25 };

static bool read_request_table(Call *call, Table *table) {
  int32_t device = 0;
  read_runtime(call, &device);
  return read_table(&call->job, field(call->request, "table"), table);
}

// The hashes of `count` rows from `first`, and how many of the smallest make the sample.
static bool sample_keys(Call *call) {
  int64_t first = int_field(call->request, "first"), count = int_field(call->request, "count");
  double *keys = REAL(add_result(call, "keys", Rf_allocVector(REALSXP, count)));
  for (int64_t i = 0; i < count; i++) keys[i] = (double)hash_with(cut_key(), (uint64_t)(first + i));
  add_result(call, "size",
             Rf_ScalarReal((double)cut_sample_size(int_field(call->request, "max_bins"))));
  return true;
}
DEFINE_ENTRY(sample_keys)

static bool table_values(Call *call) {
  Table table;
  TRY(read_request_table(call, &table));
  int32_t only = int_field(call->request, "column");
  if (only > 0) {
    table.columns += only - 1;
    table.column_count = 1;
  }
  double *values = REAL(
      add_result(call, "values", Rf_allocMatrix(REALSXP, (int)table.rows, table.column_count)));
  for (int32_t j = 0; j < table.column_count && table.rows > 0; j++, values += table.rows) {
    table_copy(&table, j, 0, (int32_t)table.rows, values);
  }
  return true;
}
DEFINE_ENTRY(table_values)

// For each of the `columns`, from 1, between its `cuts`.
static bool interval_weights(Call *call) {
  Table table;
  Intervals *columns = NULL;
  SEXP cuts = field(call->request, "cuts");
  SEXP totals = add_result(call, "totals", Rf_allocVector(VECSXP, Rf_length(cuts)));
  RESERVE(&call->job, columns, Rf_length(cuts));
  for (int32_t j = 0; j < Rf_length(cuts); j++) {
    SEXP own = VECTOR_ELT(cuts, j);
    columns[j] =
        (Intervals){ints_field(call->request, "columns")[j] - 1, Rf_length(own), REAL_RO(own),
                    REAL(SET_VECTOR_ELT(totals, j, Rf_allocVector(REALSXP, Rf_length(own) + 2)))};
  }
  return read_request_table(call, &table) &&
         weigh_intervals(&call->job, &table, doubles_field(call->request, "weights"), columns,
                         Rf_length(cuts));
}
DEFINE_ENTRY(interval_weights)

static bool first_values(Call *call) {
  Table table;
  SEXP values = add_result(call, "values", Rf_duplicate(field(call->request, "values")));
  return read_request_table(call, &table) &&
         note_first_values(&call->job, &table,
                           mutable_matrix(REAL(values), Rf_nrows(values), table.column_count));
}
DEFINE_ENTRY(first_values)

// `hashes` are raw bytes, eight for each column.
static bool hash_batch(Call *call) {
  Table table;
  SEXP hashes = add_result(call, "hashes", Rf_duplicate(field(call->request, "hashes")));
  return read_request_table(call, &table) &&
         table_hash_columns(&call->job, &table, int_field(call->request, "first"),
                            (uint64_t *)(void *)RAW(hashes));
}
DEFINE_ENTRY(hash_batch)

static bool learn_cuts(Call *call) {
  Table table, firsts;
  Binning binning;
  BinSettings settings = read_bins(call->request);
  TRY(read_request_table(call, &table));
  if (field(call->request, "first_values") != R_NilValue) {
    TRY(read_table(&call->job, field(call->request, "first_values"), &firsts));
    settings.first_values = &firsts;
  }
  TRY(binning_create(&call->job, &table, &settings, &binning));
  add_result(call, "values", new_doubles(binning.cuts, binning.cut_count));
  add_result(call, "counts", new_ints(binning.cut_counts, binning.count));
  return true;
}
DEFINE_ENTRY(learn_cuts)

static bool refuse_file(Job *job, const char *path) {
  return job_fail(
      job, "The cache file \"%s\" could not be written: %s. Free some space, or set `cache_dir`.",
      path, strerror(errno));
}

static bool write_file(Job *job, const char *path, bool appends, const uint8_t *bytes,
                       int64_t size) {
  FILE *file = open_for_writing(path, appends);
  if (!file) return refuse_file(job, path);
  bool is_written = !fault_strikes() && fwrite(bytes, 1, (size_t)size, file) == (size_t)size;
  return (fclose(file) == 0 && is_written) || refuse_file(job, path);
}

static bool store_shape(Call *call) {
  Binning binning;
  TRY(read_store_binning(&call->job, field(call->request, "store"), &binning));
  add_result(call, "stride", Rf_ScalarReal(binning.page_stride));
  add_result(call, "bytes",
             Rf_ScalarReal((double)store_size(&binning, int_field(call->request, "rows"))));
  return true;
}
DEFINE_ENTRY(store_shape)

// This and the next fill the `store` in place: its raw `cells`, or the file at its `path`.
static bool store_rows(Call *call) {
  Job *job = &call->job;
  SEXP store = field(call->request, "store");
  int64_t first = int_field(call->request, "first");
  const char *path = store_path(store);
  Table table;
  Binning binning;
  TRY(read_request_table(call, &table) && read_store_binning(job, store, &binning));
  int64_t stride = binning.page_stride, at_once = min_i64(WRITTEN_BYTES / stride + 1, table.rows);
  if (!path)
    return store_pack(job, &binning, &table,
                      RAW(field(store, "cells")) + STORE_HEADER + first * stride);
  const uint8_t header[STORE_HEADER] = {0};
  if (first == 0 && !create_private_file(path)) return refuse_file(job, path);
  if (first == 0) TRY(write_file(job, path, true, header, STORE_HEADER));
  uint8_t *cells = NULL;
  RESERVE(job, cells, at_once * stride);
  for (int64_t done = 0; done < table.rows; done += at_once) {
    Table some = table_slice(table, done, at_once);
    TRY(store_pack(job, &binning, &some, cells) &&
        write_file(job, path, true, cells, some.rows * stride));
  }
  return true;
}
DEFINE_ENTRY(store_rows)

static bool seal_store(Call *call) {
  Job *job = &call->job;
  SEXP store = field(call->request, "store");
  int64_t rows = int_field(call->request, "rows");
  const char *path = store_path(store);
  int32_t device = 0;
  Binning binning;
  read_runtime(call, &device);
  TRY(read_store_binning(job, store, &binning));
  uint8_t bytes[2 * STORE_PADDING] = {0};
  int64_t size = store_size(&binning, rows);
  if (!path) {
    uint8_t *cells = RAW(field(store, "cells"));
    TRY(store_header(job, &binning, rows, cells, bytes));
    COPY(cells, bytes, STORE_HEADER);
  } else {
    TRY(write_file(job, path, true, bytes, size - STORE_HEADER - rows * binning.page_stride));
    const Mapping *mapping = job_map(job, path);
    TRY(mapping);
    if (mapping->size != size)
      return job_fail(job, "The cache file \"%s\" was changed while it was written.", path);
    TRY(store_header(job, &binning, rows, mapping->bytes, bytes) &&
        write_file(job, path, false, bytes, STORE_HEADER));
  }
  COPY(RAW(add_result(call, "header", Rf_allocVector(RAWSXP, STORE_HEADER))), bytes, STORE_HEADER);
  return true;
}
DEFINE_ENTRY(seal_store)

static bool trim_memory(Call *call) {
  (void)call;
  system_trim();
  return true;
}
DEFINE_ENTRY(trim_memory)
