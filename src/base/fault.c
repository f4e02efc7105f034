#include "fault.h"

#include <errno.h>

static _Atomic int64_t countdown;

bool fault_arm(int64_t nth) {
  bool was_waiting = countdown > 0;
  countdown = nth;
  return was_waiting;
}

bool fault_strikes(void) {
  if (countdown <= 0 || --countdown != 0) return false;
  errno = EIO;
  return true;
}
