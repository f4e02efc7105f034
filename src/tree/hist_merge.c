#include "hist_merge.h"

static int64_t places_built(const Training *training) {
  return sampled_places(training) > 0 ? sampled_places(training) : training->binning.dense;
}

// Up to `room` sums of what is left of the chunk's current part.
static ExchangePiece next_piece(const Job *job, const Training *training, const Step *step,
                                const ExchangeChunk *chunk, int64_t room) {
  int64_t places = places_built(training);
  int32_t place = step->places ? step->places[chunk->part] : (int32_t)(chunk->part % places);
  if (place == NONE) return (ExchangePiece){0};
  const Feature *feature = &training->binning.features[training->binning.stored[place]];
  int32_t channels = training->shape.channels;
  int64_t slot = step->builds[chunk->part / places].nodes[BUILT].slot;
  return (ExchangePiece){
      .start =
          slot * histogram_size(training) + histogram_offset(feature, channels, 0) + chunk->done,
      .size = (int32_t)min_i64((int64_t)channels * padded_bins(feature) - chunk->done, room),
      .owner = place_owner(place, job->comm->size)};
}

bool start_exchange(Job *job, ExchangeChunk *chunk) {
  chunk->part = chunk->done = 0;
  RESERVE(job, chunk->shares, 2LL * job->comm->size);
  return true;
}

// The ranks' shares lie one after another.
static void place_pieces(ExchangeChunk *chunk, int32_t ranks) {
  int32_t *ends = chunk->shares + ranks;
  for (int32_t rank = 0, end = 0; rank < ranks; end += chunk->shares[rank++]) ends[rank] = end;
  for (ExchangePiece *piece = chunk->pieces; piece < chunk->pieces + chunk->count; piece++) {
    piece->at = ends[piece->owner];
    ends[piece->owner] += piece->size;
  }
}

bool next_exchange_chunk(const Job *job, const Training *training, const Step *step,
                         ExchangeChunk *chunk) {
  int64_t parts = step->build_count * places_built(training), room = EXCHANGE_SUMS;
  CLEAR(chunk->shares, job->comm->size);
  chunk->count = 0;
  while (chunk->part < parts && room > 0 && chunk->count < EXCHANGE_PIECES) {
    ExchangePiece piece = next_piece(job, training, step, chunk, min_i64(room, PIECE_SUMS));
    if (piece.size == 0) {
      chunk->part++;
      chunk->done = 0;
      continue;
    }
    chunk->pieces[chunk->count++] = piece;
    chunk->shares[piece.owner] += piece.size;
    chunk->done += piece.size;
    room -= piece.size;
  }
  place_pieces(chunk, job->comm->size);
  return chunk->count > 0;
}

bool sum_exchange_chunk(Job *job, ExchangeChunk *chunk) {
  int32_t at = chunk->own_count = 0;
  for (const ExchangePiece *piece = chunk->pieces; piece < chunk->pieces + chunk->count; piece++) {
    if (piece->owner != job->comm->rank) continue;
    chunk->own_pieces[chunk->own_count++] =
        (ExchangePiece){piece->start, piece->size, at, piece->owner};
    at += piece->size;
  }
  return cluster_share_sums(job, chunk->sums, chunk->shares);
}
