// What the members of a team do together. A team is one thread of the host, or a warp or a whole
// block of the device. Every member must make each call.
#ifndef GBT_MATHS_TEAM_H
#define GBT_MATHS_TEAM_H

#include "warp.h"

#ifdef __CUDA_ARCH__
#define TEAM_SHARED __shared__
#else
#define TEAM_SHARED
#endif

enum { MOST_TEAM_WARPS = 8 };

MATHS int32_t team_warps(Team team) { return WARP_LANES == 1 ? 1 : team.size / WARP_LANES; }

MATHS int32_t own_warp(Team team) { return team_warps(team) == 1 ? 0 : team.member / WARP_LANES; }

// As warp_append.
MATHS int32_t team_append(Team team, bool is_listed, int32_t *count) {
  if (team_warps(team) == 1) return warp_append(is_listed, count);
  TEAM_SHARED int32_t counts[MOST_TEAM_WARPS];
  int32_t in_warp = 0, index = *count + warp_append(is_listed, &in_warp);
  if (own_lane() == 0) counts[own_warp(team)] = in_warp;
  team_sync(team);
  for (int32_t warp = 0; warp < team_warps(team); warp++) {
    index += warp < own_warp(team) ? counts[warp] : 0;
    *count += counts[warp];
  }
  team_sync(team);
  return index;
}

// Every member gets the best of their splits.
MATHS Split team_best(Team team, Split split) {
  split = warp_best(split);
  if (team_warps(team) == 1) return split;
  TEAM_SHARED Split bests[MOST_TEAM_WARPS];
  if (own_lane() == 0) bests[own_warp(team)] = split;
  team_sync(team);
  for (int32_t warp = 0; warp < team_warps(team); warp++) {
    if (split_beats(&bests[warp], &split)) split = bests[warp];
  }
  team_sync(team);
  return split;
}

#endif
