// The routines that R calls. Each takes one named list.
#ifndef GBT_R_ENTRIES_H
#define GBT_R_ENTRIES_H

#define R_NO_REMAP
#include <Rinternals.h>

#define ENTRIES(ENTRY)    \
  ENTRY(train)            \
  ENTRY(forest)           \
  ENTRY(predict)          \
  ENTRY(responses)        \
  ENTRY(bin_levels)       \
  ENTRY(exps)             \
  ENTRY(logs)             \
  ENTRY(running_sums)     \
  ENTRY(interval_weights) \
  ENTRY(shap)             \
  ENTRY(row_keys)         \
  ENTRY(score)            \
  ENTRY(shuffle)          \
  ENTRY(node_sums)        \
  ENTRY(sample_keys)      \
  ENTRY(table_values)     \
  ENTRY(first_values)     \
  ENTRY(hash_batch)       \
  ENTRY(learn_cuts)       \
  ENTRY(store_shape)      \
  ENTRY(store_rows)       \
  ENTRY(seal_store)       \
  ENTRY(trim_memory)      \
  ENTRY(round_to_floats)  \
  ENTRY(class_labels)     \
  ENTRY(label_range)      \
  ENTRY(match_labels)     \
  ENTRY(hold_out)         \
  ENTRY(fingerprint)      \
  ENTRY(cluster_start)    \
  ENTRY(cluster_begin)    \
  ENTRY(cluster_withdraw) \
  ENTRY(cluster_stop)     \
  ENTRY(cluster_share)    \
  ENTRY(tables)           \
  ENTRY(cpu_info)         \
  ENTRY(gpu_info)         \
  ENTRY(probe_memory)     \
  ENTRY(probe_fault)      \
  ENTRY(probe_traffic)    \
  ENTRY(probe_view)       \
  ENTRY(probe_table)      \
  ENTRY(probe_shuffle)    \
  ENTRY(probe_bins)       \
  ENTRY(probe_round)      \
  ENTRY(probe_cache)      \
  ENTRY(probe_histograms)

#define DECLARE_ENTRY(name) SEXP entry_##name(SEXP request);
ENTRIES(DECLARE_ENTRY)

#endif
