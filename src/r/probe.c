// Entries through which the tests reach single units.
#include "../base/fault.h"
#include "../boost/gradients.h"
#include "../cuda/gpu.h"
#include "../maths/elementary.h"
#include "model.h"
#include "settings.h"

static double *add_doubles(Call *call, const char *name, int64_t count) {
  return REAL(add_result(call, name, Rf_allocVector(REALSXP, count)));
}

static bool probe_memory(Call *call) {
  double held = 0, peak = 0;
  job_memory_use(&held, &peak);
  *add_doubles(call, "host", 1) = held;
  *add_doubles(call, "host_peak", 1) = peak;
  gpu_memory_use(&held, &peak);
  *add_doubles(call, "gpu", 1) = held;
  *add_doubles(call, "gpu_peak", 1) = peak;
  return true;
}
DEFINE_ENTRY(probe_memory)

static bool probe_fault(Call *call) {
  add_result(call, "was_waiting", Rf_ScalarLogical(fault_arm(int_field(call->request, "nth"))));
  return true;
}
DEFINE_ENTRY(probe_fault)

static bool probe_traffic(Call *call) {
  *add_doubles(call, "passes", 1) = store_traffic()->passes;
  *add_doubles(call, "streamed_bytes", 1) = store_traffic()->streamed_bytes;
  *add_doubles(call, "sent_bytes", 1) = *cluster_sent_bytes();
  *cluster_sent_bytes() = 0;
  *store_traffic() = (Traffic){0, 0};
  return true;
}
DEFINE_ENTRY(probe_traffic)

static Order order_field(SEXP list, const char *name) {
  return *string_field(list, name) == 'C' ? ORDER_C : ORDER_F;
}

// Each of `slices` is c(axis, at) or c(axis, begin, end), from 0.
static bool probe_view(Call *call) {
  SEXP cells = field(call->request, "cells"), extents = field(call->request, "extents");
  SEXP slices = field(call->request, "slices");
  int64_t extent[MAX_RANK] = {0};
  for (int32_t axis = 0; axis < Rf_length(extents); axis++)
    extent[axis] = INTEGER_ELT(extents, axis);
  View view = matrix_view(cells, 0);
  view.shape = shape_dense(Rf_length(extents), extent, order_field(call->request, "stored"));
  for (int32_t i = 0; i < Rf_length(slices); i++) {
    const int32_t *slice = INTEGER_RO(VECTOR_ELT(slices, i));
    view.shape = Rf_length(VECTOR_ELT(slices, i)) == 2
                     ? shape_pick(view.shape, slice[0], slice[1])
                     : shape_range(view.shape, slice[0], slice[1], slice[2]);
  }
  double *sliced = add_doubles(call, "extents", view.shape.rank);
  for (int32_t axis = 0; axis < view.shape.rank; axis++)
    sliced[axis] = (double)view.shape.extent[axis];
  int32_t device = 0;
  const Backend *backend = read_runtime(call, &device);
  return backend->read_view(&call->job, device, view, Rf_xlength(cells),
                            order_field(call->request, "walked"),
                            add_doubles(call, "values", shape_size(&view.shape)));
}
DEFINE_ENTRY(probe_view)

// The address of each column's first cell.
static bool probe_table(Call *call) {
  Table table;
  TRY(read_table(&call->job, call->request, &table));
  double *addresses = add_doubles(call, "addresses", table.column_count);
  for (int32_t j = 0; j < table.column_count; j++) {
    const View *cells = &table.columns[j].cells;
    addresses[j] =
        (double)(uintptr_t)cells->data + (double)(cells->shape.origin * element_size(cells->type));
  }
  return true;
}
DEFINE_ENTRY(probe_table)

static bool probe_bins(Call *call) {
  TRY(open_booster(call));
  const Binning *binning = &call->booster.training.binning;
  SEXP cuts = add_result(call, "cuts", Rf_allocVector(VECSXP, binning->count));
  double *bins = add_doubles(call, "bins", binning->count);
  double *widths = add_doubles(call, "widths", binning->count);
  for (int32_t j = 0; j < binning->count; j++) {
    const Feature *feature = &binning->features[j];
    int32_t count = feature->kind == FEATURE_NUMERIC ? feature->bins - 2 : 0;
    SET_VECTOR_ELT(cuts, j, new_doubles(binning->cuts + feature->cut_start, count));
    bins[j] = feature->bins;
    widths[j] = feature->width;
  }
  return true;
}
DEFINE_ENTRY(probe_bins)

// The first round's planes before its trees and after each of them, which are grown one by one.
static bool probe_round(Call *call) {
  Booster *booster = &call->booster;
  TRY(open_booster(call) && prepare_gradients(booster, FOR_TREES));
  const Training *training = &booster->training;
  int rows = (int)training->sets[TRAINING_SET].table.rows;
  SEXP list = add_result(call, "planes", Rf_allocVector(VECSXP, training->trees_per_round + 1));
  for (int32_t grown = 0;; grown++) {
    SEXP planes = SET_VECTOR_ELT(list, grown, Rf_allocMatrix(REALSXP, rows, training->planes));
    TRY(booster->backend->read_gradients(booster->engine, REAL(planes)));
    if (grown == training->trees_per_round) return true;
    booster_describe_batch(booster, grown);
    booster->batch.trees = 1;
    TRY(booster_grow_batch(booster));
  }
}
DEFINE_ENTRY(probe_round)

// Where a key sends each of `size` numbers, and where its inverse sends those.
static bool probe_shuffle(Call *call) {
  int32_t size = int_field(call->request, "size");
  Shuffle shuffle = shuffle_of(size);
  uint64_t key = purpose_key(seed_field(call->request), FOR_COLUMNS);
  double *there = add_doubles(call, "there", size), *back = add_doubles(call, "back", size);
  for (int32_t i = 0; i < size; i++) {
    there[i] = shuffled(&shuffle, key, (uint32_t)i);
    back[i] = unshuffled(&shuffle, key, (uint32_t)there[i]);
  }
  return true;
}
DEFINE_ENTRY(probe_shuffle)

// Runs `actions` on their `slots` and `nodes`, and gives what each returned.
static bool probe_cache(Call *call) {
  SEXP actions = field(call->request, "actions");
  HistCache cache;
  TRY(hist_cache_create(&call->job, int_field(call->request, "size"), &cache));
  double *returned = add_doubles(call, "returned", Rf_length(actions));
  for (int32_t i = 0; i < Rf_length(actions); i++) {
    const char *action = CHAR(STRING_ELT(actions, i));
    int32_t slot = INTEGER_ELT(field(call->request, "slots"), i);
    returned[i] = NA_REAL;
    if (strcmp(action, "take") == 0) returned[i] = hist_cache_take(&cache);
    if (strcmp(action, "evict") == 0) returned[i] = hist_cache_evict(&cache);
    if (strcmp(action, "release") == 0) hist_cache_release(&cache, slot);
    if (strcmp(action, "claim") == 0) hist_cache_claim(&cache, slot);
    if (strcmp(action, "keep") == 0) {
      hist_cache_keep(&cache, slot, INTEGER_ELT(field(call->request, "nodes"), i));
    }
  }
  *add_doubles(call, "free", 1) = cache.free_count;
  return true;
}
DEFINE_ENTRY(probe_cache)

// A list with a bins x channels matrix of running sums for each feature.
static bool add_histogram(Call *call, const char *name, int32_t slot) {
  const Booster *booster = &call->booster;
  const Binning *binning = &booster->training.binning;
  int32_t channels = booster->training.shape.channels;
  int64_t *histogram = NULL;
  RESERVE(&call->job, histogram, histogram_size(&booster->training));
  TRY(booster->backend->read_histogram(booster->engine, slot, histogram));
  SEXP list = add_result(call, name, Rf_allocVector(VECSXP, binning->count));
  for (int32_t j = 0; j < binning->count; j++) {
    const Feature *feature = &binning->features[j];
    double *sums = REAL(SET_VECTOR_ELT(list, j, Rf_allocMatrix(REALSXP, feature->bins, channels)));
    for (int32_t c = 0; c < channels; c++) {
      for (int32_t bin = 0; bin < feature->bins; bin++) {
        *sums++ = (double)histogram[histogram_offset(feature, channels, c) + bin];
      }
    }
  }
  return true;
}

// Quantises the first tree's gradients and builds its root. Then splits the first feature at
// `position`, builds the child on `side`, and subtracts for the other.
static bool probe_histograms(Call *call) {
  Booster *booster = &call->booster;
  TRY(open_booster(call) && prepare_gradients(booster, FOR_TREES));
  booster_describe_batch(booster, 0);
  int32_t channels = booster->training.shape.channels, left = booster->batch.trees;
  double *scales = add_doubles(call, "scales", channels);
  for (int32_t c = 0; c < channels; c++) scales[c] = booster->batch.channels[c].coarse_scale;
  *add_doubles(call, "ordinary_limit", 1) = booster->training.ordinary_limit;

  Build build = {.nodes = {{.node = 0, .slot = 0}, {.node = NONE, .slot = NONE}}};
  Step step = {.builds = &build, .build_count = 1, .node_count = left};
  TRY(booster->backend->start_trees(booster->engine, &booster->batch));
  TRY(booster->backend->step(booster->engine, &step) && add_histogram(call, "root", 0));

  int32_t side = int_field(call->request, "side");
  Partition partition = {.left = left,
                         .rows = step.built_rows[0],
                         .position = int_field(call->request, "position"),
                         .build = {side == 0 ? 0 : NONE, side == 1 ? 0 : NONE}};
  build =
      (Build){.nodes = {{.node = left + side, .slot = 1}, {.node = left + 1 - side, .slot = 0}}};
  step.partitions = &partition;
  step.partition_count = 1;
  step.node_count = left + 2;
  TRY(booster->backend->step(booster->engine, &step));
  *add_doubles(call, "built_rows", 1) = step.built_rows[0];
  return add_histogram(call, "built", 1) && add_histogram(call, "sibling", 0);
}
DEFINE_ENTRY(probe_histograms)
