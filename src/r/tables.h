// The names by which R knows the members of the native lists.
#ifndef GBT_R_TABLES_H
#define GBT_R_TABLES_H

#include "../boost/metrics.h"
#include "guard.h"

bool find_loss(Job *job, const char *name, LossKind *kind);
bool find_metric(Job *job, const char *name, Metric *metric);

// Raises an R error for a vector that native code cannot read.
ElementType element_type(SEXP cells);

#endif
