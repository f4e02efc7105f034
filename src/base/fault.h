// Lets the tests make one allocation, CUDA call or file operation fail.
#ifndef GBT_BASE_FAULT_H
#define GBT_BASE_FAULT_H

#include <stdbool.h>
#include <stdint.h>

// The `nth` chance from now fails; 0 disarms. Returns whether the last fault was still to strike.
bool fault_arm(int64_t nth);

// Is asked before each thing that can fail. It sets errno when it says so.
bool fault_strikes(void);

#endif
