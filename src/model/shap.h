// Explains a model's raw scores: plans the walks of maths/shap.h, and has a back end run them.
#ifndef GBT_MODEL_SHAP_H
#define GBT_MODEL_SHAP_H

#include "../maths/shap.h"
#include "predictor.h"

// A back end's function that adds the plan's walks to `out`, which is rows x (cell, output).
typedef bool (*Explain)(Job *job, int32_t device, const Predictor *predictor, const ShapPlan *plan,
                        const Table *table, MutableView out);

typedef struct {
  Job *job;
  Explain explain;
  int32_t device;
  const EnsembleView *model;
  const Predictor *predictor;
  double scale;  // of the leaves
  bool has_pairs;
} ShapRequest;

// `out` is rows x (variable, perhaps variable, output), and `baseline` has one for each output.
bool explain(const ShapRequest *request, const Table *table, MutableView out, double *baseline);

#endif
