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
                            uint16_t *riding) {
  uint16_t *list = block_list(engine, tree, block);
  uint64_t rate = engine->batch->sample_rate, key = engine->batch->row_keys[tree];
  int32_t rows = block->rows, sampled = 0;
  if (block->set != TRAINING_SET || rate == EVERY_ROW) {
    for (int32_t i = 0; i < rows; i++) list[i] = (uint16_t)i;
    return block->set == TRAINING_SET ? rows : 0;
  }
  for (int32_t i = 0; i < rows; i++) {
    list[sampled] = riding[i - sampled] = (uint16_t)i;
    if (engine->batch->has_chances) rate = rate_of_chance(engine->chances[block->first + i]);
    sampled += row_is_sampled(key, block->first + i, rate);
  }
  COPY(list + sampled, riding, rows - sampled);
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

KERNEL void plant_block(void *context, int64_t task, int32_t thread) {
  const Engine *engine = context;
  const Block *block = &engine->blocks[task];
  for (int32_t tree = 0; tree < engine->batch->trees; tree++) {
    uint16_t sampled = (uint16_t)sample_block(engine, tree, block, engine->scratch[thread].rights);
    Segment *root = node_segments(engine, task, tree);
    root[SAMPLED] = (Segment){0, sampled};
    root[RIDING] = (Segment){sampled, (uint16_t)(block->rows - sampled)};
    if (engine->training->sparse.count > 0) label_node(engine, task, tree, tree);
    if (sampled > 0) quantise_block(engine, tree, block);
  }
}
SIMD_TASK(plant_block);

bool cpu_plant(Engine *engine, const Batch *batch) {
  engine->batch = batch;
  TRY(reserve_nodes(engine, batch->trees));
  for (int32_t tree = 0; tree < batch->trees; tree++) engine->node_tree[tree] = tree;
  parallel_for(engine->job, engine->block_count,
               (double)engine->all_rows * batch->trees * engine->lanes,
               plant_block_for[engine->isa], engine);
  return cpu_plant_sparse(engine);
}

// Stable, so that a node's rows stay in the order of memory. Returns how many go left.
KERNEL int32_t split_rows(const Partition *partition, const uint8_t *cells, int32_t width,
                          bool is_factor, uint16_t *rows, int32_t count, uint16_t *rights) {
  const uint32_t *set = partition->level_set;
  uint32_t position = (uint32_t)partition->position;
  bool missing_left = partition->missing_left;
  int64_t lefts = 0;
  for (int64_t i = 0; i < count; i++) {
    uint16_t row = rows[i];
    uint32_t bin = load_bin(cells, width, row);
    rows[lefts] = rights[i - lefts] = row;
    lefts += is_factor ? set_has(set, bin) : bin_goes_left(bin, position, missing_left);
  }
  COPY(rows + lefts, rights, count - lefts);
  return (int32_t)lefts;
}

KERNEL void partition_block(void *context, int64_t task, int32_t thread) {
  const Engine *engine = context;
  const Block *block = &engine->blocks[task];
  uint16_t *rights = engine->scratch[thread].rights;
  for (int32_t p = 0; p < engine->step->partition_count; p++) {
    Partition own = engine->step->partitions[p];
    const Partition *partition = &own;
    const Feature *feature = &engine->training->binning.features[partition->feature];
    const uint8_t *cells = column_cells(engine, feature, block->start);
    if (feature->width == 0) {
      MarkSplit split =
          mark_split(sparse_column(engine->training, own.feature), (uint32_t)own.position);
      own.position = (int32_t)split.position;
      own.missing_left = split.missing_left;
      cells = mark_cells(engine, own.tree) + block->start;
    }
    bool is_factor = partition->level_set != NULL;
    for (int32_t list = 0; list < LISTS; list++) {
      Segment parent = node_segments(engine, task, partition->node)[list];
      uint16_t *rows = block_list(engine, partition->tree, block) + parent.begin;
      int32_t lefts = 0;
      if (parent.count > 0) {
        lefts = feature->width <= 1 && !is_factor
                    ? split_rows(partition, cells, 1, false, rows, parent.count, rights)
                    : split_rows(partition, cells, feature->width, is_factor, rows, parent.count,
                                 rights);
      }
      node_segments(engine, task, partition->left)[list] = (Segment){parent.begin, (uint16_t)lefts};
      node_segments(engine, task, partition->left + 1)[list] =
          (Segment){(uint16_t)(parent.begin + lefts), (uint16_t)(parent.count - lefts)};
    }
    if (engine->training->sparse.count == 0) continue;
    for (int32_t child = own.left; child < own.left + 2; child++)
      label_node(engine, task, child, child);
  }
}
SIMD_TASK(partition_block);

bool cpu_partition(Engine *engine) {
  const Step *step = engine->step;
  if (step->partition_count == 0) return true;
  TRY(reserve_nodes(engine, step->node_count));
  double rows = (double)(engine->all_rows - engine->training_rows);
  for (int32_t p = 0; p < step->partition_count; p++) {
    const Partition *partition = &step->partitions[p];
    engine->node_tree[partition->left] = engine->node_tree[partition->left + 1] = partition->tree;
    rows += partition->rows;
  }
  if (engine->training->sparse.count > 0) cpu_mark_rows(engine);
  parallel_for(engine->job, engine->block_count, 2 * rows, partition_block_for[engine->isa],
               engine);
  return true;
}
