// Cuts the rows into pages and blocks, and reads stored pages where they lie.
#include "engine.h"

enum { MIN_BLOCK_ROWS = 1024 };

static bool add_page(Engine *engine, int32_t set, int64_t first, int64_t end) {
  Job *job = engine->job;
  int64_t even_share = round_up(divide_up(end - first, 4LL * job->threads), LANES);
  int64_t block_rows = clamp_i64(even_share, MIN_BLOCK_ROWS, MAX_BLOCK_ROWS);
  Page page = {engine->block_count, engine->block_count};
  RESERVE(job, engine->blocks, engine->block_count + divide_up(end - first, block_rows));
  for (; first < end; first += block_rows) {
    engine->blocks[page.end_block++] = (Block){set, (int32_t)min_i64(block_rows, end - first),
                                               first, first + set * engine->training_rows, NULL};
  }
  engine->block_count = page.end_block;
  RESERVE(job, engine->pages, engine->page_count + 1LL);
  engine->pages[engine->page_count++] = page;
  return true;
}

bool cpu_plan_pages(Engine *engine) {
  const Training *training = engine->training;
  const Table *table = &training->sets[TRAINING_SET].table;
  for (int32_t set = 0; set < SETS && table->store.cells; set++) {
    const Table *own = &training->sets[set].table;
    engine->is_paged |=
        own->store.is_mapped || (own->store.cells && own->store.page_rows < own->rows);
  }
  engine->is_concatenated = engine->is_paged && training->settings->concat_pages;
  for (int32_t set = 0; set < SETS; set++) {
    table = &training->sets[set].table;
    int64_t page_rows =
        engine->is_paged && table->store.cells ? table->store.page_rows : table->rows;
    for (int64_t first = 0; first < table->rows; first += page_rows) {
      TRY(add_page(engine, set, first, min_i64(first + page_rows, table->rows)));
    }
    if (set == TRAINING_SET) engine->training_blocks = engine->block_count;
  }
  if (!engine->is_paged && engine->page_count > 0) {
    engine->pages[0].end_block = engine->block_count;
    engine->page_count = 1;
  }
  engine->moved_lists[0] = SAMPLED;
  engine->moved_lists[1] = engine->is_concatenated ? UNSAMPLED : LISTS;
  RESERVE(engine->job, engine->block_sums, engine->block_count);
  return true;
}

static Source source_of(const uint8_t *cells, int64_t stride, const int32_t *cell_rows) {
  return (Source){{cells, 0, stride}, cells, stride, cell_rows};
}

static void read_from_store(Engine *engine, int32_t set) {
  const Table *table = &engine->stores[set];
  engine->sources[set] = source_of(table->store.cells, table->store.stride, table->selected);
}

static bool reserve_sample(Engine *engine, int64_t rows) {
  RESERVE(engine->job, engine->sampled_rows, rows);
  RESERVE(engine->job, engine->sampled_cells,
          rows * engine->training->binning.page_stride + STORE_PADDING);
  return true;
}

bool cpu_open_pages(Engine *engine) {
  Job *job = engine->job;
  const Training *training = engine->training;
  for (int32_t set = 0; set < SETS; set++) {
    engine->stores[set] = training->sets[set].table;
    TRY(store_table(job, &training->binning, &engine->stores[set]));
    read_from_store(engine, set);
  }
  bool is_indirect = engine->is_concatenated || engine->stores[TRAINING_SET].selected;
  for (int32_t thread = 0; thread < job->threads; thread++) {
    Scratch *scratch = &engine->scratch[thread];
    RESERVE(job, scratch->split_bins, MAX_BLOCK_ROWS);
    if (!is_indirect) continue;
    scratch->cell_rows = NULL;
    RESERVE(job, scratch->cell_rows, CHUNK_ROWS + PREFETCH_AHEAD);
    CLEAR(scratch->cell_rows, CHUNK_ROWS + PREFETCH_AHEAD);
  }
  if (!engine->is_concatenated) return true;
  RESERVE(job, engine->index_in_sample, engine->training_rows);
  return reserve_sample(engine, sample_room(training->settings, engine->training_rows));
}

void cpu_prefetch_page(const Engine *engine, int32_t page) {
  if (!engine->is_paged || page >= engine->page_count) return;
  const Block *block = &engine->blocks[engine->pages[page].first_block];
  const Table *table = &engine->stores[block->set];
  store_prefetch(table, block->first, table->store.page_rows);
}

bool cpu_concatenate(Engine *engine) {
  int64_t count = 0;
  for (int32_t b = 0; b < engine->training_blocks; b++)
    count += node_segments(engine, b, 0)[SAMPLED].count;
  TRY(reserve_sample(engine, count));
  count = 0;
  for (int32_t b = 0; b < engine->training_blocks; b++) {
    const uint16_t *list = block_list(engine, 0, &engine->blocks[b]);
    for (int32_t i = 0; i < node_segments(engine, b, 0)[SAMPLED].count; i++) {
      int32_t row = engine->sampled_rows[count++] = (int32_t)engine->blocks[b].start + list[i];
      engine->index_in_sample[row] = (int32_t)count;
    }
  }
  const Table *table = &engine->stores[TRAINING_SET];
  store_gather(engine->job, table, engine->sampled_rows, 0, count, engine->sampled_cells);
  store_traffic()->passes++;
  engine->sources[TRAINING_SET] =
      source_of(engine->sampled_cells, table->store.stride, engine->index_in_sample);
  return true;
}

bool cpu_move_unsampled(Engine *engine, Step *all) {
  Source sample = engine->sources[TRAINING_SET];
  read_from_store(engine, TRAINING_SET);
  engine->step = all;
  engine->moved_lists[0]++, engine->moved_lists[1]++;
  for (int32_t page = 0; page < engine->page_count && job_poll(engine->job); page++) {
    cpu_prefetch_page(engine, page + 1);
    engine->page = engine->pages[page];
    cpu_partition_page(engine);
  }
  store_traffic()->passes++;
  engine->moved_lists[0]--, engine->moved_lists[1]--;
  engine->sources[TRAINING_SET] = sample;
  return job_ok(engine->job);
}
