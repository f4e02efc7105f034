// A feature's cumulative histogram in a small node. It is compact: bins that the node has no rows
// in are left out, as they would only repeat a score.
#ifndef GBT_BACKEND_SUBTREE_HIST_H
#define GBT_BACKEND_SUBTREE_HIST_H

#include "subtree_cells.h"

typedef struct {
  CumulativeHist hist;
  BinSet bins;
  int32_t words;  // of that set; 0 if no bin is left out
} CompactHist;

MATHS int32_t compact_bin(const CompactHist *own, uint32_t bin) {
  if (own->words == 0) return (int32_t)bin;
  return own->bins.before[bin / 32] +
         count_bits(own->bins.present[bin / 32] & ((1U << bin % 32) - 1));
}

MATHS int32_t original_bin(const CompactHist *own, int32_t at) {
  if (own->words == 0) return at;
  int32_t word = 0;
  for (int32_t span = own->words; span > 1; span -= span / 2) {
    word += own->bins.before[word + span / 2] <= at ? span / 2 : 0;
  }
  uint32_t bits = own->bins.present[word];
  for (int32_t skipped = own->bins.before[word]; skipped < at; skipped++) bits &= bits - 1;
  return 32 * word + lowest_bit(bits);
}

// Renumbers the staged bins without the empty ones, and returns how many are kept. The missing bin
// always is, and so is a sparse feature's bin of zero.
MATHS int32_t compact_staged_bins(const Staged staged, const CompactHist own) {
  uint32_t *present = own.bins.present;
  FOR_ITEMS(w, own.words) {
    present[w] = (w == 0) | (uint32_t)(staged.zero_bin / 32 == (uint32_t)w) << staged.zero_bin % 32;
  }
  warp_sync();
  FOR_ITEMS(i, staged.count) warp_set_add(present, staged.bins[i]);
  warp_sync();
  int64_t length = 0;
  FOR_ITEMS_IN_LOCKSTEP(w, own.words) {
    int32_t count = w < own.words ? count_bits(present[w]) : 0;
    int64_t through = warp_scan(count, &length);
    if (w < own.words) own.bins.before[w] = (int32_t)through - count;
  }
  warp_sync();
  FOR_ITEMS(i, staged.count) staged.bins[i] = (uint32_t)compact_bin(&own, staged.bins[i]);
  return (int32_t)length;
}

MATHS void add_rows(const Node *node, const Staged staged, int64_t *sums, int64_t length) {
  const Addend *addends = addends_of(node, 0);
  int64_t rows = node->count, each = node->addends;
  FOR_ITEMS(i, staged.count) {
    int64_t *sum = sums + staged.bins[i];
    const Addend *own = addends + (staged.indices ? staged.indices[i] : i);
    for (int64_t nth = 0; nth < each; nth++) {
      Addend addend = own[nth * rows];
      warp_add(sum + (node->is_plain ? nth : addend.channel) * length, addend.value);
    }
  }
}

// A sparse feature's bin of zero gets the node's totals less the sums of its entries.
MATHS void accumulate_bins(const Node *node, int32_t zero_at, int64_t *sums, int32_t length) {
  for (int32_t c = 0; c < node->rule.shape.channels; c++, sums += length) {
    int64_t carried = 0;
    FOR_ITEMS_IN_LOCKSTEP(at, length) {
      int64_t sum = warp_scan(at < length ? sums[at] : 0, &carried);
      if (at < length) sums[at] = sum;
    }
    int64_t rest = node->workspace->totals[c] - carried;
    if (rest == 0) continue;
    FOR_ITEMS(at, length) sums[at] += at >= zero_at ? rest : 0;
  }
}

MATHS CompactHist build_hist(const Node *node, const Feature *feature) {
  const SubtreeWorkspace *workspace = node->workspace;
  int32_t length = feature->bins;
  CompactHist own = {{NULL, 0, 0, INT32_MAX, 0, 0}, workspace->bins, 0};
  warp_sync();
  Staged staged = stage_bins(node, feature);
  if (staged.count < length) {
    own.words = set_words(length);
    if (own.words <= FAST_SET_WORDS) {
      own.bins.present = fast_scratch(workspace)->present;
      own.bins.before = fast_scratch(workspace)->before;
    }
    length = compact_staged_bins(staged, own);
  }
  int64_t size = (int64_t)length * node->rule.shape.channels;
  int64_t *sums = size <= FAST_SUMS ? fast_scratch(workspace)->sums : workspace->sums;
  for (int64_t i = own_lane(); i < size; i += WARP_LANES) sums[i] = 0;
  warp_sync();
  add_rows(node, staged, sums, length);
  warp_sync();
  accumulate_bins(node, compact_bin(&own, staged.zero_bin), sums, length);
  warp_sync();
  own.hist.sums = sums;
  own.hist.stride = length;
  own.hist.last = length - 1;
  return own;
}

#endif
