// Adds up the ranks' histograms through the host, which every MPI can read.
#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

// A block takes a piece. The list and the sums are in pinned memory.
__global__ void move_pieces(const ExchangePiece *pieces, int64_t *histograms, int64_t *sums,
                            bool adds) {
  const ExchangePiece piece = pieces[blockIdx.x];
  int64_t *own = histograms + piece.start, *others = sums + piece.at;
  for (int32_t i = threadIdx.x; i < piece.size; i += THREADS) {
    if (adds) {
      own[i] += others[i];
    } else {
      others[i] = own[i];
    }
  }
}

}  // namespace

bool GpuEngine::move_chunk(const ExchangeChunk &chunk, bool adds) {
  return chunk.count == 0 || guarded(job, [&] {
           stream_.launch(move_pieces, chunk.count, THREADS, 0, chunk.pieces, fit_.histograms,
                          chunk.sums, adds);
           stream_.wait();
         });
}

void GpuEngine::merge_with_ranks(const Step &step) {
  int64_t ranks = job->comm->size;
  merge_.chunk.sums = exchange_sums_.reserve(ranks * share_sums(job));
  merge_.chunk.pieces = exchange_pieces_.reserve(ranks * share_pieces(job));
  merge_.engine = this;
  merge_.read = [](void *engine, const ExchangeChunk *chunk) {
    return static_cast<GpuEngine *>(engine)->move_chunk(*chunk, false);
  };
  merge_.add = [](void *engine, const ExchangeChunk *chunk) {
    return static_cast<GpuEngine *>(engine)->move_chunk(*chunk, true);
  };
  require(merge_histograms(job, &training_, &step, &merge_));
}

}  // namespace gbt
