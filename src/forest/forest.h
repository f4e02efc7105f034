// Random forests: trees that are each grown on their own draw of the rows, and averaged.
#ifndef GBT_FOREST_FOREST_H
#define GBT_FOREST_FOREST_H

#include "../tree/finisher.h"

// What a forest is given beside its settings and its rows.
typedef struct {
  Objective objective;  // its link says whether labels are numbers, 0 and 1, or classes
  BinSettings bins;
  int32_t first_tree;  // this rank grows those from here
  int32_t end_tree;
  int32_t subtree_rows;
} ForestInputs;

// Zero it, and set the first five fields.
typedef struct {
  Job *job;
  const Backend *backend;
  int32_t device;
  Settings settings;
  ForestInputs inputs;

  Ensemble ensemble;
  int32_t trees_grown;

  Training training;
  ForestTraining forest_training;
  Engine *engine;
  Capacity capacity;
  TreeGrower grower;
  TreeFinisher finisher;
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

// Packs the grown trees, with their keys.
bool forest_pack(const Forest *forest, Predictor *predictor);

// A power of two that brings the difference of any two labels of an output under 1.
double forest_label_unit(const Forest *forest);

// A scale for adding up the weights of rows and their draws, times terms of at most `most_term`.
double forest_weight_scale(const Forest *forest, double most_term);

#endif
