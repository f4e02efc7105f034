#include "pager.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

__global__ void pad_rows(const uint8_t *from, int64_t rows, uint32_t stride, uint32_t words,
                         uint32_t *to) {
  int64_t word = global_thread();
  if (word >= rows * words) return;
  uint32_t row = static_cast<uint32_t>(word) / words, first = (word - row * words) * 4, bytes = 0;
  for (uint32_t i = 0; i < 4; i++) {
    if (first + i < stride)
      bytes |= static_cast<uint32_t>(from[static_cast<int64_t>(row) * stride + first + i]) << 8 * i;
  }
  to[word] = bytes;
}

}  // namespace

Pager::Pager(Job *job, const Stream &stream, const Table *sets, double page_bytes)
    : job_(job), stream_(stream), copies_(stream.device), sets_(sets) {
  for (int32_t set = 0; set < SETS; set++) {
    const Store &store = sets[set].store;
    if (!store.cells) continue;
    stride_ = store.stride;
    int64_t rows = clamp_i64(page_bytes / padded_stride(stride_), 1, store.page_rows);
    for (int64_t first = 0; first < sets[set].rows; first += rows) {
      pages_.push_back({set, first, std::min(rows, sets[set].rows - first)});
      page_rows_ = std::max(page_rows_, pages_.back().rows);
    }
  }
  received_.reserve(SLOTS * page_rows_ * stride_);
  working_.reserve(page_rows_ * padded_stride(stride_));
}

Pager::~Pager() {
  cudaStreamSynchronize(copies_);
  for (int32_t set = 0; set < SETS; set++) {
    if (is_locked_[set]) cudaHostUnregister(const_cast<uint8_t *>(sets_[set].store.cells));
  }
}

// A file may be larger than memory, and scattered rows must be gathered: those go through staging,
// as do rows that the system will not lock.
void Pager::lock_in_place(int32_t set) {
  const Table &table = sets_[set];
  if (!table.store.cells || table.store.is_mapped || table.selected) return;
  is_locked_[set] = cudaHostRegister(const_cast<uint8_t *>(table.store.cells), table.rows * stride_,
                                     cudaHostRegisterDefault) == cudaSuccess;
  cudaGetLastError();
}

void Pager::keep(double bytes) {
  int64_t page_bytes = page_rows_ * padded_stride(stride_);
  kept_ = larger(0, smaller(bytes / page_bytes - (SLOTS + 1), pages_.size()));
  for (int32_t set = 0; set < SETS && kept_ < pages_.size(); set++) lock_in_place(set);
  resident_.reserve(kept_ * page_bytes);
  for (size_t i = 0; i < kept_; i++)
    transfer(pages_[i], nullptr, resident_.data() + i * page_bytes);
}

void Pager::transfer(const Page &page, const int32_t *rows, uint8_t *target) {
  int slot = next_slot_;
  next_slot_ = (slot + 1) % SLOTS;
  const Table &table = sets_[page.set];
  const uint8_t *source = stored_row(&table, page.first);
  if (rows || !is_locked_[page.set]) {
    uint8_t *staged = staging_.reserve(SLOTS * page_rows_ * stride_) + slot * page_rows_ * stride_;
    if (!rows) store_prefetch(&table, page.first + page.rows, page.rows);
    check(cudaEventSynchronize(copied_[slot]));
    store_gather(job_, &table, rows, page.first, page.rows, staged);
    source = staged;
  }
  uint8_t *received = received_.data() + slot * page_rows_ * stride_;
  check(cudaStreamWaitEvent(copies_, padded_[slot]));
  copies_.copy(received, source, page.rows * stride_);
  check(cudaEventRecord(copied_[slot], copies_));
  check(cudaStreamWaitEvent(stream_, copied_[slot]));
  int64_t words = padded_stride(stride_) / 4;
  stream_.launch(pad_rows, blocks_for(page.rows * words, THREADS), THREADS, 0, received, page.rows,
                 stride_, words, reinterpret_cast<uint32_t *>(target));
  check(cudaEventRecord(padded_[slot], stream_));
  store_traffic()->streamed_bytes += page.rows * stride_;
  require(job_poll(job_));
}

PageView Pager::view(const Page &page, const uint8_t *cells) const {
  int64_t first = page.first + page.set * sets_[TRAINING_SET].rows;
  return {first, first + page.rows, cells - first * padded_stride(stride_), nullptr};
}

void Pager::visit(int64_t end, const Visitor &visitor) {
  store_traffic()->passes++;
  for (size_t i = 0; i < pages_.size(); i++) {
    uint8_t *cells =
        i < kept_ ? resident_.data() + i * page_rows_ * padded_stride(stride_) : working_.data();
    PageView page = view(pages_[i], cells);
    if (page.first >= end) return;
    if (i >= kept_) transfer(pages_[i], nullptr, cells);
    visitor(page);
  }
}

void Pager::gather(const int32_t *rows, int64_t count, uint8_t *target) {
  for (int64_t done = 0; done < count; done += page_rows_) {
    transfer({TRAINING_SET, 0, std::min(page_rows_, count - done)}, rows + done,
             target + done * padded_stride(stride_));
  }
}

}  // namespace gbt
