// What each node of a growing tree inherits: bounds on its weights, and the features it may split.
#ifndef GBT_TREE_CONSTRAINTS_H
#define GBT_TREE_CONSTRAINTS_H

#include "../backend/backend.h"

typedef struct {
  int32_t outputs;  // 0 without monotone constraints
  // Groups of features that may share a path; null if any may. Other features stand alone.
  const uint32_t *groups;  // [group][feature_words]
  int32_t group_count;
  int32_t features;

  Bounds *bounds;         // [node][output]
  double *middles;        // [node][output]
  int32_t *last_feature;  // [node] that its parent split, or NONE
  uint32_t *open_groups;  // [node][group words] those that hold its whole path
  Bounds *step_bounds;
  uint32_t *step_allowed;
} Constraints;

bool constraints_reserve(Job *job, Constraints *constraints, int64_t nodes);
bool constraints_start(Job *job, Constraints *constraints, int32_t roots);

// Keeps what a step found for a node's split of a constrained feature, until it is carried out.
void constraints_keep_middles(Constraints *constraints, int32_t node, const Step *step,
                              int64_t searched_node);

// Gives the children of a split their constraints.
void constraints_divide(Constraints *constraints, int32_t node, int32_t left, int32_t feature,
                        int32_t direction);

// Fills the step's `bounds` and `allowed`.
bool constraints_describe(Job *job, Constraints *constraints, Step *step);

#endif
