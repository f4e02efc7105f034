#include <cstdio>
#include <string>

#include "runtime.cuh"

namespace gbt {
namespace {

constexpr int OLDEST_ARCHITECTURE = 75;

size_t bytes_held = 0, peak_bytes = 0;

__global__ void do_nothing() {}

// An error that is left set would be blamed on the next launch.
const char *take_error(cudaError_t status) {
  cudaGetLastError();
  return cudaGetErrorString(status);
}

bool is_fine(cudaError_t status, char *reason) {
  if (status != cudaSuccess) snprintf(reason, GPU_TEXT, "%s", take_error(status));
  return status == cudaSuccess;
}

// Machine code runs on later devices of its own generation. The newest architecture also comes as
// PTX, which the driver compiles for any later one.
bool has_kernels_for(int architecture) {
  for (int built : {__CUDA_ARCH_LIST__}) {
    if (built / 100 == architecture / 10 && built / 10 <= architecture) return true;
  }
  return std::max({__CUDA_ARCH_LIST__}) / 10 <= architecture;
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess && fault_strikes()) status = cudaErrorUnknown;
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA failed: ") + take_error(status) +
                           ". `device = \"cpu\"` gives the same result without it.");
}

void *allocate(MemoryKind kind, size_t bytes) {
  void *memory = nullptr;
  cudaError_t status = fault_strikes()              ? cudaErrorMemoryAllocation
                       : kind == MemoryKind::device ? cudaMalloc(&memory, bytes)
                                                    : cudaMallocHost(&memory, bytes);
  if (status == cudaErrorMemoryAllocation && kind == MemoryKind::device) {
    take_error(status);
    char message[GPU_TEXT];
    snprintf(message, sizeof message,
             "Out of GPU memory: %.0f MB more were needed beside the %.0f MB in use.", bytes / 1e6,
             bytes_held / 1e6);
    throw std::runtime_error(message);
  }
  if (status != cudaSuccess) check(status);
  bytes_held += bytes;
  peak_bytes = std::max(peak_bytes, bytes_held);
  return memory;
}

// Both calls wait for work that may still use the memory.
void release(MemoryKind kind, void *memory, size_t bytes) {
  if (!memory) return;
  kind == MemoryKind::device ? cudaFree(memory) : cudaFreeHost(memory);
  bytes_held -= bytes;
}

}  // namespace gbt

int32_t gpu_count(char *reason) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const char *error = gbt::take_error(status);
  snprintf(reason, GPU_TEXT, "%s", driver == 0 ? "no NVIDIA driver was found" : error);
  return 0;
}

bool gpu_describe(int32_t device, char *name, double *memory, char *reason) {
  cudaDeviceProp properties{};
  int mode = cudaComputeModeDefault;
  cudaError_t status = cudaGetDeviceProperties(&properties, device);
  if (status == cudaSuccess) status = cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device);
  snprintf(name, GPU_TEXT, "%s", properties.name);
  *memory = static_cast<double>(properties.totalGlobalMem);
  if (status == cudaSuccess && mode == cudaComputeModeProhibited) {
    status = cudaErrorDevicesUnavailable;
  }
  if (status != cudaSuccess) return gbt::is_fine(status, reason);
  int architecture = 10 * properties.major + properties.minor;
  if (gbt::has_kernels_for(architecture)) return true;
  snprintf(reason, GPU_TEXT, "gbt has no kernels for the device; build it with --with-cuda-arch=%d",
           architecture);
  if (architecture < gbt::OLDEST_ARCHITECTURE) {
    snprintf(reason, GPU_TEXT, "the device's architecture is %d, and gbt needs %d or later",
             architecture, gbt::OLDEST_ARCHITECTURE);
  }
  return false;
}

GpuRates gpu_rates(int32_t device) {
  auto attribute = [&](cudaDeviceAttr name) {
    int value = 0;
    if (cudaDeviceGetAttribute(&value, name, device) != cudaSuccess) cudaGetLastError();
    return static_cast<double>(value);
  };
  // Lanes for floats. Architectures 75 and 80 have half as many as later ones.
  double architecture = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                        attribute(cudaDevAttrComputeCapabilityMinor);
  double lanes = (architecture <= 80 ? 64 : 128) * attribute(cudaDevAttrMultiProcessorCount);
  // Clocks are in kHz, and the memory moves two words a tick.
  double bytes =
      2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  double doubles = 1e3 * attribute(cudaDevAttrClockRate) * lanes /
                   larger(1, attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio));
  // A card that does not say is taken to be among the slowest.
  return {larger(bytes, 1e11), larger(doubles, 5e10)};
}

bool gpu_start(int32_t device, char *reason) {
  cudaFuncAttributes attributes;
  return gbt::is_fine(cudaSetDevice(device), reason) &&
         gbt::is_fine(cudaFuncGetAttributes(&attributes, gbt::do_nothing), reason);
}

void gpu_memory_use(double *held, double *peak) {
  *held = static_cast<double>(gbt::bytes_held);
  *peak = static_cast<double>(gbt::peak_bytes);
  gbt::peak_bytes = gbt::bytes_held;
}
