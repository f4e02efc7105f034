#include "hist_merge.h"

#include "../base/packed_sums.h"

enum { PIECE_SUMS = 1 << 11, MOST_IN_FLIGHT = 16 };
enum { SENT, RECEIVED, DIRECTIONS };

typedef struct {
  Job *job;
  const Training *training;
  const Step *step;
  HistMerge *merge;
  int64_t places;  // of each build
  int64_t most_in_flight;
  int64_t started;  // chunks
  int64_t finished;
  ShareCursor added;
} Exchange;

// Up to `room` sums of what is left of the cursor's part, if that is the owner's.
static ExchangePiece next_piece(const Exchange *exchange, const ShareCursor *cursor, int32_t owner,
                                int64_t room) {
  const Training *training = exchange->training;
  const Step *step = exchange->step;
  int32_t place =
      step->places ? step->places[cursor->part] : (int32_t)(cursor->part % exchange->places);
  if (place == NONE || place_owner(place, exchange->job->comm->size) != owner)
    return (ExchangePiece){0};
  const Feature *feature = &training->binning.features[training->binning.stored[place]];
  int32_t channels = training->shape.channels;
  int64_t slot = step->builds[cursor->part / exchange->places].nodes[BUILT].slot;
  return (ExchangePiece){
      .start =
          slot * histogram_size(training) + histogram_offset(feature, channels, 0) + cursor->done,
      .size = (int32_t)min_i64((int64_t)channels * padded_bins(feature) - cursor->done, room)};
}

// Appends the pieces of the owner's next share to the chunk, and gives their size.
static int32_t list_share(const Exchange *exchange, ShareCursor *cursor, int32_t owner) {
  ExchangeChunk *chunk = &exchange->merge->chunk;
  int32_t room = share_sums(exchange->job), end = chunk->count + share_pieces(exchange->job);
  int32_t size = 0;
  while (cursor->part < exchange->step->build_count * exchange->places && size < room &&
         chunk->count < end) {
    ExchangePiece piece = next_piece(exchange, cursor, owner, min_i64(room - size, PIECE_SUMS));
    if (piece.size == 0) {
      *cursor = (ShareCursor){cursor->part + 1, 0};
      continue;
    }
    piece.at = owner * room + size;
    chunk->pieces[chunk->count++] = piece;
    cursor->done += piece.size;
    size += piece.size;
  }
  return size;
}

// The pieces that go to other ranks. False if no rank has a share left.
static bool list_chunk(const Exchange *exchange) {
  HistMerge *merge = exchange->merge;
  const Comm *comm = exchange->job->comm;
  int64_t builds = 0;
  merge->chunk.count = 0;
  for (int32_t rank = 0; rank < comm->size; rank++) {
    int32_t listed = merge->chunk.count;
    merge->sizes[rank] = list_share(exchange, &merge->cursors[rank], rank);
    if (rank == comm->rank) merge->chunk.count = listed;
    if (merge->sizes[rank] > 0)
      builds = max_i64(builds, merge->cursors[rank].part / exchange->places + 1);
  }
  merge->chunk.builds = (int32_t)min_i64(builds, exchange->step->build_count);
  return builds > 0;
}

static Message *chunk_messages(const Exchange *exchange, int64_t chunk) {
  return exchange->merge->messages +
         chunk % exchange->most_in_flight * exchange->job->comm->size * DIRECTIONS;
}

// After a failure it sends zeros, as the other ranks are waiting for them.
static void start_chunk(Exchange *exchange) {
  Job *job = exchange->job;
  HistMerge *merge = exchange->merge;
  const Comm *comm = job->comm;
  Message *messages = chunk_messages(exchange, exchange->started++);
  int64_t room = packed_room(share_sums(job));
  for (int32_t i = 0; i < comm->size * DIRECTIONS; i++) {
    messages[i] = (Message){.words = merge->words + (messages + i - merge->messages) * room,
                            .rank = i / DIRECTIONS};
    if (i % DIRECTIONS == SENT || messages[i].rank == comm->rank || merge->sizes[comm->rank] == 0)
      continue;
    messages[i].count = (int32_t)room;
    comm->start_receiving(&messages[i]);
  }
  bool is_read = job_ok(job) && merge->read(merge->engine, &merge->chunk);
  // Each rank starts at its neighbour, so that they do not all send to one at once.
  for (int32_t ahead = 1; ahead < comm->size; ahead++) {
    int64_t rank = (comm->rank + ahead) % comm->size;
    if (merge->sizes[rank] == 0) continue;
    Message *message = &messages[rank * DIRECTIONS + SENT];
    int64_t *sums = merge->chunk.sums + rank * share_sums(job);
    if (!is_read) CLEAR(sums, merge->sizes[rank]);
    message->count = (int32_t)pack_sums(sums, merge->sizes[rank], message->words);
    *cluster_sent_bytes() += (double)message->count * sizeof *message->words;
    comm->start_sending(message);
  }
}

static bool oldest_has_arrived(const Exchange *exchange) {
  const Comm *comm = exchange->job->comm;
  Message *messages = chunk_messages(exchange, exchange->finished);
  for (int32_t i = 0; i < comm->size * DIRECTIONS; i++) {
    if (messages[i].count > 0 && !comm->is_complete(&messages[i])) return false;
  }
  return true;
}

static void finish_oldest(Exchange *exchange) {
  Job *job = exchange->job;
  HistMerge *merge = exchange->merge;
  const Message *messages = chunk_messages(exchange, exchange->finished++);
  int32_t own = job->comm->rank;
  merge->chunk.count = 0;
  int32_t size = list_share(exchange, &exchange->added, own);
  if (size == 0 || !job_ok(job)) return;
  int64_t *sums = merge->chunk.sums + (int64_t)own * share_sums(job), part = exchange->added.part;
  CLEAR(sums, size);
  for (int64_t rank = 0; rank < job->comm->size; rank++) {
    if (rank != own) add_packed_sums(messages[rank * DIRECTIONS + RECEIVED].words, size, sums);
    part = min_i64(part, merge->cursors[rank].part);
  }
  merge->chunk.builds = (int32_t)(part / exchange->places);
  merge->add(merge->engine, &merge->chunk);
}

bool merge_histograms(Job *job, const Training *training, const Step *step, HistMerge *merge) {
  int64_t ranks = job->comm->size;
  if (ranks == 1 || step->build_count == 0) return true;
  int64_t chunks = step->build_count * histogram_size(training) / (ranks * share_sums(job)) + 1;
  Exchange exchange = {.job = job,
                       .training = training,
                       .step = step,
                       .merge = merge,
                       .places = built_places(training),
                       .most_in_flight = min_i64(chunks, MOST_IN_FLIGHT)};
  int64_t messages = exchange.most_in_flight * ranks * DIRECTIONS;
  RESERVE(job, merge->cursors, ranks);
  RESERVE(job, merge->sizes, ranks);
  RESERVE(job, merge->messages, messages);
  RESERVE(job, merge->words, messages * packed_room(share_sums(job)));
  CLEAR(merge->cursors, ranks);
  TRY(job->comm->agree_to_messages(job, step->build_count));
  for (bool has_more = true; has_more || exchange.finished < exchange.started;) {
    int64_t in_flight = exchange.started - exchange.finished;
    // Sending comes first, to keep the link busy.
    if (has_more && in_flight < exchange.most_in_flight) {
      has_more = list_chunk(&exchange);
      if (has_more) start_chunk(&exchange);
      job->comm->advance();
    } else if (oldest_has_arrived(&exchange)) {
      finish_oldest(&exchange);
    }
  }
  return job_ok(job);
}
