// Sums that a block keeps in shared memory, and then adds to those of the whole grid.
#ifndef GBT_CUDA_SHARED_SUMS_CUH
#define GBT_CUDA_SHARED_SUMS_CUH

#include "runtime.cuh"

namespace gbt {

// Each is two 32-bit words with a carry, as 64-bit shared atomics are retry loops. Those that do
// not fit are summed in global memory. There `run` of them are adjacent, and runs are `stride`
// apart.
class SharedSums {
 public:
  // By the whole block.
  __device__ SharedSums(int64_t *sums, int64_t count, int32_t run, int64_t stride)
      : sums_(sums), stride_(stride), run_(run), count_(min_i64(count, MOST_SHARED)) {
    __shared__ uint32_t words[2 * MOST_SHARED];
    words_ = words;
    for (int i = threadIdx.x; i < count_; i += blockDim.x) words[i] = words[MOST_SHARED + i] = 0;
    __syncthreads();
  }

  __device__ void add(int64_t index, int64_t term) const {
    if (index >= MOST_SHARED) return add_atomically(global(index), term);
    uint32_t part = term;
    uint32_t carry = part != 0 && atomicAdd(&words_[index], part) + part < part;
    atomicAdd(&words_[MOST_SHARED + index], static_cast<uint32_t>(term >> 32) + carry);
  }

  // By the whole block.
  __device__ void flush() const {
    __syncthreads();
    for (int i = threadIdx.x; i < count_; i += blockDim.x) {
      int64_t sum = static_cast<uint64_t>(words_[MOST_SHARED + i]) << 32 | words_[i];
      if (sum != 0) add_atomically(global(i), sum);
    }
  }

 private:
  static constexpr int MOST_SHARED = 4096;

  __device__ int64_t *global(int64_t index) const {
    return sums_ + index / run_ * stride_ + index % run_;
  }

  int64_t *sums_;
  uint32_t *words_;
  int64_t stride_;
  int32_t run_, count_;
};

}  // namespace gbt

#endif
