// Made by tools/generate from R/fit-setting-table.R. Do not edit it.
// clang-format off
#ifndef GBT_BASE_SETTINGS_H
#define GBT_BASE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { LEAVES_VECTOR, LEAVES_SCALAR } LeavesChoice;
typedef enum { SAMPLING_UNIFORM, SAMPLING_GRADIENT } SamplingChoice;
typedef enum { MTRY_BY_NODE, MTRY_BY_LEVEL, MTRY_BY_TREE } MtryByChoice;

// One that is unset is NaN, 0 or false. A count of Inf is INT32_MAX.
typedef struct {
  int32_t trees;
  double learn_rate;
  int32_t tree_depth;
  int32_t max_leaves;
  int32_t min_n;
  double min_child_weight;
  double loss_reduction;
  double l2;
  double l1;
  double sample_size;
  int32_t mtry;
  LeavesChoice leaves;
  int32_t stop_iter;
  uint64_t seed;
  bool replace;
  int32_t max_bins;
  int32_t max_onehot;
  int32_t max_cat_group;
  double cat_smooth;
  double level_cost;
  double split_noise;
  double leaf_smooth;
  double max_step;
  int32_t parallel_trees;
  SamplingChoice sampling;
  MtryByChoice mtry_by;
  int32_t sketch;
  int32_t max_cached_nodes;
  bool concat_pages;
  double device_memory;
  bool linear_leaves;
  double slope_smooth;
} Settings;

#define SETTINGS(NUMBER, COUNT, FLAG, SEED, CHOICE) \
  COUNT(trees) \
  NUMBER(learn_rate) \
  COUNT(tree_depth) \
  COUNT(max_leaves) \
  COUNT(min_n) \
  NUMBER(min_child_weight) \
  NUMBER(loss_reduction) \
  NUMBER(l2) \
  NUMBER(l1) \
  NUMBER(sample_size) \
  COUNT(mtry) \
  CHOICE(leaves, "vector", "scalar") \
  COUNT(stop_iter) \
  SEED(seed) \
  FLAG(replace) \
  COUNT(max_bins) \
  COUNT(max_onehot) \
  COUNT(max_cat_group) \
  NUMBER(cat_smooth) \
  NUMBER(level_cost) \
  NUMBER(split_noise) \
  NUMBER(leaf_smooth) \
  NUMBER(max_step) \
  COUNT(parallel_trees) \
  CHOICE(sampling, "uniform", "gradient") \
  CHOICE(mtry_by, "node", "level", "tree") \
  COUNT(sketch) \
  COUNT(max_cached_nodes) \
  FLAG(concat_pages) \
  NUMBER(device_memory) \
  FLAG(linear_leaves) \
  NUMBER(slope_smooth)

#endif
