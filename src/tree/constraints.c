#include "constraints.h"

static int64_t group_words(const Constraints *constraints) {
  return feature_words(constraints->group_count);
}

static const uint32_t *group_members(const Constraints *constraints, int64_t group) {
  return constraints->groups + group * feature_words(constraints->features);
}

bool constraints_reserve(Job *job, Constraints *constraints, int64_t nodes) {
  RESERVE(job, constraints->bounds, nodes * constraints->outputs);
  RESERVE(job, constraints->middles, nodes * constraints->outputs);
  RESERVE(job, constraints->last_feature, nodes);
  RESERVE(job, constraints->open_groups, nodes * group_words(constraints));
  return true;
}

bool constraints_start(Job *job, Constraints *constraints, int32_t roots) {
  TRY(constraints_reserve(job, constraints, roots));
  for (int64_t i = 0; i < (int64_t)roots * constraints->outputs; i++)
    constraints->bounds[i] = no_bounds();
  for (int64_t i = 0; i < roots * group_words(constraints); i++) constraints->open_groups[i] = ~0U;
  for (int32_t root = 0; root < roots; root++) constraints->last_feature[root] = NONE;
  return true;
}

void constraints_keep_middles(Constraints *constraints, int32_t node, const Step *step,
                              int64_t searched_node) {
  int64_t outputs = constraints->outputs;
  for (int64_t k = 0; k < outputs; k++) {
    constraints->middles[node * outputs + k] = step->middles[searched_node * outputs + k];
  }
}

void constraints_divide(Constraints *constraints, int32_t node, int32_t left, int32_t feature,
                        int32_t direction) {
  int64_t outputs = constraints->outputs, words = group_words(constraints);
  for (int32_t side = 0; side < 2; side++) {
    int64_t child = (int64_t)left + side;
    for (int64_t k = 0; k < outputs; k++) {
      double middle = direction == 0 ? 0 : constraints->middles[node * outputs + k];
      constraints->bounds[child * outputs + k] =
          child_bounds(constraints->bounds[node * outputs + k], middle, direction, side);
    }
    constraints->last_feature[child] = feature;
    uint32_t *open = constraints->open_groups + child * words;
    CLEAR(open, words);
    for (uint32_t group = 0; group < (uint32_t)constraints->group_count; group++) {
      if (set_has(constraints->open_groups + node * words, group) &&
          set_has(group_members(constraints, group), (uint32_t)feature)) {
        set_add(open, group);
      }
    }
  }
}

static void list_allowed(const Constraints *constraints, int32_t node, uint32_t *allowed) {
  int32_t words = feature_words(constraints->features), last = constraints->last_feature[node];
  for (int32_t i = 0; i < words; i++) allowed[i] = last == NONE ? ~0U : 0;
  if (last == NONE) return;
  set_add(allowed, (uint32_t)last);
  for (int32_t group = 0; group < constraints->group_count; group++) {
    if (!set_has(constraints->open_groups + node * group_words(constraints), (uint32_t)group))
      continue;
    for (int32_t i = 0; i < words; i++) allowed[i] |= group_members(constraints, group)[i];
  }
}

bool constraints_describe(Job *job, Constraints *constraints, Step *step) {
  int64_t searched_count = 2 * (int64_t)step->build_count, outputs = constraints->outputs;
  int64_t words = constraints->groups ? feature_words(constraints->features) : 0;
  if (outputs + words == 0) return true;
  RESERVE(job, constraints->step_bounds, searched_count * outputs);
  RESERVE(job, constraints->step_allowed, searched_count * words);
  for (int64_t searched_node = 0; searched_node < searched_count; searched_node++) {
    // An absent sibling is never searched, so any node's constraints will do.
    int32_t node =
        (int32_t)max_i64(0, step->builds[searched_node / 2].nodes[searched_node % 2].node);
    COPY(constraints->step_bounds + searched_node * outputs, constraints->bounds + node * outputs,
         outputs);
    if (words > 0)
      list_allowed(constraints, node, constraints->step_allowed + searched_node * words);
  }
  if (outputs > 0) step->bounds = constraints->step_bounds;
  if (words > 0) step->allowed = constraints->step_allowed;
  return true;
}
