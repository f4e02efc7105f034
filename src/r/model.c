#include "model.h"

#define R_TYPE(type) _Generic((type)0, double : REALSXP, int32_t : INTSXP, uint8_t : RAWSXP)

static SEXP new_vector(SEXPTYPE type, const void *values, int64_t count, size_t size) {
  SEXP vector = Rf_allocVector(type, count);
  if (count == 0) return vector;
  void *target = type == REALSXP  ? (void *)REAL(vector)
                 : type == INTSXP ? (void *)INTEGER(vector)
                                  : (void *)RAW(vector);
  memcpy(target, values, (size_t)count * size);
  return vector;
}

SEXP new_doubles(const double *values, int64_t count) {
  return new_vector(REALSXP, values, count, sizeof *values);
}

SEXP new_ints(const int32_t *values, int64_t count) {
  return new_vector(INTSXP, values, count, sizeof *values);
}

#define ARRAY_NAME(type, name) #name,
#define WRITE_ARRAY(type, name) \
  SET_VECTOR_ELT(list, at++,    \
                 new_vector(R_TYPE(type), arrays->name, arrays->name##_length, sizeof(type)));

SEXP write_ensemble(const Ensemble *arrays) {
  const char *plain[] = {TREE_ARRAYS(ARRAY_NAME) ""}, *all[] = { ENSEMBLE_ARRAYS(ARRAY_NAME) "" };
  bool is_linear = arrays->term_count_length > 0;
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, is_linear ? all : plain));
  R_xlen_t at = 0;
  TREE_ARRAYS(WRITE_ARRAY)
  if (is_linear) {
    TERM_ARRAYS(WRITE_ARRAY)
  }
  UNPROTECT(1);
  return list;
}

SEXP write_points(const Points *arrays) {
  const char *names[] = {POINT_ARRAYS(ARRAY_NAME) ""};
  SEXP list = PROTECT(Rf_mkNamed(VECSXP, names));
  R_xlen_t at = 0;
  POINT_ARRAYS(WRITE_ARRAY)
  UNPROTECT(1);
  return list;
}

static const void *read_vector(Job *job, SEXP list, const char *name, SEXPTYPE type,
                               int64_t *length) {
  SEXP vector = field(list, name);
  if (!model_requires(job, (SEXPTYPE)TYPEOF(vector) == type, name)) return NULL;
  *length = Rf_xlength(vector);
  return *length > 0 ? DATAPTR_RO(vector) : NULL;
}

bool read_ensemble(Job *job, SEXP list, EnsembleView *view) {
#define READ_ARRAY(type, name) \
  view->name = read_vector(job, list, #name, R_TYPE(type), &view->name##_length);
#define NUMBER_ARRAY(type, name) ARRAY_##name,
  enum { TREE_ARRAYS(NUMBER_ARRAY) TREE_ARRAY_COUNT };
  *view = (EnsembleView){0};
  TREE_ARRAYS(READ_ARRAY)
  if (Rf_length(list) > TREE_ARRAY_COUNT) {
    TERM_ARRAYS(READ_ARRAY)
  }
  return job_ok(job);
}

bool read_points(Job *job, SEXP list, PointsView *view) {
  POINT_ARRAYS(READ_ARRAY)
  return job_ok(job);
}
