// Builds histograms. Ordinary rows go to 32-bit accumulators, which are flushed before they can
// overflow; large ones, and wide features, go straight to the 64-bit histogram.
#include "engine.h"

enum {
  PAIR_SPAN = 64,               // features of a task, with two channels
  VECTOR_SPAN_BYTES = 1 << 18,  // of its accumulators, with more
  TILE = 8,                     // features whose accumulators stay in the first-level cache
  PAIR_STRIDE = BYTE_BINS + 8,  // keeps the same bin of different features in different cache sets
  PREFETCH_AHEAD = 24
};

typedef int32_t Lanes __attribute__((vector_size(VECTOR_LANES * sizeof(int32_t)), may_alias));

typedef struct {
  const Engine *engine;
  Span span;
  int64_t *histogram;
  const int32_t *coarse;
  const Scratch *scratch;
  int32_t gathered;
  int32_t unflushed;
} Builder;

bool cpu_prepare_histograms(Engine *engine) {
  Job *job = engine->job;
  const Binning *binning = &engine->training->binning;
  int64_t lanes = engine->lanes;
  int64_t feature_bytes = (lanes == 2 ? PAIR_STRIDE : BYTE_BINS) * lanes * 4;
  engine->span_width =
      lanes == 2 ? PAIR_SPAN : (int32_t)max_i64(1, VECTOR_SPAN_BYTES / feature_bytes);
  int64_t most_bins = (int64_t)engine->span_width * BYTE_BINS;
  for (int32_t j = 0; j < binning->count; j++) {
    most_bins = max_i64(most_bins, padded_bins(&binning->features[j]));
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
    RESERVE(job, scratch->pairs, CHUNK_ROWS);
  }
  return true;
}

KERNEL int64_t *feature_sums(const Builder *builder, const Feature *feature) {
  const Engine *engine = builder->engine;
  return builder->histogram + histogram_offset(feature, engine->training->shape.channels, 0) -
         span_offset(engine, builder->span);
}

KERNEL void add_directly(const Builder *builder, const int64_t *rows, int32_t count) {
  const Engine *engine = builder->engine;
  int64_t channels = engine->training->shape.channels, lanes = engine->lanes;
  for (int32_t place = builder->span.begin; place < builder->span.end; place++) {
    const Feature feature = *stored_feature(engine, place);
    const uint8_t *cells = column_cells(engine, &feature, 0);
    int64_t *sums = feature_sums(builder, &feature), stride = padded_bins(&feature);
    for (int32_t i = 0; i < count; i++) {
      int64_t *bin = sums + load_bin(cells, feature.width, rows[i]);
      const int32_t *coarse = builder->coarse + rows[i] * lanes;
      for (int64_t c = 0; c < channels; c++) bin[c * stride] += coarse[c];
    }
  }
}

KERNEL void add_pair_tile(uint64_t *restrict accumulators, const uint8_t *restrict cells,
                          int64_t stride, const int64_t *restrict rows,
                          const uint64_t *restrict pairs, int32_t count, int32_t width,
                          int32_t prefetch_bytes) {
  for (int32_t i = 0; i < count; i++) {
    if (prefetch_bytes > 0) {
      const uint8_t *ahead = cells + rows[i + PREFETCH_AHEAD] * stride;
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + prefetch_bytes - 1);
    }
    const uint8_t *row = cells + rows[i] * stride;
    uint64_t pair = pairs[i];
#pragma GCC unroll 16
    for (int64_t j = 0; j < width; j++) accumulators[j * PAIR_STRIDE + row[j]] += pair;
  }
}

// One 64-bit add serves both channels: the hessian is never negative, so it takes the low half.
KERNEL void add_pairs(const Builder *builder) {
  const Engine *engine = builder->engine;
  int64_t *rows = builder->scratch->rows;
  uint64_t *pairs = builder->scratch->pairs;
  int32_t limit = engine->training->ordinary_limit, count = builder->gathered;
  for (int32_t i = 0; i < count; i++) {
    int32_t g = builder->coarse[2 * rows[i]], h = builder->coarse[2 * rows[i] + 1];
    pairs[i] = (uint64_t)g << 32 | (uint32_t)h;
    if (__builtin_expect(is_large(g, limit) || h > limit, 0)) {
      pairs[i] = 0;
      add_directly(builder, rows + i, 1);
    }
  }
  int64_t stride = engine->training->binning.narrow;
  int32_t width = builder->span.end - builder->span.begin;
  for (int32_t done = 0; done < width;) {
    uint64_t *sums = (uint64_t *)builder->scratch->accumulators + (int64_t)done * PAIR_STRIDE;
    const uint8_t *cells = engine->by_row + builder->span.begin + done;
    int32_t tile = (int32_t)min_i64(TILE, width - done), ahead = done == 0 ? width : 0;
    // A constant width lets the compiler unroll the row.
#define TILE_OF(n)                                                    \
  case n:                                                             \
    add_pair_tile(sums, cells, stride, rows, pairs, count, n, ahead); \
    break
    switch (tile) {
      TILE_OF(1);
      TILE_OF(2);
      TILE_OF(3);
      TILE_OF(4);
      TILE_OF(5);
      TILE_OF(6);
      TILE_OF(7);
      default:
        add_pair_tile(sums, cells, stride, rows, pairs, count, TILE, ahead);
    }
    done += tile;
  }
}

KERNEL void flush_pairs(uint64_t *restrict pairs, int64_t *restrict g, int64_t *restrict h,
                        int32_t bins) {
  SIMD_LOOP
  for (int32_t bin = 0; bin < bins; bin++) {
    // Extends the sign of the high half without a 64-bit arithmetic shift, which AVX2 lacks.
    g[bin] += (int64_t)(pairs[bin] >> 32 ^ 0x80000000) - 0x80000000LL;
    h[bin] += (int64_t)(pairs[bin] & 0xFFFFFFFF);
    pairs[bin] = 0;
  }
}

// With many channels the SIMD lane is the channel, and a row's bin is read once for all of them.
KERNEL void add_vectors(const Builder *builder) {
  const Engine *engine = builder->engine;
  const int64_t *rows = builder->scratch->rows;
  int64_t lanes = engine->lanes, vectors = lanes / VECTOR_LANES;
  int64_t stride = engine->training->binning.narrow;
  int32_t width = builder->span.end - builder->span.begin;
  int32_t limit = engine->training->ordinary_limit;
  const uint8_t *cells = engine->by_row + builder->span.begin;
  Lanes *accumulators = builder->scratch->accumulators;
  for (int32_t i = 0; i < builder->gathered; i++) {
    int64_t ahead = rows[i + PREFETCH_AHEAD / 4];
    __builtin_prefetch(cells + ahead * stride);
    for (int64_t c = 0; c < lanes; c += 16) __builtin_prefetch(builder->coarse + ahead * lanes + c);
    const int32_t *coarse = builder->coarse + rows[i] * lanes;
    int32_t large = 0;
    for (int64_t c = 0; c < lanes; c++) large |= is_large(coarse[c], limit);
    if (large) {
      add_directly(builder, rows + i, 1);
      continue;
    }
    const Lanes *values = (const Lanes *)(const void *)coarse;
    const uint8_t *row = cells + rows[i] * stride;
    for (int64_t j = 0; j < width; j++) {
      Lanes *sums = accumulators + (j * BYTE_BINS + row[j]) * vectors;
      for (int64_t v = 0; v < vectors; v++) sums[v] += values[v];
    }
  }
}

KERNEL void flush(Builder *builder) {
  const Engine *engine = builder->engine;
  int64_t channels = engine->training->shape.channels, lanes = engine->lanes;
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

KERNEL void add_gathered(Builder *builder) {
  if (builder->span.begin >= builder->engine->training->binning.narrow) {
    add_directly(builder, builder->scratch->rows, builder->gathered);
  } else {
    if (builder->unflushed + builder->gathered > FLUSH_ROWS) flush(builder);
    if (builder->engine->lanes == 2) {
      add_pairs(builder);
    } else {
      add_vectors(builder);
    }
    builder->unflushed += builder->gathered;
  }
  builder->gathered = 0;
}

typedef struct {
  const Engine *engine;
  const PartTask *part;
  int64_t *histogram;
} BuildRequest;

KERNEL void build_part(void *context, int64_t task, int32_t thread) {
  (void)task;
  const BuildRequest *request = context;
  const Engine *engine = request->engine;
  const PartTask *part = request->part;
  const Build *build = &engine->step->builds[part->build];
  Builder builder = {.engine = engine,
                     .span = part->span,
                     .histogram = request->histogram,
                     .coarse = engine->coarse + build->tree * engine->training_rows * engine->lanes,
                     .scratch = &engine->scratch[thread]};
  CLEAR(builder.histogram, span_size(engine, part->span));
  for (int32_t b = part->first_block; b < part->end_block; b++) {
    Segment segment = node_segments(engine, b, build->nodes[BUILT].node)[SAMPLED];
    const uint16_t *list = block_list(engine, build->tree, &engine->blocks[b]) + segment.begin;
    int64_t start = engine->blocks[b].start;
    for (int32_t done = 0; done < segment.count;) {
      int32_t count = (int32_t)min_i64(segment.count - done, CHUNK_ROWS - builder.gathered);
      int64_t *rows = builder.scratch->rows + builder.gathered;
      for (int32_t i = 0; i < count; i++) rows[i] = start + list[done + i];
      done += count;
      builder.gathered += count;
      if (builder.gathered == CHUNK_ROWS) add_gathered(&builder);
    }
  }
  add_gathered(&builder);
  if (builder.unflushed > 0) flush(&builder);
}
SIMD_TASK(build_part);

void cpu_build_histogram(const Engine *engine, const PartTask *part, int64_t *histogram,
                         int32_t thread) {
  BuildRequest request = {engine, part, NULL};
  request.histogram = histogram;
  build_part_for[engine->isa](&request, 0, thread);
}
