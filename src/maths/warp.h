// Lanes that work on one node in lockstep: a warp on the device, one thread on the host.
#ifndef GBT_MATHS_WARP_H
#define GBT_MATHS_WARP_H

#include "gain.h"

#ifdef __CUDA_ARCH__

enum { WARP_LANES = 32 };

MATHS int32_t own_lane(void) { return threadIdx.x % WARP_LANES; }

MATHS int32_t count_bits(uint32_t word) { return __popc(word); }

MATHS int32_t lowest_bit(uint32_t word) { return __ffs(word) - 1; }

MATHS bool warp_any(bool flag) { return __any_sync(~0U, flag); }

MATHS int64_t warp_broadcast(int64_t value, int32_t lane) { return __shfl_sync(~0U, value, lane); }

MATHS int64_t warp_sum(int64_t value) {
  for (int step = WARP_LANES / 2; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

MATHS int64_t warp_scan(int64_t value, int64_t *carried) {
  for (int step = 1; step < WARP_LANES; step *= 2) {
    int64_t below = __shfl_up_sync(~0U, value, step);
    if (own_lane() >= step) value += below;
  }
  value += *carried;
  *carried = warp_broadcast(value, WARP_LANES - 1);
  return value;
}

MATHS int32_t warp_append(bool is_listed, int32_t *count) {
  uint32_t listed = __ballot_sync(~0U, is_listed);
  int32_t place = *count + __popc(listed & ((1U << own_lane()) - 1));
  *count += __popc(listed);
  return place;
}

MATHS Split warp_best(Split split) {
  Split key = split;
  int32_t owner = own_lane();
  for (int step = WARP_LANES / 2; step > 0; step /= 2) {
    Split other = key;
    other.score = __shfl_xor_sync(~0U, key.score, step);
    other.feature = __shfl_xor_sync(~0U, key.feature, step);
    other.position = __shfl_xor_sync(~0U, key.position, step);
    other.missing = (MissingSide)__shfl_xor_sync(~0U, (int)key.missing, step);
    int32_t other_owner = __shfl_xor_sync(~0U, owner, step);
    if (!split_beats(&other, &key)) continue;
    key = other;
    owner = other_owner;
  }
  key.parent = __shfl_sync(~0U, split.parent, owner);
  for (int side = 0; side < 2; side++)
    key.weight[side] = __shfl_sync(~0U, split.weight[side], owner);
  return key;
}

// Two 32-bit adds with a carry, as a 64-bit one to shared memory is a retry loop.
MATHS void warp_add(int64_t *sum, int64_t value) {
  unsigned *halves = (unsigned *)sum, low = (unsigned)value;
  unsigned high = (unsigned)(value >> 32) + (atomicAdd(halves, low) + low < low);
  if (high != 0) atomicAdd(halves + 1, high);
}

MATHS void warp_set_add(uint32_t *set, uint32_t member) {
  atomicOr(set + member / 32, 1U << member % 32);
}

MATHS int64_t fetch_add(int64_t *counter, int64_t count) {
  return (int64_t)atomicAdd((unsigned long long *)counter, (unsigned long long)count);
}

#else

enum { WARP_LANES = 1 };

MATHS int32_t own_lane(void) { return 0; }

MATHS int32_t count_bits(uint32_t word) { return __builtin_popcount(word); }

MATHS int32_t lowest_bit(uint32_t word) { return __builtin_ctz(word); }

MATHS bool warp_any(bool flag) { return flag; }

// That lane's value.
MATHS int64_t warp_broadcast(int64_t value, int32_t lane) {
  (void)lane;
  return value;
}

MATHS int64_t warp_sum(int64_t value) { return value; }

// The running sum up to this lane, on top of `*carried`, which moves on to the total.
MATHS int64_t warp_scan(int64_t value, int64_t *carried) { return *carried += value; }

// This lane's index in a list, to which the listed lanes are appended.
MATHS int32_t warp_append(bool is_listed, int32_t *count) {
  *count += is_listed;
  return *count - is_listed;
}

MATHS Split warp_best(Split split) { return split; }

MATHS void warp_add(int64_t *sum, int64_t value) { *sum += value; }

MATHS void warp_set_add(uint32_t *set, uint32_t member) { set[member / 32] |= 1U << member % 32; }

// Advances a counter that other warps share, and gives its value before.
// NOLINTNEXTLINE(readability-non-const-parameter)
MATHS int64_t fetch_add(int64_t *counter, int64_t count) {
  return __atomic_fetch_add(counter, count, __ATOMIC_RELAXED);
}

#endif

MATHS Team warp_team(void) {
  Team team = {own_lane(), WARP_LANES};
  return team;
}

MATHS void warp_sync(void) { team_sync(warp_team()); }

// Each lane takes its share of the items.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_ITEMS(i, count) for (int32_t i = own_lane(); i < (count); i += WARP_LANES)

// The same, for a body in which all lanes must meet: some may be past the end.
#define FOR_ITEMS_IN_LOCKSTEP(i, count) \
  for (int32_t i = own_lane(); i - own_lane() < (count); i += WARP_LANES)
// NOLINTEND(bugprone-macro-parentheses)

#endif
