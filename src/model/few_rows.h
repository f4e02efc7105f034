// Scores or leaves for so few rows that packing the model would take most of the time.
#ifndef GBT_MODEL_FEW_ROWS_H
#define GBT_MODEL_FEW_ROWS_H

#include "../data/table.h"
#include "predictor.h"

enum { FEW_ROWS = 4 };

// Walks the saved arrays, as the predictor's first four fields describe them. False if it meets an
// index out of range, which packing will name. An `out` of integers gets each tree's leaf.
bool score_few_rows(const EnsembleView *model, const Predictor *predictor, const Dataset *rows,
                    MutableView out);

#endif
