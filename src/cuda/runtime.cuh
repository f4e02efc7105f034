// CUDA's errors, streams and memory, as C++ objects. Exceptions end at `guarded`.
#ifndef GBT_CUDA_RUNTIME_CUH
#define GBT_CUDA_RUNTIME_CUH

#include <cuda_runtime.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

extern "C" {
#include "../base/fault.h"
#include "../base/parallel.h"
#include "../tree/hist_merge.h"
#include "gpu.h"
}

namespace gbt {

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = 0xFFFFFFFF;

void check(cudaError_t status);

// For a call into the C code, which has already set the job's status if it failed.
inline void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("the job has ended");
}

template <class Body>
bool guarded(Job *job, Body body) {
  try {
    body();
    return true;
  } catch (const std::exception &error) {
    return job_fail(job, "%s", error.what());
  }
}

enum class MemoryKind { device, pinned };
void *allocate(MemoryKind kind, size_t bytes);
void release(MemoryKind kind, void *memory, size_t bytes);

template <class T, MemoryKind kind = MemoryKind::device>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { release(kind, data_, bytes_); }

  // Growing loses the contents.
  T *reserve(int64_t count) {
    size_t bytes = std::max<size_t>(round_up(count * sizeof(T), sizeof(uint4)), SMALLEST);
    if (bytes <= bytes_) return data_;
    bytes = std::max(bytes, 2 * bytes_);
    release(kind, data_, bytes_);
    data_ = nullptr;
    bytes_ = 0;
    data_ = static_cast<T *>(allocate(kind, bytes));
    bytes_ = bytes;
    return data_;
  }

  T *data() const { return data_; }

 private:
  static constexpr size_t SMALLEST = 1 << 14;  // allocating is slow, so avoid early regrowth
  T *data_ = nullptr;
  size_t bytes_ = 0;
};

// Kernels may write to pinned memory directly.
template <class T>
using Pinned = Buffer<T, MemoryKind::pinned>;

// Must be the first thing that a kernel does, if it is launched by `Stream::chain`.
__device__ inline void await_chain() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// A chained kernel is set up while the one before it runs. A cooperative one's blocks all run at
// once.
enum class Launch { plain, chained, cooperative };

// A device, and a private stream on it. A small fit is bound by the time between its kernels, so
// small clears and fetches are kernels too, which avoids the copy engine, and a wait polls pinned
// memory, which saves a tenth of such a fit.
class Stream {
 public:
  explicit Stream(int32_t index);
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  ~Stream();

  operator cudaStream_t() const { return stream_; }
  void wait() const { check(cudaStreamSynchronize(stream_)); }

  // The same, sooner, for work that is all kernels.
  void wait_for_kernels() const { fetch_bytes(nullptr, nullptr, 0); }

  template <class... Parameters, class... Arguments>
  void launch_as(Launch way, void (*kernel)(Parameters...), dim3 grid, int threads,
                 size_t block_bytes, const Arguments &...arguments) const {
    if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
    cudaLaunchAttribute attribute{};
    if (way == Launch::cooperative) {
      attribute.id = cudaLaunchAttributeCooperative;
      attribute.val.cooperative = 1;
    } else {
      attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attribute.val.programmaticStreamSerializationAllowed = 1;
    }
    cudaLaunchConfig_t config{grid,    dim3(threads), block_bytes,
                              stream_, &attribute,    way != Launch::plain};
    check(cudaLaunchKernelEx(&config, kernel, arguments...));
  }

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), dim3 grid, int threads, size_t shared_bytes,
              const Arguments &...arguments) const {
    launch_as(Launch::plain, kernel, grid, threads, shared_bytes, arguments...);
  }

  // Chains it where the device can, which saves an eighth of a small fit.
  template <class... Parameters, class... Arguments>
  void chain(void (*kernel)(Parameters...), dim3 grid, int threads, size_t shared_bytes,
             const Arguments &...arguments) const {
    launch_as(can_chain_ ? Launch::chained : Launch::plain, kernel, grid, threads, shared_bytes,
              arguments...);
  }

  // Pageable memory may be reused as soon as this returns.
  template <class T>
  void copy(T *target, const T *source, int64_t count) const {
    if (count == 0) return;
    check(cudaMemcpyAsync(target, source, count * sizeof(T), cudaMemcpyDefault, stream_));
  }

  template <class T>
  T *send(Buffer<T> &buffer, const T *source, int64_t count) const {
    copy(buffer.reserve(count), source, count);
    return buffer.data();
  }

  template <class T>
  T *cleared(Buffer<T> &buffer, int64_t count) const {
    clear_bytes(buffer.reserve(count), count * sizeof(T));
    return buffer.data();
  }

  // Waits for the stream.
  template <class T>
  T *fetch(Pinned<T> &buffer, const T *source, int64_t count) const {
    fetch_bytes(buffer.reserve(count), source, count * sizeof(T));
    return buffer.data();
  }

  // The same, for a matrix of doubles whose columns need not be adjacent.
  View fetch_matrix(Pinned<double> &buffer, const View &source) const;

  // Whether a multiprocessor holds that many blocks, each within the 48 KB that needs no opt-in.
  bool has_shared_room(int64_t block_bytes, int blocks) const {
    return block_bytes <= std::min(48 << 10, shared_bytes / blocks);
  }

  const int32_t device;
  int multiprocessors = 0;
  int resident_threads = 0;  // of a multiprocessor, as is the next
  int shared_bytes = 0;

 private:
  void clear_bytes(void *target, size_t bytes) const;
  void fetch_bytes(void *target, const void *source, size_t bytes) const;

  cudaStream_t stream_ = nullptr;
  bool can_chain_ = false;
  mutable Pinned<uint32_t> last_fetch_;  // its number, which the device writes when it is done
  mutable uint32_t fetches_ = 0;
};

// On the current device. One that has never been recorded has happened.
class Event {
 public:
  Event() { check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming)); }
  Event(const Event &) = delete;
  Event &operator=(const Event &) = delete;
  ~Event() { cudaEventDestroy(event_); }

  operator cudaEvent_t() const { return event_; }

 private:
  cudaEvent_t event_ = nullptr;
};

// Several small arrays that cross the bus in one copy.
class PackedArrays {
 public:
  void clear() { host_.clear(); }

  // Returns an offset for `find`.
  template <class T>
  size_t add(const T *items, int64_t count) {
    size_t offset = host_.size();
    host_.resize(offset + round_up(count * sizeof(T), 16));
    if (count > 0) memcpy(host_.data() + offset, items, count * sizeof(T));
    return offset;
  }

  template <class T>
  size_t add(const std::vector<T> &items) {
    return add(items.data(), items.size());
  }

  void send(const Stream &stream) { stream.send(device_, host_.data(), host_.size()); }

  template <class T>
  T *find(size_t offset) const {
    return reinterpret_cast<T *>(device_.data() + offset);
  }

 private:
  std::vector<char> host_;
  Buffer<char> device_;
};

inline unsigned blocks_for(int64_t items, int64_t per_block) {
  return static_cast<unsigned>(divide_up(items, per_block));
}

__device__ inline int64_t global_thread() {
  return static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline int64_t grid_threads() { return static_cast<int64_t>(gridDim.x) * blockDim.x; }

template <class T>
__device__ inline T *shared_memory() {
  extern __shared__ uint4 shared_words[];
  return reinterpret_cast<T *>(shared_words);
}

__device__ inline int32_t warp_max(int32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(WHOLE_WARP, value);
#else
  for (int step = WARP / 2; step > 0; step /= 2)
    value = max(value, __shfl_xor_sync(WHOLE_WARP, value, step));
  return value;
#endif
}

// Into the second-level cache, which takes no register.
__device__ inline void prefetch(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

__device__ inline void add_atomically(int64_t *sum, int64_t value) {
  atomicAdd(reinterpret_cast<unsigned long long *>(sum), static_cast<unsigned long long>(value));
}

}  // namespace gbt

#endif
