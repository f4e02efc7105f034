#include "tables.h"

#define LOSS_NAME(name, start, spread) #name,
static const char *const loss_names[] = {LOSSES(LOSS_NAME) NULL};

// The types of R vector that are read in place: `cell_types` in R/input-columns.R.
static const struct {
  SEXPTYPE vector;
  ElementType element;
} cell_types[] = {{REALSXP, ELEMENT_F64}, {INTSXP, ELEMENT_I32}, {LGLSXP, ELEMENT_I32}};

enum { CELL_TYPES = sizeof cell_types / sizeof *cell_types };

// NONE if it has failed.
static int32_t find_name(Job *job, const char *what, const char *const *names, const char *name) {
  for (int32_t i = 0; names[i]; i++) {
    if (strcmp(names[i], name) == 0) return i;
  }
  job_fail(job, "There is no %s named \"%s\".", what, name);
  return NONE;
}

bool find_loss(Job *job, const char *name, LossKind *kind) {
  *kind = (LossKind)find_name(job, "loss", loss_names, name);
  return job_ok(job);
}

bool find_metric(Job *job, const char *name, Metric *metric) {
  *metric = (Metric)find_name(job, "metric", metric_names, name);
  return job_ok(job);
}

ElementType element_type(SEXP cells) {
  SEXPTYPE type = (SEXPTYPE)TYPEOF(cells);
  if (type == REALSXP && Rf_inherits(cells, "integer64")) return ELEMENT_I64;
  for (int32_t i = 0; i < CELL_TYPES; i++) {
    if (cell_types[i].vector == type) return cell_types[i].element;
  }
  Rf_error("A vector of type %s cannot be read as numbers.", Rf_type2char(type));
}

static int32_t add_names(Call *call, const char *list, const char *const *names) {
  int32_t count = 0;
  while (names[count]) count++;
  SEXP strings = add_result(call, list, Rf_allocVector(STRSXP, count));
  for (int32_t i = 0; i < count; i++) SET_STRING_ELT(strings, i, Rf_mkChar(names[i]));
  return count;
}

// For check_native_tables(), which compares each list with R's as the package loads.
static bool tables(Call *call) {
#define NAME(member, name) name,
  add_names(call, "losses", loss_names);
  add_names(call, "other_losses", (const char *const[]){OTHER_LOSSES(LOSS_NAME) NULL});
  add_names(call, "links", (const char *const[]){LINKS(NAME) NULL});
  add_names(call, "noises", (const char *const[]){NOISES(NAME) NULL});
  add_names(call, "families", (const char *const[]){FAMILIES(NAME) NULL});
  int32_t metrics = add_names(call, "metrics", metric_names);
  int *directions = LOGICAL(add_result(call, "higher_is_better", Rf_allocVector(LGLSXP, metrics)));
  for (int32_t i = 0; i < metrics; i++) directions[i] = higher_is_better[i];
  int *are_sums = LOGICAL(add_result(call, "is_summed", Rf_allocVector(LGLSXP, metrics)));
  for (int32_t i = 0; i < metrics; i++)
    are_sums[i] = metric_measure(&(Objective){.kind = LOSS_squared}, (Metric)i, &(Measure){0});
  const char *types[CELL_TYPES + 1] = {NULL};
  for (int32_t i = 0; i < CELL_TYPES; i++) types[i] = Rf_type2char(cell_types[i].vector);
  add_names(call, "cell_types", types);
  return true;
}
DEFINE_ENTRY(tables)
