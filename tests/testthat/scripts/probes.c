// What the tests cannot do or see from R, for .C().
#include <dlfcn.h>
#include <fenv.h>

// Asks the driver itself for the number of GPUs on which this process has a context.
void count_contexts(int *count) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*get_state)(int, unsigned *, int *) = 0, is_active = 0;
  unsigned flags = 0;
  *(void **)&get_state = dlsym(driver, "cuDevicePrimaryCtxGetState");
  for (int device = 0; get_state(device, &flags, &is_active) == 0; device++) *count += is_active;
}

void round_upward(const int *is_upward) { fesetround(*is_upward ? FE_UPWARD : FE_TONEAREST); }
