#include "hist_merge.h"

static int64_t places_built(const Training *training) {
  return sampled_places(training) > 0 ? sampled_places(training) : training->binning.dense;
}

// Up to `room` sums of what is left of the load's part.
static ExchangePiece next_piece(const Job *job, const Training *training, const Step *step,
                                const ExchangeChunk *load, int64_t room) {
  int64_t places = places_built(training);
  int32_t place = step->places ? step->places[load->part] : (int32_t)(load->part % places);
  if (place == NONE) return (ExchangePiece){0};
  const Feature *feature = &training->binning.features[training->binning.stored[place]];
  int32_t channels = training->shape.channels;
  int64_t slot = step->builds[load->part / places].nodes[BUILT].slot;
  return (ExchangePiece){
      .start =
          slot * histogram_size(training) + histogram_offset(feature, channels, 0) + load->done,
      .size = (int32_t)min_i64((int64_t)channels * padded_bins(feature) - load->done, room),
      .owner = place_owner(place, job->comm->size)};
}

bool start_exchange(Job *job, ExchangeChunk *load) {
  load->part = load->done = 0;
  RESERVE(job, load->shares, 2LL * job->comm->size);
  return true;
}

// The ranks' shares lie one after another.
static void place_pieces(ExchangeChunk *load, int32_t ranks) {
  int32_t *ends = load->shares + ranks;
  for (int32_t rank = 0, end = 0; rank < ranks; end += load->shares[rank++]) ends[rank] = end;
  for (ExchangePiece *piece = load->pieces; piece < load->pieces + load->count; piece++) {
    piece->at = ends[piece->owner];
    ends[piece->owner] += piece->size;
  }
}

bool next_exchange_chunk(const Job *job, const Training *training, const Step *step,
                         ExchangeChunk *load) {
  int64_t parts = step->build_count * places_built(training), room = EXCHANGE_SUMS;
  CLEAR(load->shares, job->comm->size);
  load->count = 0;
  while (load->part < parts && room > 0 && load->count < EXCHANGE_PIECES) {
    ExchangePiece piece = next_piece(job, training, step, load, min_i64(room, PIECE_SUMS));
    if (piece.size == 0) {
      load->part++;
      load->done = 0;
      continue;
    }
    load->pieces[load->count++] = piece;
    load->shares[piece.owner] += piece.size;
    load->done += piece.size;
    room -= piece.size;
  }
  place_pieces(load, job->comm->size);
  return load->count > 0;
}

bool sum_exchange_chunk(Job *job, ExchangeChunk *load) {
  int32_t at = load->own_count = 0;
  for (const ExchangePiece *piece = load->pieces; piece < load->pieces + load->count; piece++) {
    if (piece->owner != job->comm->rank) continue;
    load->own_pieces[load->own_count++] =
        (ExchangePiece){piece->start, piece->size, at, piece->owner};
    at += piece->size;
  }
  return cluster_share_sums(job, load->sums, load->shares);
}
