// Drives the C core without R, for a platform on which R cannot be run. It prints a hash of each
// case's model, predictions and SHAP values, and fails unless every instruction set, number of
// threads and way of holding the data gives that hash.
#include <stdio.h>

#include "../src/boost/boost.h"
#include "../src/cpu/cpu.h"
#include "../src/data/store.h"
#include "../src/forest/grow_forest.h"
#include "../src/model/shap.h"

enum { ROWS = 40000, COLUMNS = 12, MOST_OUTPUTS = 3, TREES = 3, EXPLAINED_ROWS = 200 };

static const char cache_path[] = "Z\xc3\xbcrich \xe6\x97\xa5\xe6\x9c\xac.page";
static const int32_t levels[COLUMNS] = {3, 40, 300};
static double cells[COLUMNS][ROWS], numbers[ROWS], classes[ROWS], times[2][ROWS];

typedef struct {
  const char *name;
  LossKind loss;
  Link link;
  int32_t outputs;
  double *labels;
  bool is_linear;
  bool is_forest;
} Case;

static const Case cases[] = {{"squared", LOSS_squared, LINK_IDENTITY, 1, numbers, false, false},
                             {"linear", LOSS_squared, LINK_IDENTITY, 1, numbers, true, false},
                             {"quantile", LOSS_quantile, LINK_IDENTITY, 1, numbers, false, false},
                             {"classes", LOSS_multinomial, LINK_SOFTMAX, 3, classes, false, false},
                             {"normal", LOSS_distribution, LINK_FAMILY, 2, numbers, false, false},
                             {"cox", LOSS_cox, LINK_LOG, 1, times[0], false, false},
                             {"forest", LOSS_multinomial, LINK_SOFTMAX, 3, classes, false, true}};

static double uniform(int64_t row, int32_t column) {
  return (double)(hash_with(hash_with(1, (uint64_t)column), (uint64_t)row) >> 11) * 0x1p-53;
}

static void draw_data(void) {
  for (int64_t row = 0; row < ROWS; row++) {
    for (int32_t j = 0; j < COLUMNS; j++)
      cells[j][row] =
          levels[j] ? floor(uniform(row, j) * levels[j]) + 1 : 1 / (0.01 + uniform(row, j));
    numbers[row] = fmod(cells[1][row], 3) + 1 / cells[3][row] * cells[0][row] + uniform(row, -1);
    classes[row] = fmod(floor(numbers[row]), 3);
    times[0][row] = numbers[row];
    times[1][row] = uniform(row, -2) < 0.3 ? (double)INFINITY : numbers[row];
    if (row % 7 == 0) cells[3][row] = cells[1][row] = NAN;
  }
}

static uint64_t with_doubles(uint64_t hash, const double *values, int64_t count) {
  for (int64_t i = 0; i < count; i++) hash = hash_with(hash, bits_of(values[i]));
  return hash;
}

// The first call writes the file.
static bool map_table(Job *job, const BinSettings *bins, Column *columns, Table *table) {
  Binning *binning = NULL;
  RESERVE(job, binning, 1);
  TRY(binning_create(job, table, bins, binning));
  if (create_private_file(cache_path)) {
    uint8_t *bytes = NULL;
    size_t size = (size_t)store_size(binning, ROWS);
    RESERVE(job, bytes, (int64_t)size);
    CLEAR(bytes, size);
    FILE *file = open_for_writing(cache_path, true);
    TRY(file && store_pack(job, binning, table, bytes + STORE_HEADER));
    TRY(fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
  }
  const Mapping *mapping = job_map(job, cache_path);
  TRY(mapping);
  table->store = (Store){.page_rows = ROWS / 3, .is_mapped = true};
  store_open(binning, mapping->bytes, columns, table);
  return true;
}

static bool hash_model(Job *job, int32_t isa, const Ensemble *ensemble, Predictor *predictor,
                       const Table *table, uint64_t *hash) {
  static double out[ROWS * MOST_OUTPUTS];
  double baseline[MOST_OUTPUTS];
  EnsembleView model = ensemble_view(ensemble);
  Dataset rows = {.table = *table};
  TRY(predictor_pack(job, &model, levels, COLUMNS, predictor));
  TRY(cpu_backend.predict(job, isa, predictor, &rows,
                          mutable_matrix(out, ROWS, predictor->outputs)));
  *hash = with_doubles(with_doubles(0, model.value, model.value_length), out,
                       ROWS * predictor->outputs);
  Table some = table_slice(*table, 0, EXPLAINED_ROWS);
  int64_t width = COLUMNS * predictor->outputs;
  ShapRequest request = {job, cpu_backend.explain, isa, &model, predictor, 1, false};
  TRY(explain(&request, &some, mutable_matrix(out, EXPLAINED_ROWS, width), baseline));
  *hash = with_doubles(*hash, out, EXPLAINED_ROWS * width);
  return true;
}

static bool run_case(Job *job, const Case *own, int32_t isa, bool is_mapped, uint64_t *hash) {
  const Range open = {-(double)INFINITY, (double)INFINITY};
  const Output output = {0, 0, own->outputs, {0.5, 0, INFINITY, open, open}, 0};
  const Output outputs[] = {output, output, output};
  Objective objective = {
      .kind = own->loss, .link = own->link, .output_count = own->outputs, .outputs = outputs};
  Settings settings = {.trees = TREES,
                       .learn_rate = 0.3,
                       .tree_depth = own->is_forest ? 14 : 7,
                       .min_n = 5,
                       .min_child_weight = 1,
                       .l2 = 1,
                       .sample_size = 0.8,
                       .mtry = 8,
                       .leaves = LEAVES_VECTOR,
                       .seed = 1,
                       .replace = true,
                       .max_cat_group = 64,
                       .split_noise = 1,
                       .max_step = INFINITY,
                       .parallel_trees = 1,
                       .device_memory = NAN,
                       .linear_leaves = own->is_linear,
                       .slope_smooth = 10};
  BinSettings bins = {.levels = levels, .max_bins = 255, .max_onehot = 3, .cat_smooth = 2};
  Column raw[COLUMNS], binned[COLUMNS];
  for (int32_t j = 0; j < COLUMNS; j++)
    raw[j] =
        (Column){.cells = {cells[j], ELEMENT_F64, {.rank = 1, .extent = {ROWS}, .stride = {1}}}};
  const Table table = {.columns = raw, .column_count = COLUMNS, .rows = ROWS};
  Dataset sets[SETS] = {
      {.table = table,
       .labels = view_of(mutable_matrix(own->labels, ROWS, own->loss == LOSS_cox ? 2 : 1))}};
  Binning binning;
  TRY(binning_create(job, &table, &bins, &binning));
  bins.cuts = binning.cuts;
  bins.cut_counts = binning.cut_counts;
  TRY(!is_mapped || map_table(job, &bins, binned, &sets->table));

  const double zeros[MOST_OUTPUTS] = {0};
  int32_t starts[COLUMNS + 1] = {0};
  for (int32_t j = 0; j < COLUMNS; j++) starts[j + 1] = starts[j] + binning.cut_counts[j];
  Predictor predictor = {own->outputs, own->outputs, zeros, .tree_count = TREES,
                         .cuts = {binning.cuts, starts, COLUMNS}};
  if (own->is_forest) {
    Forest forest = {job, &cpu_backend, isa, settings, .inputs = {objective, bins, 0, TREES, -1}};
    TRY(forest_open(&forest, sets));
    while (forest.trees_grown < TREES) TRY(forest_grow(&forest));
    forest_close(&forest);
    return hash_model(job, isa, &forest.ensemble, &predictor, &table, hash);
  }
  Booster booster = {job, &cpu_backend, isa, .settings = settings,
                     .inputs = {objective, .bins = bins}};
  TRY(booster_open(&booster, sets) && booster_start(&booster));
  while (booster.round < TREES) TRY(booster_round(&booster));
  booster_close(&booster);
  predictor.intercept = booster.intercept;
  return hash_model(job, isa, &booster.ensemble, &predictor, &table, hash);
}

static bool always_continue(void *unused) { return (void)unused, true; }

int main(void) {
  draw_data();
  fprintf(stderr, "Instruction sets: %d\n", cpu_widest_isa() + 1);
  for (const Case *own = cases; own < cases + sizeof cases / sizeof *cases; own++) {
    uint64_t first = 0, hash = 0;
    for (int32_t way = 0; way < 4 * ((int32_t)cpu_widest_isa() + 1); way++) {
      Job job = {.threads = way % 2 ? 3 : 1, .may_continue = always_continue};
      bool has_run = run_case(&job, own, way / 4, way / 2 % 2, &hash);
      if (way == 0) first = hash;
      if (!has_run || hash != first) return printf("%s, way %d: %s\n", own->name, way, job.message);
      job_free_all(&job);
    }
    printf("%s %08x%08x\n", own->name, (unsigned)(hash >> 32), (unsigned)hash);
  }
  return 0;
}
