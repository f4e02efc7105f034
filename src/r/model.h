// Trees as R vectors, and back.
#ifndef GBT_R_MODEL_H
#define GBT_R_MODEL_H

#include "view.h"

SEXP new_doubles(const double *values, int64_t count);
SEXP new_ints(const int32_t *values, int64_t count);

// An unprotected named list, with a vector for each of the ensemble's arrays.
SEXP write_ensemble(const Ensemble *ensemble);

// Fails if a vector is absent or of another type.
bool read_ensemble(Job *job, SEXP list, EnsembleView *view);

#endif
