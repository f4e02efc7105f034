#include "binning.h"

#include "cuts.h"

// A column is stored sparsely if fewer than one row in this many has an entry.
enum { SPARSE_ROWS = 16 };

static Feature describe_feature(int32_t levels, int32_t cuts, int32_t max_onehot) {
  Feature feature = {.kind = FEATURE_NUMERIC, .bins = cuts + 2};
  if (levels > 0) {
    feature.kind = levels <= max_onehot ? FEATURE_ONE_HOT : FEATURE_PARTITION;
    feature.bins = levels + 1;
  }
  feature.width = feature.bins <= BYTE_BINS ? 1 : feature.bins <= 65536 ? 2 : 4;
  return feature;
}

static void place_features(Binning *binning) {
  int32_t placed = 0;
  for (int32_t width = 1; width <= 4; width *= 2) {
    for (int32_t j = 0; j < binning->count; j++) {
      Feature *feature = &binning->features[j];
      if (feature->width != width) continue;
      feature->place = placed;
      binning->stored[placed++] = j;
      feature->bytes_before = binning->row_bytes;
      feature->histogram_bin = binning->histogram_bins;
      feature->level_word = binning->level_words;
      feature->row_offset = (int32_t)round_up(binning->page_stride, width);
      binning->page_stride = feature->row_offset + width;
      binning->row_bytes += width;
      binning->histogram_bins += padded_bins(feature);
      binning->level_words += level_set_words(feature);
      binning->widest_set = (int32_t)max_i64(binning->widest_set, level_set_words(feature));
    }
    if (width == 1) {
      binning->narrow = placed;
      binning->narrow_bins = binning->histogram_bins;
    }
  }
  binning->dense = placed;
  for (int32_t j = 0; j < binning->count; j++) {
    if (binning->features[j].width > 0) continue;
    binning->features[j].place = placed;
    binning->stored[placed++] = j;
  }
}

static bool learn_cuts(Job *job, const Table *table, const BinSettings *settings,
                       Binning *binning) {
  int32_t most_cuts = (int32_t)min_i64(settings->max_bins, table->rows) - 1;
  int64_t cut_room = 0, *starts = NULL;
  RESERVE(job, starts, binning->count);
  for (int32_t j = 0; j < binning->count; j++) {
    starts[j] = cut_room;
    cut_room += min_i64(most_cuts, table_column_cells(table, j));
  }
  if (cut_room > INT32_MAX) {
    return job_fail(job, "%d columns of %d bins are too many. Lower `max_bins`.", binning->count,
                    settings->max_bins);
  }
  double *cuts = NULL;
  RESERVE(job, cuts, cut_room);
  binning->cuts = cuts;
  TRY(find_cuts(job, table, settings->first_values, settings->levels, most_cuts + 1, starts, cuts,
                binning->cut_counts));
  for (int32_t j = 0; j < binning->count; j++) {
    memmove(cuts + binning->cut_count, cuts + starts[j],
            (size_t)binning->cut_counts[j] * sizeof(double));
    binning->cut_count += binning->cut_counts[j];
  }
  job_free(job, starts);
  return true;
}

static void adopt_cuts(const BinSettings *settings, Binning *binning) {
  COPY(binning->cut_counts, settings->cut_counts, binning->count);
  for (int32_t j = 0; j < binning->count; j++) binning->cut_count += binning->cut_counts[j];
  binning->cuts = settings->cuts;
}

bool binning_create(Job *job, const Table *table, const BinSettings *settings, Binning *binning) {
  *binning = (Binning){.count = table->column_count};
  RESERVE(job, binning->cut_counts, binning->count);
  RESERVE(job, binning->features, binning->count);
  RESERVE(job, binning->stored, binning->count);
  if (settings->cut_counts) {
    adopt_cuts(settings, binning);
  } else {
    TRY(learn_cuts(job, table, settings, binning));
  }
  for (int32_t j = 0, cuts_before = 0; j < binning->count; j++) {
    int32_t levels = settings->levels[j];
    Feature *feature = &binning->features[j];
    *feature = describe_feature(levels, binning->cut_counts[j], settings->max_onehot);
    feature->smoothing = levels > 0 ? settings->cat_smooth : 0;
    feature->cut_start = cuts_before;
    feature->direction = settings->directions ? settings->directions[j] : 0;
    // The bounds of a constrained split are read from its histogram, and ranks add up histograms.
    bool needs_histogram = j == 0 || feature->direction != 0 || job->comm || settings->is_all_dense;
    if (!needs_histogram && table_column_cells(table, j) * SPARSE_ROWS < table->rows)
      feature->width = 0;
    cuts_before += binning->cut_counts[j];
    binning->factors += levels > 0;
    binning->most_levels = (int32_t)max_i64(binning->most_levels, levels);
  }
  place_features(binning);
  return true;
}

double binning_threshold(const Binning *binning, int32_t feature, int32_t position) {
  if (position == 0) return -(double)INFINITY;
  return binning->cuts[binning->features[feature].cut_start + position - 1];
}
