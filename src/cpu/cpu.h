// The CPU back end. Its `device` argument is an instruction set.
#ifndef GBT_CPU_CPU_H
#define GBT_CPU_CPU_H

#include "../backend/backend.h"

typedef enum { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISAS } Isa;

extern const Backend cpu_backend;

// The widest that this processor runs. It runs all the earlier ones too.
Isa cpu_widest_isa(void);

#endif
