// Adds up the ranks' histograms through the host, which every MPI can read.
#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

// A block takes a piece. The list and the chunk are in pinned memory.
__global__ void move_pieces(const ExchangePiece *pieces, int64_t *histograms, int64_t *chunk,
                            bool is_back) {
  const ExchangePiece piece = pieces[blockIdx.x];
  int64_t *own = histograms + piece.start, *packed = chunk + piece.at;
  for (int32_t i = threadIdx.x; i < piece.size; i += THREADS) {
    (is_back ? own : packed)[i] = (is_back ? packed : own)[i];
  }
}

}  // namespace

void GpuEngine::merge_histograms(const Step &step) {
  exchange_.sums = exchange_sums_.reserve(EXCHANGE_SUMS);
  exchange_.pieces = exchange_pieces_.reserve(2 * EXCHANGE_PIECES);
  exchange_.own_pieces = exchange_.pieces + EXCHANGE_PIECES;
  require(start_exchange(job, &exchange_));
  while (next_exchange_chunk(job, &training_, &step, &exchange_)) {
    stream_.launch(move_pieces, exchange_.count, THREADS, 0, exchange_.pieces, fit_.histograms,
                   exchange_.sums, false);
    stream_.wait();
    require(sum_exchange_chunk(job, &exchange_));
    stream_.launch(move_pieces, exchange_.own_count, THREADS, 0, exchange_.own_pieces,
                   fit_.histograms, exchange_.sums, true);
  }
}

}  // namespace gbt
