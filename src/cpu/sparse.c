// Splits and searches sparse features, from their entries and each row's node.
#include "engine.h"

enum { COLUMNS_PER_TASK = 64, ENTRIES_PER_TASK = 65536 };

bool cpu_prepare_sparse(Engine *engine) {
  Job *job = engine->job;
  const SparseBins *sparse = &engine->training->sparse;
  for (int32_t thread = 0; thread < job->threads && sparse->count > 0; thread++) {
    SparseScratch *scratch = &engine->scratch[thread].sparse;
    RESERVE(job, scratch->entries, sparse->most_entries);
    RESERVE(job, scratch->labels, sparse->most_entries);
    RESERVE(job, scratch->others, sparse->most_entries);
    RESERVE(job, scratch->original_bins, sparse->most_bins);
    RESERVE(job, scratch->hist, (int64_t)sparse->most_bins * engine->training->shape.channels);
    RESERVE(job, scratch->touched, 2LL * MAX_STEP_BUILDS);
    RESERVE(job, scratch->ends, 2LL * MAX_STEP_BUILDS + 1);
    RESERVE(job, scratch->best, 2LL * MAX_STEP_BUILDS);
    CLEAR(scratch->ends, 2LL * MAX_STEP_BUILDS + 1);
  }
  return true;
}

// Two channels are few enough to copy beside the entries, once for all of a tree's steps.
static bool carries_pairs(const Engine *engine) { return engine->lanes == 2; }

static void gather_pairs(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Engine *engine = context;
  const SparseBins *sparse = &engine->training->sparse;
  int64_t end = min_i64((task + 1) * ENTRIES_PER_TASK, sparse->entries);
  for (int64_t tree = 0; tree < engine->batch->trees; tree++) {
    const int32_t *coarse = engine->coarse + 2 * tree * engine->training_rows;
    int32_t *pairs = engine->entry_pairs + 2 * tree * sparse->entries;
    for (int64_t entry = task * ENTRIES_PER_TASK; entry < end; entry++) {
      // The entries of validation rows are never searched.
      int64_t row = min_i64(sparse->rows[entry], engine->training_rows - 1);
      COPY(pairs + 2 * entry, coarse + 2 * row, 2);
    }
  }
}

bool cpu_start_sparse(Engine *engine) {
  int64_t entries = engine->training->sparse.entries;
  if (entries == 0 || !carries_pairs(engine)) return true;
  RESERVE(engine->job, engine->entry_pairs, 2 * entries * engine->batch->trees);
  return parallel_for_long(engine->job, divide_up(entries, ENTRIES_PER_TASK), 4 * (double)entries,
                           gather_pairs, engine);
}

static void mark_partition(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Engine *engine = context;
  const Partition *partition = &engine->step->partitions[task];
  const SparseColumn *column = sparse_column(engine->training, partition->feature);
  if (!column) return;
  const SparseBins *sparse = &engine->training->sparse;
  const int32_t *node_of_row = engine->row_labels + partition->tree * engine->all_rows;
  uint8_t *marks = mark_cells(engine, partition->tree);
  for (int64_t entry = column->start; entry < column->start + column->entries; entry++) {
    int32_t row = sparse->rows[entry];
    if (node_of_row[row] != partition->node && node_of_row[row] != ~partition->node) continue;
    marks[row] = is_marked(column, sparse->bins[entry], (uint32_t)partition->position,
                           partition->missing_left);
  }
}

void cpu_mark_rows(Engine *engine) {
  const SparseBins *sparse = &engine->training->sparse;
  int32_t partitions = engine->step->partition_count;
  CLEAR(mark_cells(engine, 0), engine->batch->trees * engine->column_stride);
  parallel_for(engine->job, partitions, 4.0 * partitions * (double)sparse->entries / sparse->count,
               mark_partition, engine);
}

// A compact cumulative histogram: only the bins that the node's entries fill, and the bin of zero,
// which gets the node's totals less their sums. Empty bins would only repeat a score.
KERNEL CumulativeHist entry_hist(const Engine *engine, const SparseColumn *column,
                                 const CumulativeHist *totals, int32_t channels,
                                 const int32_t *coarse, const SparseEntry *entries, int32_t count,
                                 const SparseScratch *scratch) {
  int64_t stride = engine->training->sparse.most_bins, lanes = engine->lanes;
  int32_t last = 0;
  for (int32_t c = 0; c < channels; c++) {
    int64_t *sums = scratch->hist + c * stride, running = 0;
    uint32_t *original_bins = scratch->original_bins, bin = original_bins[0] = MISSING_BIN;
    int32_t zero_at = 0, i = 0;
    sums[last = 0] = 0;
    for (uint32_t end = column->zero_bin;; end = UINT32_MAX) {
      for (; i < count && entries[i].bin < end; i++) {
        last += entries[i].bin != bin;
        bin = original_bins[last] = entries[i].bin;
        sums[last] = running += coarse[entries[i].source * lanes + c];
      }
      if (zero_at > 0) break;
      zero_at = ++last;
      bin = original_bins[last] = column->zero_bin;
      sums[last] = running;
    }
    int64_t zeros = hist_channel(totals, c)[totals->last] - running;
    for (int32_t at = zero_at; at <= last; at++) sums[at] += zeros;
  }
  return (CumulativeHist){scratch->hist, stride, last, INT32_MAX, 0, 0};
}

KERNEL void search_entries(const Engine *engine, const SparseColumn *column, int32_t searched_node,
                           const SparseEntry *entries, int32_t count,
                           const SparseScratch *scratch) {
  const Training *training = engine->training;
  const Build *build = &engine->step->builds[searched_node / 2];
  const NodeHistogram *node = &build->nodes[searched_node % 2];
  if (!is_candidate(node, engine->step->allowed, searched_node, column->feature,
                    &training->column_draw))
    return;
  SearchRule rule = searched_node_rule(engine, searched_node);
  int32_t channels = rule.shape.channels;
  CumulativeHist totals = searched_node_totals(engine, searched_node, stored_feature(engine, 0));
  const int32_t *coarse =
      carries_pairs(engine)
          ? engine->entry_pairs + 2 * (build->tree * training->sparse.entries + column->start)
          : engine->coarse + build->tree * engine->training_rows * engine->lanes;
  CumulativeHist hist =
      entry_hist(engine, column, &totals, channels, coarse, entries, count, scratch);
  Split *best = &scratch->best[searched_node];
  search_hist((Team){0, 1}, &rule, &hist, column->feature, best);
  if (best->feature != column->feature) return;
  const uint32_t *bins = scratch->original_bins;
  best->position = centred_cut(&rule, (int32_t)bins[best->position],
                               (int32_t)bins[next_filled_bin(&rule, &hist, best->position)]);
}

KERNEL SparseEntry entry_at(const Engine *engine, const SparseColumn *column, int32_t i) {
  const SparseBins *sparse = &engine->training->sparse;
  int64_t entry = column->start + i;
  return (SparseEntry){carries_pairs(engine) ? i : sparse->rows[entry], sparse->bins[entry]};
}

// A counting sort groups the `count` entries that `scratch->others` lists by their searched nodes.
KERNEL void search_others(const Engine *engine, const SparseColumn *column, int32_t count,
                          const SparseScratch *scratch) {
  const uint16_t *labels = scratch->labels;
  int32_t *ends = scratch->ends, touched = 0, placed = 0;
  for (int32_t i = 0; i < count; i++) {
    uint16_t label = labels[scratch->others[i]];
    if (ends[label]++ == 0) scratch->touched[touched++] = label;
  }
  for (int32_t t = 0; t < touched; t++) {
    int32_t size = ends[scratch->touched[t]];
    ends[scratch->touched[t]] = placed;
    placed += size;
  }
  for (int32_t i = 0; i < count; i++) {
    scratch->entries[ends[labels[scratch->others[i]]]++] =
        entry_at(engine, column, scratch->others[i]);
  }
  for (int32_t t = 0, begin = 0; t < touched; t++) {
    int32_t label = scratch->touched[t];
    search_entries(engine, column, label - 1, scratch->entries + begin, ends[label] - begin,
                   scratch);
    begin = ends[label];
    ends[label] = 0;
  }
}

// A sparse split parts few rows from many, so most entries are of one node, and need no sorting.
// Each node's stay in the order of their bins.
KERNEL void search_column(const Engine *engine, const SparseColumn *column, int32_t tree,
                          const SparseScratch *scratch) {
  const SparseBins *sparse = &engine->training->sparse;
  const int32_t *restrict rows = sparse->rows + column->start;
  const uint16_t *restrict searched_node_of_row =
      engine->searched_node_of_row + tree * engine->all_rows;
  uint16_t *restrict labels = scratch->labels;
  int32_t count = column->training_entries, alike = 0, others = 0;
  if (count == 0) return;
  for (int32_t i = 0; i < count; i++) labels[i] = searched_node_of_row[rows[i]];
  uint16_t usual = labels[count / 2];
  for (int32_t i = 0; i < count; i++) {
    if (carries_pairs(engine))
      __builtin_prefetch(engine->entry_pairs + 2 * (tree * sparse->entries + column->start + i));
    scratch->entries[alike] = entry_at(engine, column, i);
    scratch->others[others] = i;
    alike += labels[i] == usual;
    others += (labels[i] != usual) & (labels[i] > 0);
  }
  if (usual > 0) search_entries(engine, column, usual - 1, scratch->entries, alike, scratch);
  search_others(engine, column, others, scratch);
}

KERNEL void search_columns(void *context, int64_t task, int32_t thread) {
  const Engine *engine = context;
  const SparseBins *sparse = &engine->training->sparse;
  int64_t end = min_i64((task + 1) * COLUMNS_PER_TASK, sparse->count);
  for (int32_t tree = 0; tree < engine->batch->trees; tree++) {
    for (int64_t i = task * COLUMNS_PER_TASK; i < end; i++) {
      search_column(engine, &sparse->columns[i], tree, &engine->scratch[thread].sparse);
    }
  }
}
SIMD_TASK(search_columns);

// Labels each sampled row with the number of its searched node, from 1, and every other row with 0.
static void label_searched_nodes(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Engine *engine = context;
  const Block *block = &engine->blocks[task];
  for (int64_t tree = 0; tree < engine->batch->trees; tree++) {
    CLEAR(engine->searched_node_of_row + tree * engine->all_rows + block->start, block->rows);
  }
  for (int32_t searched_node = 0; searched_node < 2 * engine->step->build_count; searched_node++) {
    const Build *build = &engine->step->builds[searched_node / 2];
    if (!build->nodes[searched_node % 2].is_searched) continue;
    Segment segment = node_segments(engine, task, build->nodes[searched_node % 2].node)[SAMPLED];
    const uint16_t *rows = block_list(engine, build->tree, block) + segment.begin;
    uint16_t *labels = engine->searched_node_of_row + build->tree * engine->all_rows + block->start;
    for (int32_t i = 0; i < segment.count; i++) labels[rows[i]] = (uint16_t)(searched_node + 1);
  }
}

bool cpu_search_sparse(Engine *engine) {
  Job *job = engine->job;
  const SparseBins *sparse = &engine->training->sparse;
  int32_t searched_count = 2 * engine->step->build_count, trees = engine->batch->trees;
  RESERVE(job, engine->searched_node_of_row, trees * engine->all_rows);
  parallel_for(job, engine->training_blocks, (double)engine->training_rows * trees,
               label_searched_nodes, engine);
  for (int32_t thread = 0; thread < job->threads; thread++) {
    COPY(engine->scratch[thread].sparse.best, engine->splits, searched_count);
  }
  TRY(parallel_for_long(job, divide_up(sparse->count, COLUMNS_PER_TASK),
                        8.0 * trees * (double)sparse->entries, search_columns_for[engine->isa],
                        engine));
  for (int32_t thread = 0; thread < job->threads; thread++) {
    const Split *best = engine->scratch[thread].sparse.best;
    for (int32_t searched_node = 0; searched_node < searched_count; searched_node++) {
      if (split_beats(&best[searched_node], &engine->splits[searched_node]))
        engine->splits[searched_node] = best[searched_node];
    }
  }
  return true;
}
