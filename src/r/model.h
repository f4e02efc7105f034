// Trees as R vectors, and back.
#ifndef GBT_R_MODEL_H
#define GBT_R_MODEL_H

#include "../model/points.h"
#include "view.h"

SEXP new_doubles(const double *values, int64_t count);
SEXP new_ints(const int32_t *values, int64_t count);

// Unprotected named lists, with a vector for each array.
SEXP write_ensemble(const Ensemble *arrays);
SEXP write_points(const Points *arrays);

// These fail if a vector is absent or of another type.
bool read_ensemble(Job *job, SEXP list, EnsembleView *view);
bool read_points(Job *job, SEXP list, PointsView *view);

#endif
