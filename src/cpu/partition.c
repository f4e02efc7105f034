// Keeps each block's rows grouped by node: puts them in the roots, then moves them down.
#include "engine.h"

static bool reserve_nodes(Engine *engine, int64_t nodes) {
  RESERVE(engine->job, engine->node_tree, nodes);
  for (int32_t b = 0; b < engine->block_count; b++) {
    RESERVE(engine->job, engine->blocks[b].segments, nodes * LISTS);
  }
  return true;
}

// Lists the sampled rows, then the others.
KERNEL int32_t sample_block(const Engine *engine, int32_t tree, const Block *block,
                            uint16_t *unsampled) {
  uint16_t *list = block_list(engine, tree, block);
  uint64_t rate = engine->batch->sample_rate, key = engine->batch->row_keys[tree];
  int32_t rows = block->rows, sampled = 0;
  if (block->set != TRAINING_SET || rate == EVERY_ROW) {
    for (int32_t i = 0; i < rows; i++) list[i] = (uint16_t)i;
    return block->set == TRAINING_SET ? rows : 0;
  }
  for (int32_t i = 0; i < rows; i++) {
    list[sampled] = unsampled[i - sampled] = (uint16_t)i;
    if (engine->batch->has_chances) rate = rate_of_chance(engine->chances[block->first + i]);
    sampled += row_is_sampled(key, block->first + i, rate);
  }
  COPY(list + sampled, unsampled, rows - sampled);
  return sampled;
}

KERNEL void quantise_block(const Engine *engine, int32_t tree, const Block *block) {
  int64_t channels = engine->training->shape.channels, lanes = engine->lanes;
  const Channel *channel = engine->batch->channels + tree * channels;
  bool repeats = repeating_bag(engine->training) != NULL;
  for (int64_t first = block->first, end = first + block->rows; first < end; first += LANES) {
    int64_t count = min_i64(LANES, end - first);
    int32_t *coarse = engine->coarse + (tree * engine->training_rows + first) * lanes;
    if (lanes != channels) CLEAR(coarse, count * lanes);
    int32_t draws[LANES];
    if (repeats) count_draws(engine, tree, first, count, draws);
    for (int64_t c = 0; c < channels; c++) {
      const Channel own = channel[c];
      const double *value = mutable_column(&engine->gradients, first, own.plane);
      int32_t rounded[LANES];
      SIMD_LOOP
      for (int64_t i = 0; i < count; i++) {
        rounded[i] = to_coarse(value[i], own.coarse_scale, own.is_hessian);
      }
      for (int64_t i = 0; i < count && repeats; i++) rounded[i] *= draws[i];
      for (int64_t i = 0; i < count; i++) coarse[i * lanes + c] = rounded[i];
    }
  }
}

KERNEL void fill_roots(void *context, int64_t task, int32_t thread) {
  const Engine *engine = context;
  const Block *block = &engine->blocks[task];
  for (int32_t tree = 0; tree < engine->batch->trees; tree++) {
    uint16_t sampled = (uint16_t)sample_block(engine, tree, block, engine->scratch[thread].rights);
    Segment *root = node_segments(engine, task, tree);
    root[SAMPLED] = (Segment){0, sampled};
    root[UNSAMPLED] = (Segment){sampled, (uint16_t)(block->rows - sampled)};
    if (engine->training->sparse.count > 0) label_node(engine, task, tree, tree);
    if (sampled > 0) quantise_block(engine, tree, block);
  }
}
SIMD_TASK(fill_roots);

bool cpu_fill_roots(Engine *engine, const Batch *batch) {
  engine->batch = batch;
  TRY(reserve_nodes(engine, batch->trees));
  for (int32_t tree = 0; tree < batch->trees; tree++) engine->node_tree[tree] = tree;
  parallel_for(engine->job, engine->block_count,
               (double)engine->all_rows * batch->trees * engine->lanes, fill_roots_for[engine->isa],
               engine);
  return true;
}

// Reads all the cells before it moves a row, so that no load waits for another. Returns how many
// rows go left.
KERNEL int32_t split_rows(const Engine *engine, const Partition *partition, const uint8_t *cells,
                          int32_t width, bool is_factor, uint16_t *rows, int32_t count,
                          uint16_t *rights) {
  const uint32_t *set = partition->level_set;
  uint32_t position = (uint32_t)partition->position;
  bool missing_left = partition->missing_left;
  enum { VECTOR_BYTES = 64 };
  uint8_t sides[MAX_BLOCK_ROWS + VECTOR_BYTES];
  if (width == 1 && !is_factor) {
    UNROLLED for (int64_t i = 0; i < count; i++) sides[i] = cells[rows[i]];
    // As bin_goes_left, in bytes.
    uint8_t shift = !missing_left, first_right = (uint8_t)(position + missing_left);
    // Whole vectors save the loop its scalar end.
    memset(sides + count, 0, VECTOR_BYTES);
    SIMD_LOOP
    for (int64_t i = 0; i < round_up(count, VECTOR_BYTES); i++)
      sides[i] = (uint8_t)(sides[i] - shift) < first_right ? GOES_FIRST : 0;
  } else {
    for (int64_t i = 0; i < count; i++) {
      uint32_t bin = load_bin(cells, width, rows[i]);
      sides[i] =
          GOES_FIRST * (is_factor ? set_has(set, bin) : bin_goes_left(bin, position, missing_left));
    }
  }
  return partition_by_sides(engine->isa, engine->shuffles, sides, rows, count, rights);
}

// In a page each row's cell is in a cache line of its own, so many are fetched at once.
KERNEL void read_split_bins(const Source *source, const Feature *feature, int32_t width,
                            int64_t first, const uint16_t *rows, int32_t count, uint32_t *bins) {
  const uint8_t *cells = first_cell(&source->layout, feature);
  const int32_t *cell_rows = source->cell_rows;
  int64_t stride = source->row_stride;
  for (int32_t i = -2 * PREFETCH_AHEAD; i < count; i++) {
    int64_t ahead = first + rows[min_i64(i + 2 * PREFETCH_AHEAD, count - 1)];
    __builtin_prefetch(cells + (cell_rows ? cell_rows[ahead] - 1 : ahead) * stride);
    if (i < 0) continue;
    int64_t row = first + rows[i];
    bins[rows[i]] = load_bin(cells + (cell_rows ? cell_rows[row] - 1 : row) * stride, width, 0);
  }
}

KERNEL int32_t split_segment(const Engine *engine, Partition partition, const Block *block,
                             Segment segment, const Scratch *scratch) {
  const Feature *feature = &engine->training->binning.features[partition.feature];
  uint16_t *rows = block_list(engine, partition.tree, block) + segment.begin;
  bool is_factor = partition.level_set != NULL;
  const uint8_t *cells = (const uint8_t *)scratch->split_bins;
  if (engine->is_paged) {
    read_split_bins(&engine->sources[block->set], feature, feature->width, block->first, rows,
                    segment.count, scratch->split_bins);
    return split_rows(engine, &partition, cells, 4, is_factor, rows, segment.count,
                      scratch->rights);
  }
  cells = column_cells(engine, feature, block->start);
  if (feature->width == 0) {
    MarkSplit split = mark_split(sparse_column(engine->training, partition.feature),
                                 (uint32_t)partition.position);
    partition.position = (int32_t)split.position;
    partition.missing_left = split.missing_left;
    cells = mark_cells(engine, partition.tree) + block->start;
  }
  return feature->width <= 1 ? split_rows(engine, &partition, cells, 1, is_factor, rows,
                                          segment.count, scratch->rights)
                             : split_rows(engine, &partition, cells, feature->width, is_factor,
                                          rows, segment.count, scratch->rights);
}

KERNEL void partition_block(void *context, int64_t task, int32_t thread) {
  const Engine *engine = context;
  int64_t block = engine->page.first_block + task;
  for (int32_t p = 0; p < engine->step->partition_count; p++) {
    const Partition *partition = &engine->step->partitions[p];
    for (int32_t list = engine->moved_lists[0]; list < engine->moved_lists[1]; list++) {
      Segment parent = node_segments(engine, block, partition->node)[list];
      int32_t lefts = parent.count == 0 ? 0
                                        : split_segment(engine, *partition, &engine->blocks[block],
                                                        parent, &engine->scratch[thread]);
      node_segments(engine, block, partition->left)[list] =
          (Segment){parent.begin, (uint16_t)lefts};
      node_segments(engine, block, partition->left + 1)[list] =
          (Segment){(uint16_t)(parent.begin + lefts), (uint16_t)(parent.count - lefts)};
    }
    if (engine->training->sparse.count == 0) continue;
    for (int32_t child = partition->left; child < partition->left + 2; child++)
      label_node(engine, block, child, child);
  }
}
SIMD_TASK(partition_block);

bool cpu_prepare_partitions(Engine *engine) {
  const Step *step = engine->step;
  if (step->partition_count == 0) return true;
  TRY(reserve_nodes(engine, step->node_count));
  for (int32_t p = 0; p < step->partition_count; p++) {
    const Partition *partition = &step->partitions[p];
    engine->node_tree[partition->left] = engine->node_tree[partition->left + 1] = partition->tree;
  }
  if (engine->training->sparse.count > 0) cpu_mark_rows(engine);
  return true;
}

void cpu_partition_page(Engine *engine) {
  const Step *step = engine->step;
  if (step->partition_count == 0) return;
  double rows = (double)(engine->all_rows - engine->training_rows);
  for (int32_t p = 0; p < step->partition_count; p++) rows += step->partitions[p].rows;
  parallel_for(engine->job, engine->page.end_block - engine->page.first_block, 2 * rows,
               partition_block_for[engine->isa], engine);
}
