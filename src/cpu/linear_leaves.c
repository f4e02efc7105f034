// The two passes of linear leaves: summing their moments, and adding them to the scores.
#include "engine.h"

typedef struct {
  const Engine *engine;
  const LeafTerms *terms;
  const double *values;
} LinearPass;

// Some rows of a block that are in one leaf.
typedef struct {
  const Block *block;
  const uint16_t *rows;
  int32_t count;
} LeafRows;

// Each row's level, less `origin`.
KERNEL void read_levels(const Engine *engine, const LeafRows *leaf, const LinearTerm *term,
                        double origin, double *restrict levels) {
  const Training *training = engine->training;
  const Feature *feature = &training->binning.features[term->input];
  const double *of_bin = training->bin_levels + first_bin_level(feature, term->input);
  const Block *block = leaf->block;
  if (engine->is_paged) {
    const Table *store = &engine->stores[block->set];
    for (int32_t i = 0; i < leaf->count; i++) {
      const uint8_t *cell = stored_row(store, block->first + leaf->rows[i]) + feature->row_offset;
      levels[i] = of_bin[load_bin(cell, feature->width, 0)];
    }
  } else if (feature->width == 1) {
    const uint8_t *cells = column_cells(engine, feature, block->start);
    for (int32_t i = 0; i < leaf->count; i++) levels[i] = of_bin[cells[leaf->rows[i]]];
  } else {
    const uint8_t *cells = column_cells(engine, feature, block->start);
    for (int32_t i = 0; i < leaf->count; i++)
      levels[i] = of_bin[load_bin(cells, feature->width, leaf->rows[i])];
  }
  const LinearTerm own = *term;
  SIMD_LOOP
  for (int32_t i = 0; i < leaf->count; i++) levels[i] = filled_level(&own, levels[i]) - origin;
}

KERNEL int64_t sum_products(const double *a, const double *b, int64_t count) {
  int64_t sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < count; i++) sum += rounded_moment(a[i] * b[i]);
  return sum;
}

KERNEL void sum_leaf_rows(const LinearPass *pass, const LeafRows *leaf, int32_t index,
                          const Channel *channels, int64_t *moments) {
  const Engine *engine = pass->engine;
  const LinearTerm *terms = pass->terms->terms + pass->terms->starts[index];
  int32_t count = pass->terms->starts[index + 1] - pass->terms->starts[index];
  // Whole vectors, padded with zeros, save the loops their scalar ends.
  int64_t padded = round_up(leaf->count, VECTOR_LANES);
  double factors[MOST_TERMS + 1][LANES], scaled[LANES], weighted[LANES];
  for (int64_t i = 0; i < padded; i++) factors[0][i] = 1;
  for (int32_t t = 0; t < count; t++) {
    CLEAR(factors[t + 1] + padded - VECTOR_LANES, VECTOR_LANES);
    read_levels(engine, leaf, &terms[t], terms[t].fill, factors[t + 1]);
  }
  for (int32_t c = 0; c < engine->training->leaf_shape.channels; c++) {
    const double *values =
        mutable_column(&engine->gradients, leaf->block->first, channels[c].plane);
    double scale = channels[c].fine_scale * MOMENT_SCALE;
    int64_t *sums =
        moments + moments_before(engine->training->leaf_shape, most_terms(engine->training), c);
    CLEAR(scaled + padded - VECTOR_LANES, VECTOR_LANES);
    for (int32_t i = 0; i < leaf->count; i++) scaled[i] = values[leaf->rows[i]] * scale;
    for (int32_t a = 0; a <= count; a++) {
      if (!channels[c].is_hessian) {
        *sums++ += sum_products(scaled, factors[a], padded);
        continue;
      }
      SIMD_LOOP
      for (int64_t i = 0; i < padded; i++) weighted[i] = scaled[i] * factors[a][i];
      for (int32_t b = 0; b <= a; b++) *sums++ += sum_products(weighted, factors[b], padded);
    }
  }
}

KERNEL LeafRows leaf_rows(const Engine *engine, int64_t block, int32_t tree, Segment segment,
                          int32_t done) {
  const Block *own = &engine->blocks[block];
  return (LeafRows){own, block_list(engine, tree, own) + segment.begin + done,
                    (int32_t)min_i64(LANES, segment.count - done)};
}

KERNEL void sum_block_moments(void *context, int64_t block, int32_t thread) {
  const LinearPass *pass = context;
  const Engine *engine = pass->engine;
  int64_t channels = engine->training->leaf_shape.channels;
  int64_t stride = leaf_moments(engine->training);
  for (int32_t leaf = 0; leaf < engine->leaf_count; leaf++) {
    int32_t node = engine->leaf_nodes[leaf], tree = engine->node_tree[node];
    Segment segment = node_segments(engine, block, node)[SAMPLED];
    for (int32_t done = 0; done < segment.count; done += LANES) {
      LeafRows rows = leaf_rows(engine, block, tree, segment, done);
      sum_leaf_rows(pass, &rows, leaf, engine->batch->leaf_channels + tree * channels,
                    engine->scratch[thread].leaf_sums + leaf * stride);
    }
  }
}
SIMD_TASK(sum_block_moments);

static double term_cells(const Engine *engine) {
  return (double)engine->all_rows * engine->batch->trees * most_terms(engine->training) *
         engine->training->leaf_shape.channels;
}

bool cpu_sum_moments(Engine *engine, const LeafTerms *terms, const int32_t *nodes,
                     int64_t **moments) {
  Job *job = engine->job;
  int64_t size = engine->leaf_count * leaf_moments(engine->training);
  for (int32_t thread = 0; thread < job->threads; thread++) {
    RESERVE(job, engine->scratch[thread].leaf_sums, size);
    CLEAR(engine->scratch[thread].leaf_sums, size);
  }
  engine->leaf_nodes = nodes;
  LinearPass pass = {engine, terms, NULL};
  parallel_for(job, engine->training_blocks, 2 * term_cells(engine),
               sum_block_moments_for[engine->isa], &pass);
  int64_t *total = *moments = engine->scratch[0].leaf_sums;
  for (int32_t thread = 1; thread < job->threads; thread++) {
    for (int64_t i = 0; i < size; i++) total[i] += engine->scratch[thread].leaf_sums[i];
  }
  store_traffic()->passes += engine->is_paged;
  return true;
}

KERNEL void add_leaf_rows(const LinearPass *pass, const LeafRows *leaf, int32_t index,
                          int32_t output) {
  const Engine *engine = pass->engine;
  int64_t width = engine->training->leaf_shape.outputs, first = pass->terms->starts[index];
  int64_t count = pass->terms->starts[index + 1] - first;
  double levels[MOST_TERMS][LANES], sums[LANES];
  for (int64_t t = 0; t < count; t++) {
    const LinearTerm *term = &pass->terms->terms[first + t];
    read_levels(engine, leaf, term, term->centre, levels[t]);
  }
  for (int64_t k = 0; k < width; k++) {
    for (int32_t i = 0; i < leaf->count; i++) sums[i] = pass->values[index * width + k];
    for (int64_t t = 0; t < count; t++) {
      double slope = pass->terms->slopes[(first + t) * width + k];
      SIMD_LOOP
      for (int32_t i = 0; i < leaf->count; i++) sums[i] += slope * levels[t][i];
    }
    double *scores = mutable_column(&engine->scores, leaf->block->start, output + k);
    for (int32_t i = 0; i < leaf->count; i++) scores[leaf->rows[i]] += sums[i];
  }
}

KERNEL void add_block_terms(void *context, int64_t block, int32_t thread) {
  (void)thread;
  const LinearPass *pass = context;
  const Engine *engine = pass->engine;
  for (int32_t leaf = 0; leaf < engine->leaf_count; leaf++) {
    int32_t node = engine->leaf_nodes[leaf], tree = engine->node_tree[node];
    for (int32_t list = 0; list < LISTS; list++) {
      Segment segment = node_segments(engine, block, node)[list];
      for (int32_t done = 0; done < segment.count; done += LANES) {
        LeafRows rows = leaf_rows(engine, block, tree, segment, done);
        add_leaf_rows(pass, &rows, leaf, engine->batch->outputs[tree]);
      }
    }
  }
}
SIMD_TASK(add_block_terms);

bool cpu_add_linear_leaves(Engine *engine, const double *values, const LeafTerms *terms) {
  LinearPass pass = {engine, terms, values};
  parallel_for(engine->job, engine->block_count, term_cells(engine),
               add_block_terms_for[engine->isa], &pass);
  store_traffic()->passes += engine->is_paged;
  return true;
}
