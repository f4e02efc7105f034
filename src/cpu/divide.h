// Divides a list of rows by a bit for each. Stable, so that rows stay in the order of memory.
#ifndef GBT_CPU_DIVIDE_H
#define GBT_CPU_DIVIDE_H

#include "cpu.h"

// Rows that a byte of bits serves.
enum { OCTET = 8 };

// For each byte of bits, the places of the bytes of the rows whose bits are set.
typedef struct {
  _Alignas(16) uint8_t places[1 << OCTET][2 * OCTET];
} Picks;

void prepare_picks(Picks *picks);

// Moves the rows whose bits are set to the front, and counts them. `spare` has room for all.
int32_t divide_rows_by_bits(Isa isa, const Picks *picks, const uint8_t *bits, uint16_t *rows,
                            int32_t count, uint16_t *spare);

#endif
