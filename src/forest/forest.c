#include "forest.h"

bool forest_pack(const Forest *forest, Predictor *predictor) {
  int32_t outputs = forest->training.shape.outputs;
  double *zeros = NULL;
  RESERVE(forest->job, zeros, outputs);
  CLEAR(zeros, outputs);
  *predictor = (Predictor){
      .outputs = outputs, .width = outputs, .intercept = zeros, .tree_count = forest->trees_grown};
  EnsembleView model = ensemble_view(&forest->ensemble);
  TRY(predictor_pack(forest->job, &model, forest->inputs.bins.levels,
                     forest->training.binning.count, predictor));
  for (int32_t t = 0; t < forest->trees_grown; t++)
    predictor->trees[t].row_key = forest->row_keys[t];
  return true;
}

double forest_label_unit(const Forest *forest) {
  double widest = 0;
  for (int32_t k = 0; k < forest->training.shape.outputs; k++) {
    widest = larger(widest, forest->ranges[k].highest / 2 - forest->ranges[k].lowest / 2);
  }
  return widest > 0 ? scale_under(exponent_field(widest), -1) : 1;
}

double forest_weight_scale(const Forest *forest, double most_term) {
  TreeShape shape = forest->training.shape;
  double scale = DBL_MAX;
  for (int32_t c = shape.outputs; c < shape.channels; c++) {
    scale = smaller(scale, forest->channels[c].fine_scale);
  }
  return scale * scale_under(exponent_field(most_term), 0);
}
