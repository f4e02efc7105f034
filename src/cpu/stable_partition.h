// Partitions a list of rows by a byte for each. Stable, so that rows stay in the order of memory.
#ifndef GBT_CPU_STABLE_PARTITION_H
#define GBT_CPU_STABLE_PARTITION_H

#include "cpu.h"

// Rows are moved an OCTET at a time.
enum { OCTET = 8, GOES_FIRST = 0x80 };

// For each byte of bits, the shuffle that moves the rows whose bits are set to the front.
typedef struct {
  _Alignas(16) uint8_t bytes[1 << OCTET][2 * OCTET];
} ByteShuffles;

void prepare_byte_shuffles(ByteShuffles *shuffles);

// Moves the rows whose side is GOES_FIRST to the front, and counts them. `spare` has room for all.
int32_t partition_by_sides(Isa isa, const ByteShuffles *shuffles, const uint8_t *sides,
                           uint16_t *rows, int32_t count, uint16_t *spare);

#endif
