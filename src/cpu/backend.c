// Sets up a fit on the CPU.
#include "engine.h"

#define CACHE_BYTES 1e9

// Several trees at once pay only where one is too little work to share among threads.
enum { ROWS_IN_FLIGHT = 1 << 16, MOST_TREES = 16 };

// A forest needs enough subtrees to keep every thread busy.
enum { FOREST_CELLS_IN_FLIGHT = 1 << 22, MOST_FOREST_TREES = 128, SUBTREE_ROWS = 2048 };

// More than FEW_THREADS pay only if each has this many cells. Smaller tasks add so much work that
// hyperthreads can slow a fit down.
enum { FEW_THREADS = 8, CELLS_FOR_EACH_OF_MANY = 300000 };

Isa cpu_widest_isa(void) {
#ifdef HAS_X86_DISPATCH
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return ISA_PORTABLE;
  bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  return has_avx512 ? ISA_AVX512 : ISA_AVX2;
#else
  return ISA_PORTABLE;
#endif
}

static bool allocate_matrix(Job *job, int64_t rows, int64_t columns, MutableView *matrix) {
  double *data = NULL;
  RESERVE(job, data, rows * columns);
  *matrix = mutable_matrix(data, rows, columns);
  return true;
}

static bool allocate_rows(Engine *engine, int64_t trees) {
  Job *job = engine->job;
  const Training *training = engine->training;
  int32_t channels = training->shape.channels;
  engine->lanes = channels == 2 ? 2 : (int32_t)round_up(channels, VECTOR_LANES);
  TRY(allocate_matrix(job, engine->all_rows, score_columns(training), &engine->scores));
  TRY(allocate_matrix(job, engine->training_rows, training->planes, &engine->gradients));
  RESERVE(job, engine->coarse, trees * engine->training_rows * engine->lanes);
  RESERVE(job, engine->lists, trees * engine->all_rows);
  RESERVE(job, engine->shuffles, 1);
  prepare_byte_shuffles(engine->shuffles);
  RESERVE(job, engine->row_labels, trees * engine->all_rows);
  RESERVE(job, engine->scratch, job->threads);
  CLEAR(engine->scratch, job->threads);
  for (int32_t thread = 0; thread < job->threads; thread++) {
    Scratch *scratch = &engine->scratch[thread];
    RESERVE(job, scratch->rights, MAX_BLOCK_ROWS);
    RESERVE(job, scratch->exponent_counts, (int64_t)training->planes * EXPONENTS);
  }
  return true;
}

typedef struct {
  const Engine *engine;
  const double *intercept;
} FirstScores;

static void start_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const FirstScores *work = context;
  const Engine *engine = work->engine;
  const Block block = engine->blocks[task];
  const View offset = engine->training->sets[block.set].offset;
  for (int32_t k = 0; k < engine->training->objective.output_count; k++) {
    double *score = mutable_column(&engine->scores, block.start, k), intercept = work->intercept[k];
    for (int32_t i = 0; i < block.rows; i++)
      score[i] = first_score(&offset, block.first + i, k, intercept);
  }
}

static bool cpu_start_scores(Engine *engine, const double *intercept) {
  FirstScores work = {engine, intercept};
  parallel_for(engine->job, engine->block_count, (double)shape_size(&engine->scores.shape),
               start_block, &work);
  return true;
}

static bool cpu_read_scores(Engine *engine, int32_t set, View *scores) {
  *scores = set_scores(engine->training, set, view_of(engine->scores));
  return true;
}

static bool cpu_read_gradients(Engine *engine, double *planes) {
  COPY(planes, engine->gradients.data, shape_size(&engine->gradients.shape));
  return true;
}

static int32_t boosting_threads(const Job *job, const Training *training) {
  double cells =
      table_cells(&training->sets[TRAINING_SET].table) * training->objective.output_count;
  return (int32_t)smaller(job->threads, larger(FEW_THREADS, cells / CELLS_FOR_EACH_OF_MANY));
}

static bool cpu_open(Job *job, int32_t isa, const Training *training, Engine **opened,
                     Capacity *capacity) {
  if (!training->forest) job->threads = boosting_threads(job, training);
  RESERVE(job, *opened, 1);
  Engine *engine = *opened;
  int64_t rows = training->sets[TRAINING_SET].table.rows;
  *engine = (Engine){.job = job,
                     .isa = (Isa)isa,
                     .training = training,
                     .training_rows = rows,
                     .all_rows = rows + training->sets[VALIDATION_SET].table.rows};
  int64_t trees =
      training->forest
          ? min_i64(FOREST_CELLS_IN_FLIGHT / rows / training->shape.channels, MOST_FOREST_TREES)
          : min_i64(ROWS_IN_FLIGHT / max_i64(rows, 1), MOST_TREES);
  TRY(cpu_plan_pages(engine));
  *capacity =
      plan_capacity(training, engine->is_concatenated ? 1 : trees, CACHE_BYTES, SUBTREE_ROWS);
  capacity->defers_unsampled = engine->is_concatenated;
  TRY(allocate_rows(engine, capacity->trees) && cpu_prepare_small_nodes(engine, capacity));
  engine->slots = capacity->slots;
  return cpu_prepare_histograms(engine) && cpu_prepare_search(engine) &&
         cpu_prepare_sparse(engine) &&
         (engine->is_paged ? cpu_open_pages(engine) : cpu_bin(engine, capacity->trees));
}

// The job owns all of the engine's memory.
static void cpu_close(Engine *engine) { (void)engine; }

static bool cpu_read_histogram(Engine *engine, int32_t slot, int64_t *histogram) {
  COPY(histogram, slot_histogram(engine, slot), histogram_size(engine->training));
  return true;
}

static bool cpu_read_view(Job *job, int32_t isa, View view, int64_t span, Order order,
                          double *out) {
  (void)job, (void)isa, (void)span;
  for (int64_t i = 0; i < shape_size(&view.shape); i++) out[i] = view_read_flat(&view, i, order);
  return true;
}

static bool cpu_start_trees(Engine *engine, const Batch *batch) {
  TRY(cpu_fill_roots(engine, batch));
  return engine->is_concatenated ? cpu_concatenate(engine) : cpu_start_sparse(engine);
}

const Backend cpu_backend = {.open = cpu_open,
                             .close = cpu_close,
                             .start_scores = cpu_start_scores,
                             .read_scores = cpu_read_scores,
                             .gradients = cpu_gradients,
                             .reweigh = cpu_reweigh,
                             .sketch = cpu_sketch,
                             .sum_norms = cpu_sum_norms,
                             .read_gradients = cpu_read_gradients,
                             .start_trees = cpu_start_trees,
                             .step = cpu_step,
                             .move_unsampled = cpu_move_unsampled,
                             .grow_subtrees = cpu_grow_subtrees,
                             .sum_leaves = cpu_sum_leaves,
                             .add_leaves = cpu_add_leaves,
                             .sum_moments = cpu_sum_moments,
                             .add_linear_leaves = cpu_add_linear_leaves,
                             .measure = cpu_measure,
                             .area = cpu_area,
                             .keep = cpu_keep,
                             .ordered_pass = cpu_ordered_pass,
                             .read_histogram = cpu_read_histogram,
                             .predict = cpu_predict,
                             .explain = cpu_explain,
                             .read_view = cpu_read_view};
