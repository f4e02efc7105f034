// A feature's running sums in a small node. There is a rung for each bin that the node's rows are
// in, which gives the scores of a histogram's cumulative histogram, less repeats.
#ifndef GBT_BACKEND_SUBTREE_HIST_H
#define GBT_BACKEND_SUBTREE_HIST_H

#include "subtree_cells.h"

typedef struct {
  CumulativeHist hist;
  BinSet bins;
  int32_t words;  // of that set; 0 if every bin has a rung
} CompactHist;

MATHS int32_t rung_of(const CompactHist *own, uint32_t bin) {
  if (own->words == 0) return (int32_t)bin;
  return own->bins.before[bin / 32] +
         count_bits(own->bins.present[bin / 32] & ((1U << bin % 32) - 1));
}

MATHS int32_t bin_of(const CompactHist *own, int32_t rung) {
  if (own->words == 0) return rung;
  int32_t word = 0;
  for (int32_t span = own->words; span > 1; span -= span / 2) {
    word += own->bins.before[word + span / 2] <= rung ? span / 2 : 0;
  }
  uint32_t bits = own->bins.present[word];
  for (int32_t skipped = own->bins.before[word]; skipped < rung; skipped++) bits &= bits - 1;
  return 32 * word + lowest_bit(bits);
}

// Turns the staged bins into rungs, and returns how many there are. The missing bin always has one,
// and so does a sparse feature's zero.
MATHS int32_t find_rungs(const Staged staged, const CompactHist own) {
  uint32_t *present = own.bins.present;
  FOR_ITEMS(w, own.words) {
    present[w] = (w == 0) | (uint32_t)(staged.zero_bin / 32 == (uint32_t)w) << staged.zero_bin % 32;
  }
  team_sync();
  FOR_ITEMS(i, staged.count) warp_mark(present, staged.bins[i]);
  team_sync();
  int64_t rungs = 0;
  FOR_ITEMS_IN_STEP(w, own.words) {
    int32_t count = w < own.words ? count_bits(present[w]) : 0;
    int64_t through = warp_scan(count, &rungs);
    if (w < own.words) own.bins.before[w] = (int32_t)through - count;
  }
  team_sync();
  FOR_ITEMS(i, staged.count) staged.bins[i] = (uint32_t)rung_of(&own, staged.bins[i]);
  return (int32_t)rungs;
}

MATHS void add_rows(const Node *node, const Staged staged, int64_t *sums, int64_t rungs) {
  const Addend *addends = addends_of(node, 0);
  int64_t rows = node->count, each = node->addends;
  FOR_ITEMS(i, staged.count) {
    int64_t *rung = sums + staged.bins[i];
    const Addend *own = addends + (staged.places ? staged.places[i] : i);
    for (int64_t nth = 0; nth < each; nth++) {
      Addend addend = own[nth * rows];
      warp_add(rung + (node->is_plain ? nth : addend.channel) * rungs, addend.value);
    }
  }
}

// The rung of a sparse feature's zero takes what its entries leave.
MATHS void run_up_sums(const Node *node, int32_t zero_rung, int64_t *sums, int32_t rungs) {
  for (int32_t c = 0; c < node->rule.shape.channels; c++, sums += rungs) {
    int64_t carried = 0;
    FOR_ITEMS_IN_STEP(rung, rungs) {
      int64_t sum = warp_scan(rung < rungs ? sums[rung] : 0, &carried);
      if (rung < rungs) sums[rung] = sum;
    }
    int64_t rest = node->workspace->totals[c] - carried;
    if (rest == 0) continue;
    FOR_ITEMS(rung, rungs) sums[rung] += rung >= zero_rung ? rest : 0;
  }
}

MATHS CompactHist build_hist(const Node *node, const Feature *feature) {
  const SubtreeWorkspace *workspace = node->workspace;
  int32_t rungs = feature->bins;
  CompactHist own = {{NULL, 0, 0, INT32_MAX, 0, 0}, workspace->bins, 0};
  team_sync();
  Staged staged = stage_bins(node, feature);
  if (staged.count < rungs) {
    own.words = set_words(rungs);
    if (own.words <= NEAR_WORDS) {
      own.bins.present = near_scratch(workspace)->present;
      own.bins.before = near_scratch(workspace)->before;
    }
    rungs = find_rungs(staged, own);
  }
  int64_t size = (int64_t)rungs * node->rule.shape.channels;
  int64_t *sums = size <= NEAR_SUMS ? near_scratch(workspace)->sums : workspace->sums;
  for (int64_t i = own_lane(); i < size; i += WARP_LANES) sums[i] = 0;
  team_sync();
  add_rows(node, staged, sums, rungs);
  team_sync();
  run_up_sums(node, rung_of(&own, staged.zero_bin), sums, rungs);
  team_sync();
  own.hist.sums = sums;
  own.hist.stride = rungs;
  own.hist.last = rungs - 1;
  return own;
}

#endif
