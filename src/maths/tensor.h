// Views of arrays that someone else owns, on the host or the device.
#ifndef GBT_MATHS_TENSOR_H
#define GBT_MATHS_TENSOR_H

#include "exhaustive.h"
#include "portable.h"

enum { MAX_RANK = 5 };

typedef enum { ELEMENT_F64, ELEMENT_I64, ELEMENT_I32 } ElementType;

// C order runs fastest along the last axis; F order, which is R's, along the first.
typedef enum { ORDER_C, ORDER_F } Order;

// Origin and strides count elements.
typedef struct {
  int32_t rank;
  int64_t origin;
  int64_t extent[MAX_RANK];
  int64_t stride[MAX_RANK];
} Shape;

typedef struct {
  const void *data;
  ElementType type;
  Shape shape;
} View;

typedef struct {
  void *data;
  ElementType type;
  Shape shape;
} MutableView;

MATHS int64_t element_size(ElementType type) {
  switch (type) {
    case ELEMENT_F64:
    case ELEMENT_I64:
      return 8;
    case ELEMENT_I32:
      return 4;
  }
  __builtin_unreachable();
}

MATHS int32_t nth_fastest_axis(int32_t rank, Order order, int32_t n) {
  return order == ORDER_F ? n : rank - 1 - n;
}

MATHS Shape shape_dense(int32_t rank, const int64_t *extent, Order order) {
  Shape shape = {rank, 0, {0}, {0}};
  int64_t stride = 1;
  for (int32_t n = 0; n < rank; n++) {
    int32_t axis = nth_fastest_axis(rank, order, n);
    shape.extent[axis] = extent[axis];
    shape.stride[axis] = stride;
    stride *= extent[axis];
  }
  return shape;
}

MATHS Shape shape_vector(int64_t length) { return shape_dense(1, &length, ORDER_F); }

MATHS Shape shape_matrix(int64_t rows, int64_t columns) {
  int64_t extent[2] = {rows, columns};
  return shape_dense(2, extent, ORDER_F);
}

MATHS int64_t shape_size(const Shape *shape) {
  int64_t size = 1;
  for (int32_t axis = 0; axis < shape->rank; axis++) size *= shape->extent[axis];
  return size;
}

MATHS int64_t shape_offset(const Shape *shape, const int64_t *index) {
  int64_t offset = shape->origin;
  for (int32_t axis = 0; axis < shape->rank; axis++) offset += index[axis] * shape->stride[axis];
  return offset;
}

// The index of the element that is number `flat` when the shape is walked in `order`.
MATHS void shape_unravel(const Shape *shape, int64_t flat, Order order, int64_t *index) {
  for (int32_t n = 0; n < shape->rank; n++) {
    int32_t axis = nth_fastest_axis(shape->rank, order, n);
    index[axis] = flat % shape->extent[axis];
    flat /= shape->extent[axis];
  }
}

// Keeps [begin, end) of one axis.
MATHS Shape shape_range(Shape shape, int32_t axis, int64_t begin, int64_t end) {
  shape.origin += begin * shape.stride[axis];
  shape.extent[axis] = end - begin;
  return shape;
}

// Fixes one axis at `at` and drops it.
MATHS Shape shape_pick(Shape shape, int32_t axis, int64_t at) {
  shape.origin += at * shape.stride[axis];
  shape.rank--;
  for (int32_t i = axis; i < shape.rank; i++) {
    shape.extent[i] = shape.extent[i + 1];
    shape.stride[i] = shape.stride[i + 1];
  }
  return shape;
}

MATHS View view_of(MutableView source) {
  View view = {source.data, source.type, source.shape};
  return view;
}

MATHS MutableView mutable_matrix(double *data, int64_t rows, int64_t columns) {
  MutableView view = {data, ELEMENT_F64, shape_matrix(rows, columns)};
  return view;
}

// The lowest integer of each type is R's NA, and reads as NaN.
MATHS double view_read(const View *view, int64_t offset) {
  switch (view->type) {
    case ELEMENT_F64:
      return ((const double *)view->data)[offset];
    case ELEMENT_I64: {
      int64_t value = ((const int64_t *)view->data)[offset];
      return value == INT64_MIN ? (double)NAN : (double)value;
    }
    case ELEMENT_I32: {
      int32_t value = ((const int32_t *)view->data)[offset];
      return value == INT32_MIN ? (double)NAN : (double)value;
    }
  }
  __builtin_unreachable();
}

MATHS double view_read_flat(const View *view, int64_t flat, Order order) {
  int64_t index[MAX_RANK];
  shape_unravel(&view->shape, flat, order, index);
  return view_read(view, shape_offset(&view->shape, index));
}

// A column of an F-order matrix of doubles, from `row` down.
MATHS const double *matrix_column(const View *matrix, int64_t row, int64_t column) {
  return (const double *)matrix->data + matrix->shape.origin + row +
         column * matrix->shape.stride[1];
}

MATHS double *mutable_column(const MutableView *matrix, int64_t row, int64_t column) {
  return (double *)matrix->data + matrix->shape.origin + row + column * matrix->shape.stride[1];
}

#endif
