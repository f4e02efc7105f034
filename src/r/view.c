#include "view.h"

#include <stdio.h>

#include "../comm/comm.h"
#include "../cpu/cpu.h"
#include "../cuda/gpu.h"
#include "tables.h"

SEXP field(SEXP list, const char *name) {
  if (TYPEOF(list) != VECSXP) return R_NilValue;
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); i++) {
    if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
  }
  return R_NilValue;
}

double double_field(SEXP list, const char *name) { return Rf_asReal(field(list, name)); }

// Inf stands for no limit, and NULL for 0.
int32_t int_field(SEXP list, const char *name) {
  double value = double_field(list, name);
  return isnan(value) ? 0 : (int32_t)larger(-INT32_MAX, smaller(value, INT32_MAX));
}

const char *string_field(SEXP list, const char *name) { return CHAR(Rf_asChar(field(list, name))); }

View matrix_view(SEXP cells, int64_t rows) {
  View view = {NULL, ELEMENT_F64, shape_matrix(rows, Rf_isMatrix(cells) ? Rf_ncols(cells) : 1)};
  if (cells == R_NilValue) return view;
  view.type = element_type(cells);
  view.data = DATAPTR_RO(cells);
  return view;
}

const int32_t *ints_field(SEXP list, const char *name) {
  SEXP vector = field(list, name);
  return vector == R_NilValue ? NULL : INTEGER_RO(vector);
}

const double *doubles_field(SEXP list, const char *name) {
  SEXP vector = field(list, name);
  return vector == R_NilValue ? NULL : REAL_RO(vector);
}

// From the slots of a compressed sparse matrix. A pattern has no values: each entry is 1.
static Column sparse_matrix_column(SEXP slots, int32_t place) {
  static const double one = 1;
  const int32_t *starts = ints_field(slots, "p");
  int64_t begin = starts[place], end = starts[place + 1];
  Column column = {.is_sparse = true, .entry_rows = ints_field(slots, "i") + begin};
  column.cells = matrix_view(field(slots, "x"), end);
  column.cells.shape = shape_range(shape_vector(end), 0, begin, end);
  if (field(slots, "x") == R_NilValue) {
    column.cells.data = &one;
    column.cells.shape.origin = column.cells.shape.stride[0] = 0;
  }
  return column;
}

static bool read_column(Job *job, SEXP cells, int32_t place, int64_t rows, Column *column) {
  bool is_list = TYPEOF(cells) == VECSXP;
  SEXP holder = is_list ? VECTOR_ELT(cells, place) : cells;
  // In R, a class's own length() can hide the real one.
  if (Rf_xlength(holder) < rows * (is_list ? 1 : place + 1)) {
    return job_fail(job, "Column %d has fewer values than the data has rows.", place + 1);
  }
  *column = (Column){.cells = matrix_view(holder, rows)};
  column->cells.shape = shape_pick(column->cells.shape, 1, is_list ? 0 : place);
  return true;
}

static bool invert_selection(Job *job, int64_t source_rows, Table *table) {
  int32_t *inverse = NULL;
  RESERVE(job, inverse, source_rows);
  for (int64_t row = 0; row < source_rows; row++) inverse[row] = NONE;
  for (int32_t row = 0; row < table->rows; row++) inverse[table_source_row(table, row)] = row;
  table->row_of_source = inverse;
  return true;
}

bool read_store_binning(Job *job, SEXP store, Binning *binning) {
  SEXP cuts = field(store, "cuts");
  BinSettings settings = {.levels = ints_field(store, "levels"),
                          .cuts = doubles_field(cuts, "values"),
                          .cut_counts = ints_field(cuts, "counts")};
  Table dense = {.column_count = Rf_length(field(store, "levels"))};
  Column *columns = NULL;
  RESERVE(job, columns, dense.column_count);
  CLEAR(columns, dense.column_count);
  dense.columns = columns;
  return binning_create(job, &dense, &settings, binning);
}

const char *store_path(SEXP store) {
  SEXP path = field(store, "path");
  if (path == R_NilValue) return NULL;
#ifdef _WIN32
  return Rf_translateCharUTF8(Rf_asChar(path));
#else
  return Rf_translateChar(Rf_asChar(path));
#endif
}

static bool read_store(Job *job, SEXP store, Column *columns, Table *table) {
  const char *path = store_path(store);
  const Mapping *mapping = path ? job_map(job, path) : NULL;
  TRY(mapping || !path);
  const uint8_t *bytes = path ? mapping->bytes : RAW(field(store, "cells"));
  char name[sizeof job->message / 2] = "The `gbt_data`";
  if (path) snprintf(name, sizeof name, "The cache file \"%s\"", path);
  table->store = (Store){.page_rows = int_field(store, "page_rows"), .is_mapped = path != NULL};
  Binning binning;
  TRY(read_store_binning(job, store, &binning));
  // One that was made for this call cannot have been altered.
  TRY(int_field(store, "is_fresh") ||
      store_check(job, &binning, table->rows, bytes,
                  path ? mapping->size : Rf_xlength(field(store, "cells")), name));
  store_open(&binning, bytes, columns, table);
  return memcmp(bytes, RAW(field(store, "header")), STORE_HEADER) == 0 ||
         job_fail(job, "%s holds other data. Call `gbt_data()` again.", name);
}

bool read_table(Job *job, SEXP source, Table *table) {
  SEXP places = field(source, "places"), recodes = field(source, "recodes"),
       slots = field(source, "slots");
  int64_t rows = int_field(source, "rows");
  int32_t count = Rf_length(places);
  Column *columns = NULL;
  RESERVE(job, columns, count);
  SEXP store = field(source, "store");
  for (int32_t j = 0; j < count && store == R_NilValue; j++) {
    int32_t place = INTEGER_ELT(places, j) - 1;
    if (slots != R_NilValue) {
      columns[j] = sparse_matrix_column(slots, place);
      continue;
    }
    TRY(read_column(job, field(source, "cells"), place, rows, &columns[j]));
    SEXP recode = recodes == R_NilValue ? R_NilValue : VECTOR_ELT(recodes, j);
    if (recode == R_NilValue) continue;
    columns[j].recode = INTEGER_RO(recode);
    columns[j].recode_length = Rf_length(recode);
  }
  *table = (Table){.columns = columns,
                   .column_count = count,
                   .rows = rows,
                   .selected = ints_field(source, "selected"),
                   .absent_is_missing = int_field(source, "absent_is_missing") != 0};
  if (store != R_NilValue) TRY(read_store(job, store, columns, table));
  // Columns may be replaced by doubles.
  for (int32_t i = 0; i < Rf_length(field(source, "swaps")); i++) {
    SEXP swap = VECTOR_ELT(field(source, "swaps"), i);
    TRY(read_column(job, field(swap, "values"), 0, rows, &columns[int_field(swap, "column") - 1]));
  }
  if (table->selected) table->rows = Rf_xlength(field(source, "selected"));
  if (table->rows == 0) table->store.cells = NULL;
  return !table->selected || slots == R_NilValue || invert_selection(job, rows, table);
}

bool read_dataset(Job *job, SEXP source, Dataset *set) {
  TRY(read_table(job, field(source, "table"), &set->table));
  set->labels = matrix_view(field(source, "labels"), set->table.rows);
  set->has_masks = int_field(source, "has_masks") != 0;
  set->weights = matrix_view(field(source, "weights"), set->table.rows);
  set->offset = matrix_view(field(source, "offset"), set->table.rows);
  set->groups = ints_field(source, "groups");
  return true;
}

// From all the lows and then all the highs, or NULL for no limits.
static Range range_field(SEXP list, const char *name, int32_t index) {
  const double *ends = doubles_field(list, name);
  if (!ends) return (Range){-(double)INFINITY, (double)INFINITY};
  return (Range){ends[index], ends[Rf_length(field(list, name)) / 2 + index]};
}

bool read_objective(Job *job, SEXP source, Objective *objective) {
  const int32_t *widths = ints_field(source, "widths");
  const double *parameters = doubles_field(source, "parameters");
  const double *caps = doubles_field(source, "residual_cap");
  const double *guesses = doubles_field(source, "guesses");
  int32_t count = Rf_length(field(source, "parameters"));
  Output *outputs = NULL;
  RESERVE(job, outputs, count);
  for (int32_t k = 0, target = 0, first = 0; k < count; k++) {
    if (k == first + widths[target]) first += widths[target++];
    CellRule rule = {.parameter = parameters[k],
                     .residual_cap = caps ? caps[k] : (double)INFINITY,
                     .edges = range_field(source, "edges", k),
                     .bounds = range_field(source, "bounds", k)};
    outputs[k] = (Output){target, first, widths[target], rule, guesses ? guesses[k] : 0};
  }
  *objective = (Objective){.link = (Link)int_field(source, "link"),
                           .noise = (Noise)int_field(source, "noise"),
                           .family = (Family)int_field(source, "family"),
                           .output_count = count,
                           .outputs = outputs};
  return find_loss(job, string_field(source, "loss"), &objective->kind);
}

const Backend *read_runtime(Call *call, int32_t *device) {
  SEXP runtime = field(call->request, "runtime");
  call->job.threads = int_field(runtime, "threads");
  bool is_gpu = field(runtime, "gpu") != R_NilValue;
  *device = int_field(runtime, is_gpu ? "gpu" : "instruction_set");
  return is_gpu ? gpu_backend() : &cpu_backend;
}

bool read_cluster(Call *call) {
  if (field(call->request, "cluster") != R_NilValue) call->job.comm = comm_world(&call->job);
  return job_ok(&call->job);
}

bool call_predicate(SEXP list, const char *name, SEXP argument) {
  SEXP function = field(list, name);
  if (function == R_NilValue) return false;
  PROTECT(argument);
  bool agrees = Rf_asLogical(Rf_eval(PROTECT(Rf_lang2(function, argument)), R_BaseEnv)) == TRUE;
  UNPROTECT(2);
  return agrees;
}
