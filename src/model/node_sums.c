#include "node_sums.h"

// Where leaves are means, a split gains H(left) H(right) / H times the squared distance of its
// children's means.
static double merge_means(const double *covers, const double *left, int64_t width, double *mean) {
  double share = covers[1] / (covers[0] + covers[1]), distance = 0;
  for (int64_t k = 0; k < width; k++) {
    double step = left[width + k] - left[k];
    mean[k] = left[k] + share * step;
    distance += step * step;
  }
  return covers[0] * share * distance;
}

bool sum_up_nodes(Job *job, const EnsembleView *model, const Predictor *predictor, double *cover,
                  double *gain) {
  int64_t width = predictor->width;
  bool has_gains = model->gain_length > 0;
  TRY(model_requires(job, model->cover_length * width == model->value_length, "cover"));
  TRY(model_requires(job, !has_gains || model->gain_length == model->threshold_length, "gain"));
  double *means = NULL;
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    const PackedTree *tree = &predictor->trees[t];
    int64_t size = model->tree_size[t], split = tree->first_leaf - t + size / 2;
    RESERVE(job, means, size * width);
    for (int64_t i = size - 1; i >= 0; i--) {
      int64_t node = tree->root + i, left = predictor->nodes[node].left;
      if (left < node) {
        cover[node] = model->cover[leaf_number(&predictor->nodes[node])];
        gain[node] = 0;
        COPY(means + i * width, leaf_values(predictor, (int32_t)node), width);
        continue;
      }
      cover[node] = cover[left] + cover[left + 1];
      gain[node] = has_gains ? model->gain[--split]
                             : merge_means(cover + left, means + (left - tree->root) * width, width,
                                           means + i * width);
    }
    TRY(job_poll(job));
  }
  return true;
}
