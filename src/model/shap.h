// Explains a model's raw scores: plans the walks of maths/shap.h, and has a back end take them.
#ifndef GBT_MODEL_SHAP_H
#define GBT_MODEL_SHAP_H

#include "../backend/backend.h"

typedef struct {
  Job *job;
  const Backend *backend;
  int32_t device;
  const EnsembleView *model;
  const Predictor *predictor;
  double scale;  // of the leaves
  bool has_pairs;
} ShapRequest;

// `out` is rows x (variable, perhaps variable, output), and `baseline` has one for each output.
bool explain(const ShapRequest *request, const Table *table, MutableView out, double *baseline);

#endif
