// Adds up the ranks' histograms through the host, which every MPI can read.
#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

// A block takes a piece. The list and the load are in pinned memory.
__global__ void move_pieces(const ExchangePiece *pieces, int64_t *histograms, int64_t *load,
                            bool is_back) {
  const ExchangePiece piece = pieces[blockIdx.x];
  int64_t *own = histograms + piece.start, *loaded = load + piece.at;
  for (int32_t i = threadIdx.x; i < piece.size; i += THREADS) {
    (is_back ? own : loaded)[i] = (is_back ? loaded : own)[i];
  }
}

}  // namespace

void GpuEngine::merge_histograms(const Step &step) {
  load_.sums = load_sums_.reserve(EXCHANGE_SUMS);
  load_.pieces = load_pieces_.reserve(2 * EXCHANGE_PIECES);
  load_.own_pieces = load_.pieces + EXCHANGE_PIECES;
  require(start_exchange(job, &load_));
  while (next_exchange_chunk(job, &training_, &step, &load_)) {
    stream_.launch(move_pieces, load_.count, THREADS, 0, load_.pieces, fit_.histograms, load_.sums,
                   false);
    stream_.wait();
    require(sum_exchange_chunk(job, &load_));
    stream_.launch(move_pieces, load_.own_count, THREADS, 0, load_.own_pieces, fit_.histograms,
                   load_.sums, true);
  }
}

}  // namespace gbt
