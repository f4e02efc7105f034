// Searches a node of few rows from those rows. A stored histogram would cost more to clear,
// subtract and scan than the rows do to add, and on wide data more memory than the data.
#include "engine.h"

enum { MOST_SMALL_ROWS = 8192 };

KERNEL bool is_screened(const Feature *feature) {
  return feature->kind == FEATURE_NUMERIC && feature->width == 1;
}

// With this many columns to a node, screening them beats a subtree's search. Not so with classes,
// whose small nodes have many ties.
static bool is_wide_forest(const Training *training) {
  enum { FEWEST_SCREENED = 64 };
  return training->shape.outputs == 1 && training->column_draw.mtry >= FEWEST_SCREENED &&
         training->binning.narrow - training->binning.factors > training->binning.count / 2;
}

// The rows at which a node's children cost as much to search from their rows as by subtraction.
// Costs are in cells, as in plan.c, and were fitted to timings.
static int32_t choose_small_rows(const Engine *engine) {
  enum { FIXED_BINS = 64, EXACT_SEARCHES = 12 };
  const Training *training = engine->training;
  const Binning *binning = &training->binning;
  if (engine->job->comm || (training->forest && !is_wide_forest(training))) return 0;
  // A histogram's search skips hopeless features too, but only with one output.
  double saved = 0, screened_bin = training->shape.outputs == 1 ? 4 : 16;
  for (int32_t place = 0; place < binning->dense; place++) {
    const Feature *feature = stored_feature(engine, place);
    saved += (feature->bins + FIXED_BINS) * (is_screened(feature) ? screened_bin : 0.5);
  }
  double searched = smaller(1, (double)training->column_draw.mtry / binning->count);
  double rows = smaller(saved / (searched * binning->dense + EXACT_SEARCHES), MOST_SMALL_ROWS);
  // In a large store, a small node's rows would each be read from a page that is no longer current.
  return engine->is_paged && !engine->is_concatenated && (double)engine->training_rows > rows
             ? 0
             : (int32_t)rows;
}

static bool reserve_scratch(const Engine *engine, SmallScratch *scratch) {
  Job *job = engine->job;
  const Training *training = engine->training;
  int64_t rows = min_i64(engine->small_rows, engine->training_rows), bins = 0;
  for (int32_t place = 0; place < training->binning.dense; place++)
    bins = max_i64(bins, stored_feature(engine, place)->bins);
  RESERVE(job, scratch->rows, rows);
  RESERVE(job, scratch->row_bins, rows);
  RESERVE(job, scratch->totals, training->shape.channels);
  RESERVE(job, scratch->candidates, feature_words(training->binning.count));
  RESERVE(job, scratch->sums, bins * training->shape.channels);
  RESERVE(job, scratch->filled_bins, divide_up(bins, 32));
  CLEAR(scratch->filled_bins, divide_up(bins, 32));
  RESERVE(job, scratch->compact_bins, bins);
  RESERVE(job, scratch->original_bins, bins);
  RESERVE(job, scratch->screen.bins, rows);
  RESERVE(job, scratch->screen.pairs, rows * (training->shape.outputs + 1));
  RESERVE(job, scratch->screen.terms, training->shape.outputs);
  RESERVE(job, scratch->screen.sums, BYTE_BINS);
  RESERVE(job, scratch->screen.scores, BYTE_BINS);
  return true;
}

bool cpu_prepare_small_nodes(Engine *engine, Capacity *capacity) {
  const ForestTraining *forest = engine->training->forest;
  capacity->small_rows = engine->small_rows = choose_small_rows(engine);
  if (engine->small_rows == 0) return true;
  if (forest && forest->subtree_rows == NONE) capacity->subtree_rows = 0;
  // Only larger nodes keep a histogram, and each takes one more while it is split.
  int64_t large_nodes = engine->training_rows / (engine->small_rows + 1) * capacity->trees;
  capacity->slots = (int32_t)clamp_i64(2 * large_nodes, 2, capacity->slots);
  for (int32_t thread = 0; thread < engine->job->threads; thread++)
    TRY(reserve_scratch(engine, &engine->scratch[thread].small));
  return true;
}

typedef struct {
  const Engine *engine;
  SmallScratch *scratch;
  const int32_t *coarse;
  int32_t count;  // of its rows
} SmallNode;

KERNEL SmallNode gather_rows(const Engine *engine, int32_t index, int32_t thread) {
  const Build *build = &engine->step->builds[index];
  SmallNode node = {engine, &engine->scratch[thread].small,
                    engine->coarse + build->tree * engine->training_rows * engine->lanes, 0};
  for (int32_t b = 0; b < engine->training_blocks; b++) {
    Segment segment = node_segments(engine, b, build->nodes[BUILT].node)[SAMPLED];
    const uint16_t *list = block_list(engine, build->tree, &engine->blocks[b]) + segment.begin;
    for (int32_t i = 0; i < segment.count; i++)
      node.scratch->rows[node.count++] = (int32_t)engine->blocks[b].start + list[i];
  }
  return node;
}

KERNEL int64_t cell_row(const SmallNode *node, int32_t i) {
  const int32_t *cell_rows = node->engine->sources[TRAINING_SET].cell_rows;
  return cell_rows ? cell_rows[node->scratch->rows[i]] - 1 : node->scratch->rows[i];
}

KERNEL void read_bins(const SmallNode *node, const Feature *feature) {
  const Layout *layout = &node->engine->sources[TRAINING_SET].layout;
  const uint8_t *cells = first_cell(layout, feature);
  int64_t step = cell_step(layout, feature);
  for (int32_t i = 0; i < node->count; i++)
    node->scratch->row_bins[i] = load_bin(cells, feature->width, cell_row(node, i) * step);
}

// Replaces each row's bin by its rank among the filled ones, and returns how many those are. The
// first two and the last count as filled, since a split there differs from its neighbour's.
KERNEL int32_t drop_empty_bins(const SmallNode *node, int32_t bins) {
  const SmallScratch *scratch = node->scratch;
  scratch->filled_bins[0] = 3;
  set_add(scratch->filled_bins, (uint32_t)bins - 1);
  for (int32_t i = 0; i < node->count; i++) set_add(scratch->filled_bins, scratch->row_bins[i]);
  int32_t length = 0;
  for (int32_t word = 0; 32 * word < bins; word++) {
    for (uint32_t bits = scratch->filled_bins[word]; bits != 0; bits &= bits - 1) {
      int32_t bin = scratch->original_bins[length] = 32 * word + lowest_bit(bits);
      scratch->compact_bins[bin] = length++;
    }
    scratch->filled_bins[word] = 0;
  }
  for (int32_t i = 0; i < node->count; i++)
    scratch->row_bins[i] = (uint32_t)scratch->compact_bins[scratch->row_bins[i]];
  return length;
}

KERNEL CumulativeHist sum_bins(const SmallNode *node, const Feature *feature, int32_t length) {
  const int32_t *rows = node->scratch->rows, *coarse = node->coarse, count = node->count;
  const uint32_t *bins = node->scratch->row_bins;
  int64_t channels = node->engine->training->shape.channels, lanes = node->engine->lanes;
  int64_t *sums = node->scratch->sums;
  CLEAR(sums, channels * length);
  for (int64_t c = 0; c < channels; c++, sums += length) {
    for (int32_t i = 0; i < count; i++) sums[bins[i]] += coarse[rows[i] * lanes + c];
    int64_t running = 0;
    for (int32_t at = 0; at < length; at++) sums[at] = running += sums[at];
  }
  return (CumulativeHist){node->scratch->sums, length, length - 1, INT32_MAX,
                          feature->direction,  0};
}

CumulativeHist cpu_small_node_hist(const Engine *engine, int32_t build, const Feature *feature) {
  SmallNode node = gather_rows(engine, build, 0);
  read_bins(&node, feature);
  return sum_bins(&node, feature, feature->bins);
}

// The screen remembers the best split's sums, and those of the last that lost to it.
KERNEL void search_exactly(const SmallNode *node, SearchTask *task, int32_t place, int32_t thread) {
  const Engine *engine = node->engine;
  const Feature *feature = stored_feature(engine, place);
  int32_t index = engine->training->binning.stored[place], searched_node = 2 * task->build + BUILT;
  bool is_number = feature->kind == FEATURE_NUMERIC,
       drops = is_number && node->count < feature->bins;
  read_bins(node, feature);
  CumulativeHist hist =
      sum_bins(node, feature, drops ? drop_empty_bins(node, feature->bins) : feature->bins);
  if (!is_number) {
    search_node_levels(engine, searched_node, index, &hist, &task->best[BUILT],
                       &engine->scratch[thread]);
    return;
  }
  SearchRule rule = searched_node_rule(engine, searched_node);
  Split found = no_split();
  found.score = larger(task->best[BUILT].score * (1 - 0x1p-16), NO_SCORE);
  search_hist(warp_team(), &rule, &hist, index, &found);
  if (found.feature != index) return;
  BinSums sums = output_bin_sums(&rule, &hist, found.missing, 0);
  LeftPair left = {(int32_t)(sums.g[found.position] - sums.g_skipped),
                   (int32_t)(sums.h[found.position] - sums.h_skipped)};
  if (drops) found.position = node->scratch->original_bins[found.position];
  bool wins = split_beats(&found, &task->best[BUILT]);
  if (wins) task->best[BUILT] = found;
  if (is_screened(feature) && !rule.bounds) node->scratch->screen.known[!wins] = left;
}

// Spare lanes repeat the last place.
KERNEL void stage_bins(const SmallNode *node, int32_t *places, int32_t count) {
  enum { BYTES_AHEAD = 128 };
  const Source source = node->engine->sources[TRAINING_SET];
  uint8_t *restrict staged = node->scratch->screen.bins[0];
  for (int32_t lane = count; lane < SCREEN_LANES; lane++) places[lane] = places[count - 1];
  bool is_run = count == SCREEN_LANES && places[count - 1] - places[0] == count - 1;
  for (int32_t i = 0; i < node->count; i++, staged += SCREEN_LANES) {
    const uint8_t *own = source.by_row + cell_row(node, i) * source.row_stride;
    __builtin_prefetch(own + places[SCREEN_LANES - 1] + BYTES_AHEAD);
    if (is_run) {
      memcpy(staged, own + places[0], SCREEN_LANES);
    } else {
#pragma GCC unroll 16
      for (int32_t lane = 0; lane < SCREEN_LANES; lane++) staged[lane] = own[places[lane]];
    }
  }
}

// Searches the features in the order of their bounds, until none is left that could win.
KERNEL void search_screened(const SmallNode *node, SearchTask *task, int32_t *places, int32_t count,
                            int32_t thread) {
  const Screen *screen = &node->scratch->screen;
  int32_t most_bins = 0;
  for (int32_t i = 0; i < count; i++)
    most_bins = (int32_t)max_i64(most_bins, stored_feature(node->engine, places[i])->bins);
  stage_bins(node, places, count);
  float bounds[SCREEN_LANES];
  screen_features(screen, node->engine->isa, most_bins, bounds);
  for (;;) {
    int32_t top = 0;
    for (int32_t i = 1; i < count; i++) top = bounds[i] > bounds[top] ? i : top;
    if (!screen_may_reach(screen, bounds[top], task->best[BUILT].score)) return;
    bounds[top] = 0;
    search_exactly(node, task, places[top], thread);
  }
}

KERNEL void mark_candidates(const SmallNode *node, const SearchTask *task) {
  const Engine *engine = node->engine;
  const ColumnDraw *draw = &engine->training->column_draw;
  uint64_t key = engine->step->builds[task->build].nodes[BUILT].column_key;
  uint32_t *candidates = node->scratch->candidates;
  int64_t words = feature_words(engine->training->binning.count);
  CLEAR(candidates, words);
  int32_t whole_words = draws_every_column(draw) ? (int32_t)draw->columns.size / 32 : 0;
  memset(candidates, 0xFF, (size_t)whole_words * sizeof *candidates);
  for (int32_t nth = 32 * whole_words; nth < min_i64(draw->mtry, draw->columns.size); nth++)
    set_add(candidates, (uint32_t)sampled_column(draw, key, nth));
  for (int64_t word = 0; word < words && engine->step->allowed; word++)
    candidates[word] &= engine->step->allowed[(2LL * task->build + BUILT) * words + word];
}

KERNEL CumulativeHist sum_totals(const SmallNode *node, const SearchTask *task) {
  const Engine *engine = node->engine;
  int64_t channels = engine->training->shape.channels, *totals = node->scratch->totals;
  for (int64_t c = 0; c < channels; c++) {
    int64_t total = 0;
    for (int32_t i = 0; i < node->count; i++)
      total += node->coarse[(int64_t)node->scratch->rows[i] * engine->lanes + c];
    totals[c] = total;
  }
  if (task->span.begin == 0) COPY(engine->small_totals + task->build * channels, totals, channels);
  return (CumulativeHist){.sums = totals, .stride = 1};
}

// If every row has the same ratio of gradient to hessian, no split gains.
KERNEL bool is_pure(const SmallNode *node) {
  const int64_t *totals = node->scratch->totals;
  for (int32_t i = 0; i < node->count; i++) {
    const int32_t *own = node->coarse + 2LL * node->scratch->rows[i];
    if (own[0] * (double)totals[1] != own[1] * (double)totals[0]) return false;
  }
  return true;
}

typedef struct {
  const Engine *engine;
  SearchTask *task;
} Request;

KERNEL void search_small_node(void *context, int64_t unused, int32_t thread) {
  (void)unused;
  const Engine *engine = ((const Request *)context)->engine;
  SearchTask *task = ((const Request *)context)->task;
  const Binning *binning = &engine->training->binning;
  task->best[BUILT] = task->best[SIBLING] = no_split();
  SmallNode node = gather_rows(engine, task->build, thread);
  SearchRule rule = searched_node_rule(engine, 2LL * task->build + BUILT);
  CumulativeHist totals = sum_totals(&node, task);
  if (node.count < engine->training->min_n || (engine->training->forest && is_pure(&node))) return;
  screen_node(&node.scratch->screen, &rule, &totals, node.coarse, engine->lanes, node.scratch->rows,
              node.count);
  mark_candidates(&node, task);
  int32_t waiting[SCREEN_LANES], count = 0;
  for (int32_t word = 0; word < feature_words(binning->count); word++) {
    for (uint32_t bits = node.scratch->candidates[word]; bits != 0; bits &= bits - 1) {
      const Feature *feature = &binning->features[32 * word + lowest_bit(bits)];
      if (feature->place < task->span.begin || feature->place >= task->span.end) continue;
      if (!is_screened(feature)) {
        search_exactly(&node, task, feature->place, thread);
        continue;
      }
      waiting[count++] = feature->place;
      if (count < SCREEN_LANES) continue;
      search_screened(&node, task, waiting, count, thread);
      count = 0;
    }
  }
  if (count > 0) search_screened(&node, task, waiting, count, thread);
}
SIMD_TASK(search_small_node);

void cpu_search_small_node(const Engine *engine, SearchTask *task, int32_t thread) {
  Request request = {engine, task};
  search_small_node_for[engine->isa](&request, 0, thread);
}
