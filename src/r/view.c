#include "view.h"

#include "../cpu/cpu.h"
#include "../cuda/gpu.h"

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
  if (TYPEOF(cells) == REALSXP) {
    view.data = REAL_RO(cells);
    if (Rf_inherits(cells, "integer64")) view.type = ELEMENT_I64;
  } else if (cells != R_NilValue) {
    view.data = TYPEOF(cells) == LGLSXP ? LOGICAL_RO(cells) : INTEGER_RO(cells);
    view.type = ELEMENT_I32;
  }
  return view;
}

bool read_table(Job *job, SEXP source, Table *table) {
  SEXP cells = field(source, "cells"), places = field(source, "places");
  SEXP recodes = field(source, "recodes"), selected = field(source, "selected");
  int64_t rows = int_field(source, "rows");
  int32_t count = Rf_length(places);
  Column *columns = NULL;
  RESERVE(job, columns, count);
  for (int32_t j = 0; j < count; j++) {
    int32_t place = INTEGER_ELT(places, j) - 1;
    bool is_list = TYPEOF(cells) == VECSXP;
    SEXP holder = is_list ? VECTOR_ELT(cells, place) : cells;
    // In R, a class's own length() can hide the real one.
    if (Rf_xlength(holder) < rows * (is_list ? 1 : place + 1)) {
      return job_fail(job, "Column %d has fewer values than the data has rows.", place + 1);
    }
    columns[j] = (Column){.cells = matrix_view(holder, rows)};
    columns[j].cells.shape = shape_pick(columns[j].cells.shape, 1, is_list ? 0 : place);
    SEXP recode = recodes == R_NilValue ? R_NilValue : VECTOR_ELT(recodes, j);
    if (recode == R_NilValue) continue;
    columns[j].recode = INTEGER_RO(recode);
    columns[j].recode_length = Rf_length(recode);
  }
  *table = (Table){columns, count, rows, NULL};
  if (selected != R_NilValue) {
    table->rows = Rf_xlength(selected);
    table->selected = INTEGER_RO(selected);
  }
  return true;
}

bool read_dataset(Job *job, SEXP source, Dataset *set) {
  TRY(read_table(job, field(source, "table"), &set->table));
  set->labels = matrix_view(field(source, "labels"), set->table.rows);
  set->weights = matrix_view(field(source, "weights"), set->table.rows);
  return true;
}

const Backend *read_runtime(Call *call, int32_t *device) {
  SEXP runtime = field(call->request, "runtime");
  call->job.threads = int_field(runtime, "threads");
  bool is_gpu = field(runtime, "gpu") != R_NilValue;
  *device = int_field(runtime, is_gpu ? "gpu" : "instruction_set");
  return is_gpu ? gpu_backend() : &cpu_backend;
}
