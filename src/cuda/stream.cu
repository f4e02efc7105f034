// A stream's set-up, and its small clears and fetches.
#include <atomic>
#include <cstdlib>

#include "runtime.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 1024;
constexpr size_t SMALL_BYTES = 1 << 15;
constexpr int MOST_POLLS = 1 << 22;

__global__ void clear_words(uint4 *target, int32_t count) {
  await_chain();
  for (int32_t i = threadIdx.x; i < count; i += THREADS) target[i] = {};
}

__global__ void copy_to_host(uint4 *target, const uint4 *source, int32_t count,
                             uint32_t *last_fetch, uint32_t number) {
  await_chain();
  for (int32_t i = threadIdx.x; i < count; i += blockDim.x) target[i] = source[i];
  __syncthreads();
  if (threadIdx.x > 0) return;
  __threadfence_system();
  *static_cast<volatile uint32_t *>(last_fetch) = number;
}

int attribute(cudaDeviceAttr name, int32_t device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, device));
  return value;
}

}  // namespace

Stream::Stream(int32_t index) : device(index) {
  check(cudaSetDevice(device));
  multiprocessors = attribute(cudaDevAttrMultiProcessorCount, device);
  resident_threads = attribute(cudaDevAttrMaxThreadsPerMultiProcessor, device);
  shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, device);
  if (const char *cap = getenv("GBT_CUDA_SHARED_KB")) {
    shared_bytes = clamp_i64(1024LL * atoi(cap), 0, shared_bytes);
  }
  // What matters is the architecture that the running code was compiled for.
  cudaFuncAttributes compiled;
  check(cudaFuncGetAttributes(&compiled, clear_words));
  can_chain_ = compiled.ptxVersion >= 90;
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
}

Stream::~Stream() { cudaStreamDestroy(stream_); }

void Stream::clear_bytes(void *target, size_t bytes) const {
  if (bytes > SMALL_BYTES) return check(cudaMemsetAsync(target, 0, bytes, stream_));
  chain(clear_words, 1, THREADS, 0, static_cast<uint4 *>(target), divide_up(bytes, sizeof(uint4)));
}

View Stream::fetch_matrix(Pinned<double> &buffer, const View &source) const {
  int64_t rows = source.shape.extent[0], columns = source.shape.extent[1];
  MutableView fetched = mutable_matrix(buffer.reserve(rows * columns), rows, columns);
  for (int64_t k = 0; k < columns; k++)
    copy(mutable_column(&fetched, 0, k), matrix_column(&source, 0, k), rows);
  wait();
  return view_of(fetched);
}

void Stream::fetch_bytes(void *target, const void *source, size_t bytes) const {
  bool is_whole_words = (reinterpret_cast<uintptr_t>(source) | bytes) % sizeof(uint4) == 0;
  if (bytes > SMALL_BYTES || !is_whole_words) {
    copy(static_cast<char *>(target), static_cast<const char *>(source), bytes);
    return wait();
  }
  if (!last_fetch_.data()) *last_fetch_.reserve(1) = fetches_;
  int32_t words = bytes / sizeof(uint4);
  chain(copy_to_host, 1, clamp_i64(words, 1, THREADS), 0, static_cast<uint4 *>(target),
        static_cast<const uint4 *>(source), words, last_fetch_.data(), ++fetches_);
  const volatile uint32_t *last = last_fetch_.data();
  for (int polls = 1; *last != fetches_; polls++) {
    // A kernel that has failed will never write its number, and polling gains nothing on a long
    // one.
    if (polls == MOST_POLLS) return wait();
  }
  std::atomic_thread_fence(std::memory_order_acquire);
}

}  // namespace gbt
