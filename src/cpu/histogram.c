// Builds histograms. Ordinary rows go to 32-bit accumulators, which are flushed before they can
// overflow; large ones, and features that are built one at a time, go straight to the 64-bit
// histogram.
#include "../base/system.h"
#include "engine.h"

enum {
  PAIR_SPAN = 64,               // features of a task, with two channels
  VECTOR_SPAN_BYTES = 1 << 18,  // of its accumulators, with more
  TILE = 8,                     // features whose accumulators stay in the first-level cache
  STRIP_ROWS = 32,
  LINE_SUMS = CACHE_LINE / sizeof(int64_t),
  STRIP_SUMS = 4 * LINE_SUMS,
  // A staged chunk holds its rows' pairs, then each tile's bins.
  STAGE_STRIDE = CHUNK_ROWS + 8,
  STAGE_SIZE = (1 + PAIR_SPAN / TILE) * STAGE_STRIDE
};

typedef int32_t Lanes __attribute__((vector_size(VECTOR_LANES * sizeof(int32_t)), may_alias));

// The histograms that the search will need, and how far they have been fetched.
typedef struct {
  const int64_t *sums[2];
  int64_t size;
  int64_t done;
} Prefetch;

typedef struct {
  const Engine *engine;
  Span span;
  int64_t *histogram;
  bool must_clear;
  Prefetch prefetch;
  const int32_t *coarse;
  const Scratch *scratch;
  int32_t gathered;
  int32_t unflushed;
  uint64_t *filling;
  uint64_t *ready;
  int32_t ready_rows;
} Builder;

bool cpu_prepare_histograms(Engine *engine) {
  Job *job = engine->job;
  const Binning *binning = &engine->training->binning;
  int64_t lanes = engine->lanes;
  int64_t feature_bytes = (lanes == 2 ? PAIR_STRIDE : BYTE_BINS) * lanes * 4;
  engine->span_width =
      lanes == 2 ? PAIR_SPAN : (int32_t)max_i64(1, VECTOR_SPAN_BYTES / feature_bytes);
  int64_t most_bins = (int64_t)engine->span_width * BYTE_BINS;
  for (int32_t j = 0; j < binning->dense; j++) {
    most_bins = max_i64(most_bins, padded_bins(stored_feature(engine, j)));
  }
  engine->part_size = most_bins * engine->training->shape.channels;
  for (int32_t thread = 0; thread < job->threads; thread++) {
    Scratch *scratch = &engine->scratch[thread];
    char *accumulators = NULL;
    RESERVE(job, accumulators, engine->span_width * feature_bytes);
    CLEAR(accumulators, engine->span_width * feature_bytes);
    scratch->accumulators = accumulators;
    RESERVE(job, scratch->rows, CHUNK_ROWS + PREFETCH_AHEAD);
    CLEAR(scratch->rows, CHUNK_ROWS + PREFETCH_AHEAD);
    scratch->cell_rows = scratch->rows;
    RESERVE(job, scratch->stages, 2LL * STAGE_SIZE);
  }
  return true;
}

KERNEL void open_histogram(Builder *builder) {
  if (builder->must_clear) CLEAR(builder->histogram, span_size(builder->engine, builder->span));
  builder->must_clear = false;
}

KERNEL int64_t *feature_sums(const Builder *builder, const Feature *feature) {
  const Engine *engine = builder->engine;
  return builder->histogram + histogram_offset(feature, engine->training->shape.channels, 0) -
         span_offset(engine, builder->span);
}

KERNEL void add_cells(const Builder *builder, int64_t channels, int64_t lanes,
                      const Feature *feature, int32_t width, int32_t first, int32_t end) {
  const Layout *layout = &builder->engine->sources[TRAINING_SET].layout;
  const uint8_t *cells = first_cell(layout, feature);
  const int64_t *rows = builder->scratch->rows, *cell_rows = builder->scratch->cell_rows;
  const int32_t *coarse = builder->coarse;
  int64_t *sums = feature_sums(builder, feature), stride = padded_bins(feature),
          step = cell_step(layout, feature);
  for (int32_t i = first; i < end; i++) {
    int64_t *bin = sums + load_bin(cells, width, cell_rows[i] * step), row = rows[i];
    for (int64_t c = 0; c < channels; c++) bin[c * stride] += coarse[row * lanes + c];
  }
}

// Those of the gathered rows from `first` to `end`.
KERNEL void add_directly(Builder *builder, int32_t first, int32_t end) {
  const Engine *engine = builder->engine;
  open_histogram(builder);
  for (int32_t place = builder->span.begin; place < builder->span.end; place++) {
    const Feature *feature = stored_feature(engine, place);
    if (engine->lanes == 2 && feature->width == 1) {
      add_cells(builder, 2, 2, feature, 1, first, end);
    } else {
      add_cells(builder, engine->training->shape.channels, engine->lanes, feature, feature->width,
                first, end);
    }
  }
}

// One 64-bit add serves both channels: the hessian is never negative, so it takes the low half.
KERNEL void stage_rows(Builder *builder, int32_t begin, int32_t end, int32_t tiles) {
  const Engine *engine = builder->engine;
  const int64_t *restrict rows = builder->scratch->rows, *restrict cell_rows =
                                                             builder->scratch->cell_rows;
  const int32_t *restrict coarse = builder->coarse;
  const uint8_t *restrict cells = engine->sources[TRAINING_SET].by_row + builder->span.begin;
  uint64_t *restrict staged = builder->filling;
  int64_t stride = engine->sources[TRAINING_SET].row_stride;
  int32_t limit = engine->training->ordinary_limit;
  for (int32_t i = begin; i < end; i++) {
    int64_t ahead = cell_rows[i + PREFETCH_AHEAD], row = rows[i];
    const uint8_t *own = cells + cell_rows[i] * stride;
    __builtin_prefetch(coarse + 2 * rows[i + PREFETCH_AHEAD]);
    __builtin_prefetch(cells + ahead * stride);
    __builtin_prefetch(cells + ahead * stride + (int64_t)tiles * TILE - 1);
    int32_t g = coarse[2 * row], h = coarse[2 * row + 1];
    staged[i] = (uint64_t)g << 32 | (uint32_t)h;
#pragma GCC unroll 8
    for (int64_t t = 0; t < PAIR_SPAN / TILE; t++) {
      if (t == tiles) break;
      memcpy(staged + (t + 1) * STAGE_STRIDE + i, own + t * TILE, TILE);
    }
    if (__builtin_expect(is_large(g, limit) || h > limit, 0)) {
      staged[i] = 0;
      add_directly(builder, i, i + 1);
    }
  }
}

KERNEL void add_strip(uint64_t *restrict sums, const uint64_t *restrict pairs,
                      const uint8_t *restrict bins, int32_t count, int32_t width) {
  for (int64_t i = 0; i < count; i++) {
    uint64_t pair = pairs[i];
#pragma GCC unroll 8
    for (int64_t j = 0; j < width; j++) sums[j * PAIR_STRIDE + bins[i * TILE + j]] += pair;
  }
}

KERNEL Prefetch plan_prefetch(const Engine *engine, const BuildTask *part, const int64_t *histogram,
                              BuildMode mode) {
  const Build *build = &engine->step->builds[part->build];
  Prefetch prefetch = {{histogram, histogram}, span_size(engine, part->span), 0};
  if (mode != MAY_LEAVE_PAIRS || build->nodes[SIBLING].node == NONE) return prefetch;
  prefetch.sums[SIBLING] =
      slot_histogram(engine, build->nodes[SIBLING].slot) + span_offset(engine, part->span);
  if (build->is_deepest) prefetch.sums[BUILT] = prefetch.sums[SIBLING];
  return prefetch;
}

// The additions leave the memory idle, so a few cache lines are prefetched with each strip.
KERNEL void prefetch_some(Prefetch *prefetch) {
  if (prefetch->done >= prefetch->size) return;
#pragma GCC unroll 8
  for (int64_t i = 0; i < STRIP_SUMS; i += LINE_SUMS) {
    __builtin_prefetch(prefetch->sums[BUILT] + prefetch->done + i, 0, 2);
    __builtin_prefetch(prefetch->sums[SIBLING] + prefetch->done + i, 0, 2);
  }
  prefetch->done += STRIP_SUMS;
}

// Sums the chunk that was staged last time, tile by tile. Between its strips the gathered rows are
// staged, a few at a time, so that the wait for their memory hides behind the additions.
KERNEL void add_pairs(Builder *builder) {
  int32_t width = builder->span.end - builder->span.begin, tiles = (int32_t)divide_up(width, TILE);
  int32_t share = (int32_t)divide_up(STRIP_ROWS, tiles), staged = 0;
  uint64_t *ready = builder->ready;
  for (int64_t t = 0; t < tiles; t++) {
    uint64_t *sums = (uint64_t *)builder->scratch->accumulators + t * TILE * PAIR_STRIDE;
    for (int32_t first = 0; first < builder->ready_rows; first += STRIP_ROWS) {
      int32_t count = (int32_t)min_i64(STRIP_ROWS, builder->ready_rows - first);
      int32_t end = (int32_t)min_i64(staged + share, builder->gathered);
      stage_rows(builder, staged, end, tiles);
      staged = end;
      prefetch_some(&builder->prefetch);
      const uint8_t *bins = (const uint8_t *)(ready + (t + 1) * STAGE_STRIDE + first);
      // A constant width lets the compiler unroll the row.
#define TILE_OF(n)                                  \
  case n:                                           \
    add_strip(sums, ready + first, bins, count, n); \
    break
      switch (width - t * TILE) {
        TILE_OF(1);
        TILE_OF(2);
        TILE_OF(3);
        TILE_OF(4);
        TILE_OF(5);
        TILE_OF(6);
        TILE_OF(7);
        default:
          add_strip(sums, ready + first, bins, count, TILE);
      }
    }
  }
  stage_rows(builder, staged, builder->gathered, tiles);
  builder->ready = builder->filling;
  builder->filling = ready;
  builder->ready_rows = builder->gathered;
}

KERNEL void flush_pairs(uint64_t *restrict pairs, int64_t *restrict g, int64_t *restrict h,
                        int32_t bins) {
  SIMD_LOOP
  for (int32_t bin = 0; bin < bins; bin++) {
    g[bin] += pair_gradient(pairs[bin]);
    h[bin] += pair_hessian(pairs[bin]);
    pairs[bin] = 0;
  }
}

// With many channels the SIMD lane is the channel, and a row's bin is read once for all of them.
KERNEL void add_vectors(Builder *builder) {
  const Engine *engine = builder->engine;
  const int64_t *rows = builder->scratch->rows, *cell_rows = builder->scratch->cell_rows;
  int64_t lanes = engine->lanes, vectors = lanes / VECTOR_LANES;
  int64_t stride = engine->sources[TRAINING_SET].row_stride;
  int32_t width = builder->span.end - builder->span.begin;
  int32_t limit = engine->training->ordinary_limit;
  const uint8_t *cells = engine->sources[TRAINING_SET].by_row + builder->span.begin;
  Lanes *accumulators = builder->scratch->accumulators;
  for (int32_t i = 0; i < builder->gathered; i++) {
    int64_t ahead = rows[i + PREFETCH_AHEAD / 4];
    __builtin_prefetch(cells + cell_rows[i + PREFETCH_AHEAD / 4] * stride);
    for (int64_t c = 0; c < lanes; c += 16) __builtin_prefetch(builder->coarse + ahead * lanes + c);
    const int32_t *coarse = builder->coarse + rows[i] * lanes;
    int32_t large = 0;
    for (int64_t c = 0; c < lanes; c++) large |= is_large(coarse[c], limit);
    if (large) {
      add_directly(builder, i, i + 1);
      continue;
    }
    const Lanes *values = (const Lanes *)(const void *)coarse;
    const uint8_t *row = cells + cell_rows[i] * stride;
    for (int64_t j = 0; j < width; j++) {
      Lanes *sums = accumulators + (j * BYTE_BINS + row[j]) * vectors;
      for (int64_t v = 0; v < vectors; v++) sums[v] += values[v];
    }
  }
}

KERNEL void flush(Builder *builder) {
  const Engine *engine = builder->engine;
  int64_t channels = engine->training->shape.channels, lanes = engine->lanes;
  open_histogram(builder);
  for (int64_t j = 0; j < builder->span.end - builder->span.begin; j++) {
    const Feature *feature = stored_feature(engine, builder->span.begin + (int32_t)j);
    int64_t *sums = feature_sums(builder, feature);
    int32_t bins = padded_bins(feature);
    if (lanes == 2) {
      flush_pairs((uint64_t *)builder->scratch->accumulators + j * PAIR_STRIDE, sums, sums + bins,
                  bins);
      continue;
    }
    int32_t *vectors = (int32_t *)builder->scratch->accumulators + j * BYTE_BINS * lanes;
    for (int64_t c = 0; c < channels; c++) {
      for (int64_t bin = 0; bin < bins; bin++) sums[c * bins + bin] += vectors[bin * lanes + c];
    }
    CLEAR(vectors, bins * lanes);
  }
  builder->unflushed = 0;
}

KERNEL bool is_accumulated(const Engine *engine, Span span) {
  return span.begin < engine->training->binning.narrow && !engine->step->places;
}

KERNEL void add_gathered(Builder *builder) {
  const Engine *engine = builder->engine;
  if (!is_accumulated(engine, builder->span)) {
    add_directly(builder, 0, builder->gathered);
  } else {
    if (builder->unflushed + CHUNK_ROWS > FLUSH_ROWS) flush(builder);
    if (engine->lanes == 2) {
      builder->unflushed += builder->ready_rows;
      add_pairs(builder);
    } else {
      builder->unflushed += builder->gathered;
      add_vectors(builder);
    }
  }
  builder->gathered = 0;
}

typedef struct {
  const Engine *engine;
  const BuildTask *part;
  int64_t *histogram;
  BuildMode mode;
  bool is_in_pairs;
} BuildRequest;

KERNEL void build_part(void *context, int64_t task, int32_t thread) {
  (void)task;
  BuildRequest *request = context;
  const Engine *engine = request->engine;
  const BuildTask *part = request->part;
  const Build *build = &engine->step->builds[part->build];
  Builder builder = {.engine = engine,
                     .span = part->span,
                     .histogram = request->histogram,
                     .must_clear = request->mode != ADDS,
                     .prefetch = plan_prefetch(engine, part, request->histogram, request->mode),
                     .coarse = engine->coarse + build->tree * engine->training_rows * engine->lanes,
                     .scratch = &engine->scratch[thread],
                     .filling = engine->scratch[thread].stages,
                     .ready = engine->scratch[thread].stages + STAGE_SIZE};
  const int32_t *cell_rows = engine->sources[TRAINING_SET].cell_rows;
  // Counted from the start of block `b`.
  int32_t first = part->first_row, end = first + part->rows;
  for (int32_t b = engine->page.first_block; end > 0; b++) {
    Segment segment = node_segments(engine, b, build->nodes[BUILT].node)[SAMPLED];
    const uint16_t *list = block_list(engine, build->tree, &engine->blocks[b]) + segment.begin;
    int64_t start = engine->blocks[b].start, stop = min_i64(end, segment.count);
    for (int64_t done = max_i64(first, 0); done < stop;) {
      int32_t count = (int32_t)min_i64(stop - done, CHUNK_ROWS - builder.gathered);
      int64_t *rows = builder.scratch->rows + builder.gathered;
      for (int32_t i = 0; i < count; i++) rows[i] = start + list[done + i];
      for (int32_t i = 0; i < count && cell_rows; i++) {
        builder.scratch->cell_rows[builder.gathered + i] = cell_rows[rows[i]] - 1;
      }
      done += count;
      builder.gathered += count;
      if (builder.gathered == CHUNK_ROWS) add_gathered(&builder);
    }
    first -= segment.count;
    end -= segment.count;
  }
  while (builder.gathered + builder.ready_rows > 0) add_gathered(&builder);
  request->is_in_pairs = request->mode == MAY_LEAVE_PAIRS && builder.must_clear &&
                         engine->lanes == 2 && is_accumulated(engine, part->span);
  if (request->is_in_pairs) return;
  open_histogram(&builder);
  if (builder.unflushed > 0) flush(&builder);
}
SIMD_TASK(build_part);

uint64_t *cpu_build_histogram(const Engine *engine, const BuildTask *part, int64_t *histogram,
                              BuildMode mode, int32_t thread) {
  BuildRequest request = {.engine = engine, .part = part, .mode = mode};
  request.histogram = histogram;
  build_part_for[engine->isa](&request, 0, thread);
  return request.is_in_pairs ? engine->scratch[thread].accumulators : NULL;
}
