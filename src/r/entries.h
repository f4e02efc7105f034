// The routines that R calls. Each takes one named list.
#ifndef GBT_R_ENTRIES_H
#define GBT_R_ENTRIES_H

#define R_NO_REMAP
#include <Rinternals.h>

#define ENTRIES(ENTRY)    \
  ENTRY(train)            \
  ENTRY(forest)           \
  ENTRY(predict)          \
  ENTRY(node_sums)        \
  ENTRY(hold_out)         \
  ENTRY(fingerprint)      \
  ENTRY(cpu_info)         \
  ENTRY(gpu_info)         \
  ENTRY(probe_memory)     \
  ENTRY(probe_view)       \
  ENTRY(probe_table)      \
  ENTRY(probe_elementary) \
  ENTRY(probe_shuffle)    \
  ENTRY(probe_bins)       \
  ENTRY(probe_round)      \
  ENTRY(probe_cache)      \
  ENTRY(probe_histograms)

#define DECLARE_ENTRY(name) SEXP entry_##name(SEXP request);
ENTRIES(DECLARE_ENTRY)

#endif
