// Random forests: trees that are each grown on their own draw of the rows, and averaged.
#ifndef GBT_FOREST_FOREST_H
#define GBT_FOREST_FOREST_H

#include "../tree/finisher.h"

typedef struct {
  Objective objective;  // its link says whether labels are numbers, 0 and 1, or classes
  BinSettings bins;
  int32_t trees;
  int32_t first_tree;  // this rank grows those from here
  int32_t end_tree;
  int32_t max_depth;
  int32_t min_n;
  int32_t mtry;
  double sample_size;
  bool replaces;
  int32_t max_cat_group;
  int32_t max_cached_nodes;
  int32_t subtree_rows;
  uint64_t seed;
} ForestSettings;

// Zero it, and set the first four fields and `training.paging`.
typedef struct {
  Job *job;
  const Backend *backend;
  int32_t device;
  ForestSettings settings;

  Ensemble ensemble;
  int32_t grown;  // how many

  Training training;
  Forestry forestry;
  Engine *engine;
  Capacity capacity;
  Grower grower;
  Harvester harvester;
  double *cat_smooth;     // [feature] as used, in rows of average weight
  LabelRange *ranges;     // [output]
  Channel *channels;      // [tree of a batch][channel]
  int32_t *tree_outputs;  // [tree of a batch]
  uint64_t *row_keys;     // [tree]
  uint64_t *column_keys;
} Forest;

// What an output averages: the label, or whether it is the output's class. NaN if it is masked.
static inline double output_label(const Dataset *set, const Objective *objective, int64_t row,
                                  int32_t k) {
  const Output *output = &objective->outputs[k];
  double label = *matrix_column(&set->labels, row, output->target);
  return objective->link != LINK_SOFTMAX || isnan(label) ? label : label == k - output->first;
}

// Must be followed by forest_close, even if it fails. That frees the device, and leaves the rest.
bool forest_open(Forest *forest, const Dataset *set);
void forest_close(Forest *forest);

// Grows as many trees as the back end takes at once.
bool forest_grow(Forest *forest);

// Every rank has all the rows, and has grown its own trees. This gives it the others, and ends the
// job's part in its cluster.
bool forest_join(Forest *forest);

// Packs the grown trees, with their keys.
bool forest_pack(const Forest *forest, Predictor *predictor);

// A power of two that brings the difference of any two labels of an output under 1.
double forest_label_unit(const Forest *forest);

// A scale for adding up the weights of rows and their draws, times terms of at most `most_term`.
double forest_weight_scale(const Forest *forest, double most_term);

#endif
