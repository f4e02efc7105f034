#include "binning.h"

#include "cuts.h"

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
      binning->stored[placed++] = j;
      feature->bytes_before = binning->row_bytes;
      feature->histogram_bin = binning->histogram_bins;
      feature->level_word = binning->level_words;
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
}

bool binning_create(Job *job, const Table *table, const int32_t *levels, int32_t max_bins,
                    int32_t max_onehot, Binning *binning) {
  *binning = (Binning){.count = table->column_count};
  int32_t most_cuts = (int32_t)min_i64(max_bins, table->rows) - 1;
  int64_t cut_room = (int64_t)binning->count * most_cuts;
  if (cut_room > INT32_MAX) {
    return job_fail(job, "%d columns of %d bins are too many. Lower `max_bins`.", binning->count,
                    max_bins);
  }
  int32_t *cut_counts = NULL;
  RESERVE(job, cut_counts, binning->count);
  RESERVE(job, binning->cuts, cut_room);
  RESERVE(job, binning->features, binning->count);
  RESERVE(job, binning->stored, binning->count);
  TRY(find_cuts(job, table, levels, most_cuts + 1, binning->cuts, cut_counts));
  for (int32_t j = 0; j < binning->count; j++) {
    binning->features[j] = describe_feature(levels[j], cut_counts[j], max_onehot);
    binning->features[j].cut_start = (int32_t)binning->cut_count;
    memmove(binning->cuts + binning->cut_count, binning->cuts + (int64_t)j * most_cuts,
            (size_t)cut_counts[j] * sizeof(double));
    binning->cut_count += cut_counts[j];
    binning->factors += levels[j] > 0;
    binning->most_levels = (int32_t)max_i64(binning->most_levels, levels[j]);
  }
  place_features(binning);
  job_free(job, cut_counts);
  return true;
}

double binning_threshold(const Binning *binning, int32_t feature, int32_t position) {
  if (position == 0) return -(double)INFINITY;
  return binning->cuts[binning->features[feature].cut_start + position - 1];
}
