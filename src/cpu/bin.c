// Bins the raw data by column, then copies the narrow features by row.
#include "../base/system.h"
#include "engine.h"

enum { SEARCH_ROWS = 64, TRANSPOSE_ROWS = 256 };

KERNEL void bin_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Engine *engine = context;
  const Binning *binning = &engine->training->binning;
  const Block *block = &engine->blocks[task / binning->dense];
  int32_t column = binning->stored[task % binning->dense];
  const Feature feature = binning->features[column];
  const Table *table = &engine->training->sets[block->set].table;
  uint8_t *cells = column_cells(engine, &feature, block->start);
  for (int32_t first = 0; first < block->rows; first += SEARCH_ROWS) {
    double buffer[SEARCH_ROWS];
    uint32_t bins[SEARCH_ROWS];
    int32_t count = (int32_t)min_i64(SEARCH_ROWS, block->rows - first);
    if (table->store.cells) {
      for (int32_t i = 0; i < count; i++) {
        bins[i] = load_bin(stored_row(table, block->first + first + i) + feature.row_offset,
                           feature.width, 0);
      }
    } else {
      find_bins(&feature, binning->cuts,
                table_read(table, column, block->first + first, count, buffer), count, bins);
    }
    for (int32_t i = 0; i < count; i++) store_bin(cells, feature.width, first + i, bins[i]);
  }
}
SIMD_TASK(bin_block);

static void transpose_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Engine *engine = context;
  int64_t narrow = engine->training->binning.narrow, first = task * TRANSPOSE_ROWS;
  int64_t count = min_i64(TRANSPOSE_ROWS, engine->training_rows - first);
  int64_t stride = engine->sources[TRAINING_SET].row_stride;
  for (int64_t place = 0; place < narrow; place++) {
    const uint8_t *from = engine->by_column + place * engine->column_stride + first;
    uint8_t *to = engine->by_row + first * stride + place;
    for (int64_t i = 0; i < count; i++) to[i * stride] = from[i];
  }
}

// A deep node's rows are scattered, and each costs the cache lines that it touches. So a row is
// padded, if a little is enough to keep it from straddling two.
static int64_t row_stride_for(int64_t narrow) {
  int64_t padded =
      min_i64(1LL << bit_length((uint64_t)max_i64(narrow - 1, 0)), round_up(narrow, CACHE_LINE));
  return 3 * padded <= 4 * narrow ? padded : narrow;
}

bool cpu_bin(Engine *engine, int64_t trees) {
  Job *job = engine->job;
  const Binning *binning = &engine->training->binning;
  engine->column_stride = round_up(engine->all_rows, 4);
  int64_t marks = binning->dense < binning->count ? trees : 0;
  RESERVE(job, engine->by_column, engine->column_stride * (binning->row_bytes + marks));
  int64_t stride = row_stride_for(binning->narrow);
  // Rows are read in whole words.
  RESERVE(job, engine->by_row, engine->training_rows * stride + 8);
  engine->sources[TRAINING_SET] =
      (Source){{engine->by_column, engine->column_stride, 0}, engine->by_row, stride, NULL};
  double cells = (double)engine->all_rows * binning->dense;
  return parallel_for_long(job, (int64_t)engine->block_count * binning->dense, 4 * cells,
                           bin_block_for[engine->isa], engine) &&
         parallel_for_long(job, divide_up(engine->training_rows, TRANSPOSE_ROWS), cells,
                           transpose_rows, engine);
}
