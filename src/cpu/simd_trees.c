#include "simd_trees.h"

#if defined(HAS_X86_DISPATCH)
#include <immintrin.h>
#elif defined(HAS_NEON)
#include <arm_neon.h>
#endif

// A step of a walk takes as long as TESTS_PER_STEP tests.
enum { MOST_SIMD_LEAVES = 256, TESTS_PER_STEP = 80, MOST_BYTE_COLUMNS = 1 << 14 };

typedef struct {
  const Predictor *predictor;
  const BinnedModel *model;
  SimdTrees *simd_trees;
  const PackedTree *tree;
  SimdTree *flat;
  int32_t leaves;
} TreeFlattener;

static uint32_t repeated(int32_t byte) { return (uint8_t)byte * 0x01010101U; }

static int32_t tests_of(const Feature *feature) {
  return feature->kind == FEATURE_NUMERIC ? 1 : (int32_t)divide_up(feature->bins, SET_LEVELS);
}

static SimdTest nth_test(const TreeFlattener *flattener, int32_t index, int32_t nth) {
  const BinnedModel *model = flattener->model;
  const BinnedNode node = model->nodes[index];
  const Feature *feature = &model->features[node.input];
  int32_t first = flattener->simd_trees->first_columns[node.input];
  if (feature->kind == FEATURE_NUMERIC) {
    int32_t run = (node.last_left + node.shift - 1) / BYTE_CUTS;
    return (SimdTest){.limit = repeated(node.last_left - run * BYTE_CUTS + 128),
                      .cells = (first + 2 * run + node.shift) * SIMD_TILE_ROWS,
                      .bit_cells = NONE};
  }
  SimdTest test = {.cells = (first + 1 + nth) * SIMD_TILE_ROWS,
                   .bit_cells = first * SIMD_TILE_ROWS};
  const uint32_t *set = model->sets + model->set_starts[index];
  for (int32_t i = 0, byte = nth * SET_BYTES; i < SET_BYTES && byte * 8 < feature->bins;
       i++, byte++)
    test.set[i] = (uint8_t)(set[byte / 4] >> byte % 4 * 8);
  return test;
}

// NOLINTNEXTLINE(misc-no-recursion): the trees are small
static void flatten_node(TreeFlattener *flattener, int32_t index) {
  const BinnedNode node = flattener->model->nodes[index];
  const PackedTree *tree = flattener->tree;
  int32_t from = flattener->leaves, width = flattener->predictor->width;
  if ((int32_t)node.left == index) {
    double *values = flattener->simd_trees->values + (int64_t)tree->first_leaf * width;
    for (int64_t k = 0; k < width; k++)
      values[k * tree->leaves + from] = leaf_values(flattener->predictor, index)[k];
    flattener->leaves++;
    return;
  }
  SimdTree *flat = flattener->flat;
  SimdTest *tests = flattener->simd_trees->tests + flat->first_test + flat->tests;
  int32_t count = tests_of(&flattener->model->features[node.input]);
  for (int32_t nth = 0; nth < count; nth++) tests[nth] = nth_test(flattener, index, nth);
  tests->advance = repeated(from - flat->last_from);
  flat->last_from = (uint8_t)from;
  flat->tests += count;
  flatten_node(flattener, (int32_t)node.left);
  for (int32_t nth = 0; nth < count; nth++) tests[nth].jump = repeated(flattener->leaves - from);
  flatten_node(flattener, (int32_t)node.left + 1);
}

// NONE if it is quicker to walk.
static int64_t count_tests(const BinnedModel *model, const PackedTree *tree) {
  if (tree->leaves > MOST_SIMD_LEAVES) return NONE;
  int64_t tests = 0;
  for (int32_t index = tree->root; index < tree->root + 2 * tree->leaves - 1; index++) {
    const BinnedNode node = model->nodes[index];
    if ((int32_t)node.left != index) tests += tests_of(&model->features[node.input]);
  }
  return tests <= (int64_t)TESTS_PER_STEP * tree->depth ? tests : NONE;
}

bool simd_trees_create(Job *job, const Predictor *predictor, const BinnedModel *model,
                       SimdTrees *simd_trees) {
  RESERVE(job, simd_trees->first_columns, predictor->input_count + 1LL);
  int32_t *first = simd_trees->first_columns;
  first[0] = 0;
  for (int32_t input = 0; input < predictor->input_count; input++) {
    const Feature *feature = &model->features[input];
    first[input + 1] = first[input] + (feature->kind == FEATURE_NUMERIC
                                           ? 2 * (int32_t)divide_up(feature->bins - 2, BYTE_CUTS)
                                           : 1 + tests_of(feature));
  }
  int64_t all_tests = 0;
  for (int32_t t = 0; t < predictor->tree_count; t++)
    all_tests += max_i64(0, count_tests(model, &predictor->trees[t]));
  if (all_tests == 0 || first[predictor->input_count] > MOST_BYTE_COLUMNS) return true;
  RESERVE(job, simd_trees->trees, predictor->tree_count);
  RESERVE(job, simd_trees->tests, all_tests);
  RESERVE(job, simd_trees->values, predictor->value_count);
  for (int64_t t = 0, first_test = 0; t < predictor->tree_count; t++) {
    const PackedTree *tree = &predictor->trees[t];
    SimdTree *flat = &simd_trees->trees[t];
    *flat = (SimdTree){first_test, count_tests(model, tree) == NONE ? NONE : 0, 0};
    if (flat->tests == NONE) continue;
    TreeFlattener flattener = {predictor, model, simd_trees, tree, flat, 0};
    flatten_node(&flattener, tree->root);
    first_test += flat->tests;
  }
  return true;
}

void simd_trees_free(Job *job, const SimdTrees *simd_trees) {
  job_free(job, simd_trees->trees);
  job_free(job, simd_trees->tests);
  job_free(job, simd_trees->values);
  job_free(job, simd_trees->first_columns);
}

#define EACH_VECTOR(count) UNROLLED for (int32_t v = 0; v < (count); v++)

#ifdef HAS_NEON
static void sweep_portably(const SimdTest *test, const SimdTest *end, const uint8_t *bytes,
                           uint8_t *leaves) {
  enum { WIDTH = sizeof(uint8x16_t), VECTORS = SIMD_TILE_ROWS / WIDTH };
  uint8x16_t at[VECTORS];
  EACH_VECTOR(VECTORS) at[v] = vdupq_n_u8(0);
  for (; test < end; test++) {
    const uint8_t *cells = bytes + test->cells;
    uint8x16_t advance = vdupq_n_u8((uint8_t)test->advance), jump = vdupq_n_u8((uint8_t)test->jump);
    if (test->bit_cells == NONE) {
      int8x16_t limit = vdupq_n_s8((int8_t)test->limit);
      EACH_VECTOR(VECTORS) {
        uint8x16_t moves = vcgtq_s8(vreinterpretq_s8_u8(vld1q_u8(cells + v * WIDTH)), limit);
        at[v] = vmaxq_u8(vsubq_u8(at[v], advance), vandq_u8(jump, moves));
      }
      continue;
    }
    uint8x16_t set = vld1q_u8(test->set);
    EACH_VECTOR(VECTORS) {
      uint8x16_t moves = vtstq_u8(vqtbl1q_u8(set, vld1q_u8(cells + v * WIDTH)),
                                  vld1q_u8(bytes + test->bit_cells + v * WIDTH));
      at[v] = vmaxq_u8(vsubq_u8(at[v], advance), vandq_u8(jump, moves));
    }
  }
  EACH_VECTOR(VECTORS) vst1q_u8(leaves + v * WIDTH, at[v]);
}
#else
static void sweep_portably(const SimdTest *test, const SimdTest *end, const uint8_t *bytes,
                           uint8_t *restrict at) {
  CLEAR(at, SIMD_TILE_ROWS);
  for (; test < end; test++) {
    const uint8_t *cells = bytes + test->cells;
    uint8_t advance = (uint8_t)test->advance, jump = (uint8_t)test->jump;
    int8_t limit = (int8_t)test->limit, in_set[SIMD_TILE_ROWS];
    if (test->bit_cells != NONE) {
      for (int32_t i = 0; i < SIMD_TILE_ROWS; i++) {
        in_set[i] = (int8_t)((cells[i] < SET_BYTES) &
                             ((test->set[cells[i] % SET_BYTES] & bytes[test->bit_cells + i]) != 0));
      }
      cells = (const uint8_t *)in_set;
    }
    SIMD_LOOP
    for (int32_t i = 0; i < SIMD_TILE_ROWS; i++) {
      uint8_t own = (uint8_t)(at[i] - advance), least = (int8_t)cells[i] > limit ? jump : 0;
      at[i] = own > least ? own : least;
    }
  }
}
#endif

#ifdef HAS_X86_DISPATCH
TARGET("avx2")
static void sweep_avx2(const SimdTest *test, const SimdTest *end, const uint8_t *bytes,
                       uint8_t *leaves) {
  enum { VECTORS = SIMD_TILE_ROWS / sizeof(__m256i) };
  const __m256i zero = _mm256_setzero_si256();
  __m256i at[VECTORS];
  EACH_VECTOR(VECTORS) at[v] = zero;
  for (; test < end; test++) {
    const __m256i *cells = (const void *)(bytes + test->cells);
    __m256i advance = _mm256_set1_epi32((int)test->advance),
            jump = _mm256_set1_epi32((int)test->jump);
    EACH_VECTOR(VECTORS) at[v] = _mm256_sub_epi8(at[v], advance);
    if (test->bit_cells == NONE) {
      __m256i limit = _mm256_set1_epi32((int)test->limit);
      EACH_VECTOR(VECTORS)
      at[v] = _mm256_max_epu8(at[v], jump & _mm256_cmpgt_epi8(cells[v], limit));
      continue;
    }
    const __m256i *bits = (const void *)(bytes + test->bit_cells);
    __m256i set = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)test->set));
    EACH_VECTOR(VECTORS) {
      __m256i stays = _mm256_cmpeq_epi8(_mm256_shuffle_epi8(set, cells[v]) & bits[v], zero);
      at[v] = _mm256_max_epu8(at[v], _mm256_andnot_si256(stays, jump));
    }
  }
  EACH_VECTOR(VECTORS) _mm256_storeu_si256((__m256i *)(void *)leaves + v, at[v]);
}

TARGET("avx512f,avx512bw")
static void sweep_avx512(const SimdTest *test, const SimdTest *end, const uint8_t *bytes,
                         uint8_t *leaves) {
  enum { VECTORS = SIMD_TILE_ROWS / sizeof(__m512i) };
  __m512i at[VECTORS];
  EACH_VECTOR(VECTORS) at[v] = _mm512_setzero_si512();
  for (; test < end; test++) {
    const __m512i *cells = (const void *)(bytes + test->cells);
    __m512i advance = _mm512_set1_epi32((int)test->advance),
            jump = _mm512_set1_epi32((int)test->jump);
    __mmask64 moves[VECTORS];
    if (test->bit_cells == NONE) {
      __m512i limit = _mm512_set1_epi32((int)test->limit);
      EACH_VECTOR(VECTORS) moves[v] = _mm512_cmpgt_epi8_mask(cells[v], limit);
    } else {
      const __m512i *bits = (const void *)(bytes + test->bit_cells);
      __m512i set = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)test->set));
      EACH_VECTOR(VECTORS)
      moves[v] = _mm512_test_epi8_mask(_mm512_shuffle_epi8(set, cells[v]), bits[v]);
    }
    EACH_VECTOR(VECTORS) {
      at[v] = _mm512_sub_epi8(at[v], advance);
      at[v] = _mm512_mask_max_epu8(at[v], moves[v], at[v], jump);
    }
  }
  EACH_VECTOR(VECTORS) _mm512_storeu_si512((__m512i *)(void *)leaves + v, at[v]);
}
#else
#define sweep_avx2 sweep_portably
#define sweep_avx512 sweep_portably
#endif

void find_simd_leaves(Isa isa, const SimdTrees *simd_trees, int32_t tree, const uint8_t *bytes,
                      uint8_t *leaves) {
  static void (*const sweeps[ISAS])(const SimdTest *, const SimdTest *, const uint8_t *,
                                    uint8_t *) = {sweep_portably, sweep_avx2, sweep_avx512};
  const SimdTree flat = simd_trees->trees[tree];
  const SimdTest *tests = simd_trees->tests + flat.first_test;
  sweeps[isa](tests, tests + flat.tests, bytes, leaves);
  SIMD_LOOP
  for (int32_t i = 0; i < SIMD_TILE_ROWS; i++) leaves[i] = (uint8_t)(leaves[i] + flat.last_from);
}
