// Lets the tests make one allocation, CUDA call or file operation fail.
#ifndef GBT_BASE_FAULT_H
#define GBT_BASE_FAULT_H

#include <stdbool.h>
#include <stdint.h>

// The `nth` such operation from now fails; 0 cancels. Returns whether the last fault was still
// pending.
bool fault_arm(int64_t nth);

// Called before each operation that can fail. If it must, this sets errno and returns true.
bool fault_strikes(void);

#endif
