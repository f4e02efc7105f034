// The entries that describe this machine.
#include "../base/system.h"
#include "../comm/comm.h"
#include "../cpu/cpu.h"
#include "../cuda/gpu.h"
#include "view.h"

static bool cpu_info(Call *call) {
  add_result(call, "threads", Rf_ScalarInteger(system_processors()));
  add_result(call, "instruction_set", Rf_ScalarInteger((int)cpu_widest_isa()));
  add_result(call, "mpi", Rf_ScalarLogical(comm_is_built()));
  add_result(call, "cuda_build", Rf_ScalarLogical(gpu_backend() != NULL));
  return true;
}
DEFINE_ENTRY(cpu_info)

// Counts the devices, and describes the one asked for if it exists. That one may also be started.
static bool gpu_info(Call *call) {
  char name[GPU_TEXT] = "", reason[GPU_TEXT] = "";
  double memory = 0;
  int32_t count = gpu_count(reason), device = int_field(call->request, "device");
  bool is_usable = device < count && gpu_describe(device, name, &memory, reason) &&
                   (!int_field(call->request, "starts") || gpu_start(device, reason));
  add_result(call, "count", Rf_ScalarInteger(count));
  add_result(call, "usable", Rf_ScalarLogical(is_usable));
  add_result(call, "keeps_fits", Rf_ScalarLogical(is_usable && gpu_keeps_fits(device)));
  add_result(call, "name", Rf_mkString(name));
  add_result(call, "memory", Rf_ScalarReal(memory));
  GpuRates rates = is_usable ? gpu_rates(device) : (GpuRates){0, 0};
  add_result(call, "bytes_a_second", Rf_ScalarReal(rates.bytes));
  add_result(call, "doubles_a_second", Rf_ScalarReal(rates.doubles));
  add_result(call, "reason", Rf_mkString(reason));
  return true;
}
DEFINE_ENTRY(gpu_info)
