// Reads R's objects in place. R has checked what users give; a saved model is checked again here.
#ifndef GBT_R_VIEW_H
#define GBT_R_VIEW_H

#include "guard.h"

// R_NilValue if the list has no such element.
SEXP field(SEXP list, const char *name);
int32_t int_field(SEXP list, const char *name);
double double_field(SEXP list, const char *name);
const char *string_field(SEXP list, const char *name);
// Null if the list has no such element.
const int32_t *ints_field(SEXP list, const char *name);
const double *doubles_field(SEXP list, const char *name);

// A vector or matrix as a matrix of `rows` rows; a view of nothing for NULL.
View matrix_view(SEXP cells, int64_t rows);

// From what native_table(), native_dataset() and native_objective() make in R.
bool read_table(Job *job, SEXP source, Table *table);
bool read_dataset(Job *job, SEXP source, Dataset *set);
bool read_objective(Job *job, SEXP source, Objective *objective);

// The layout of a store's rows, from its `cuts` and `levels`.
bool read_store_binning(Job *job, SEXP store, Binning *binning);
// Null for a store in memory.
const char *store_path(SEXP store);

// Applies the request's `runtime`: sets the job's threads, and picks a back end and its device.
const Backend *read_runtime(Call *call, int32_t *device);

// Makes the job span the ranks, if the request has a `cluster`.
bool read_cluster(Call *call);

// Calls an R function of the list, if it is there, and says whether it gave TRUE.
bool call_predicate(SEXP list, const char *name, SEXP argument);

#endif
