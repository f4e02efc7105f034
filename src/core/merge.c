#include "merge.h"

static LoadPiece part_of(const Training *training, const Step *step, int64_t part) {
  int64_t places = sampled_places(training), size = histogram_size(training);
  int64_t start = step->builds[part / max_i64(places, 1)].nodes[BUILT].slot * size;
  if (places == 0) return (LoadPiece){start, size};
  if (step->places[part] == NONE) return (LoadPiece){0, 0};
  const Feature *feature =
      &training->binning.features[training->binning.stored[step->places[part]]];
  int32_t channels = training->shape.channels;
  return (LoadPiece){start + histogram_offset(feature, channels, 0),
                     (int64_t)channels * padded_bins(feature)};
}

bool next_load(const Training *training, const Step *step, Load *load) {
  int64_t parts = step->build_count * max_i64(sampled_places(training), 1);
  load->sums = load->count = 0;
  while (load->part < parts && load->sums < LOAD_SUMS && load->count < LOAD_PIECES) {
    LoadPiece part = part_of(training, step, load->part);
    int64_t size = min_i64(part.size - load->done, LOAD_SUMS - load->sums);
    if (size > 0) load->pieces[load->count++] = (LoadPiece){part.start + load->done, size};
    load->sums += size;
    load->done += size;
    if (load->done < part.size) continue;
    load->part++;
    load->done = 0;
  }
  return load->count > 0;
}
