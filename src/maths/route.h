// Which way a row goes at a split: by its bin in training, by its value in prediction.
#ifndef GBT_MATHS_ROUTE_H
#define GBT_MATHS_ROUTE_H

#include "portable.h"

MATHS bool set_has(const uint32_t *set, uint32_t member) {
  return set[member / 32] >> member % 32 & 1;
}

MATHS void set_add(uint32_t *set, uint32_t member) { set[member / 32] |= 1U << member % 32; }

// Bins 1 to `position` go left. The missing bin is 0, and wraps around if it is to go right.
MATHS bool bin_goes_left(uint32_t bin, uint32_t position, bool missing_left) {
  return bin - !missing_left < position + missing_left;
}

enum { INPUT_MASK = (1 << 30) - 1 };

// A node packed for prediction. A leaf leads to itself, so that rows can walk in lockstep.
typedef struct {
  union {
    double threshold;
    struct {
      uint32_t start;  // in words
      uint32_t size;   // in levels
    } set;
  } test;
  int32_t left;  // the right child is next to it
  uint32_t input : 30;
  uint32_t is_factor : 1;
  uint32_t missing_left : 1;
} PackedNode;

// Nothing is below a NaN, so every row goes right, to this same node. The NaN's payload is the
// leaf's number.
MATHS PackedNode packed_leaf(int32_t node, int32_t leaf) {
  PackedNode packed = {{double_of(0x7FF8ULL << 48 | (uint32_t)leaf)}, node - 1, 0, 0, 0};
  return packed;
}

MATHS int64_t leaf_number(const PackedNode *leaf) {
  return (int64_t)(bits_of(leaf->test.threshold) & UINT32_MAX);
}

MATHS int32_t next_node(const PackedNode *node, const uint32_t *level_sets, double value) {
  bool left;
  if (node->is_factor) {
    left = value >= 0 && value < node->test.set.size &&
           set_has(level_sets + node->test.set.start, (uint32_t)value);
  } else {
    left = value < node->test.threshold;
  }
  return node->left + !(left | ((isnan(value) != 0) & (node->missing_left != 0)));
}

#endif
