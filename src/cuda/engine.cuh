// The state of a fit on the GPU.
//
// Rows never move. Each has a position, which is its node; a step streams over the positions once,
// sends each row down a level, and lists the rows of the nodes to be built with their gradients.
#ifndef GBT_CUDA_ENGINE_CUH
#define GBT_CUDA_ENGINE_CUH

#include <deque>
#include <optional>

#include "group_sums.cuh"
#include "pager.cuh"
#include "upload.cuh"

// After those, which include the C headers with C linkage.
#include "../backend/subtree_inputs.h"

namespace gbt {

// Marks the position of a row that is not sampled.
constexpr uint32_t UNSAMPLED = 1U << 31;

// Each row's node. Most batches have few enough nodes for 16 bits, which are quicker to move.
struct Positions {
  static constexpr int64_t MOST_SHORT_NODES = 1 << 15;
  uint16_t *cells;
  bool are_short;

  __device__ uint32_t operator[](int64_t at) const {
    if (!are_short) return reinterpret_cast<const uint32_t *>(cells)[at];
    return static_cast<int16_t>(cells[at]) & (UNSAMPLED | (MOST_SHORT_NODES - 1));
  }

  __device__ void set(int64_t at, uint32_t position) const {
    if (are_short) {
      cells[at] = position | position >> 16;
    } else {
      reinterpret_cast<uint32_t *>(cells)[at] = position;
    }
  }
};

// What a kernel's blocks may take between them for scratch.
constexpr double MOST_SCRATCH_BYTES = 256e6;

// What kernels know of a fit.
struct FitView {
  int64_t training_rows;
  int64_t all_rows;
  TreeShape shape;
  TreeShape leaf_shape;
  int32_t pairs;  // channels are quantised and summed two at a time
  int32_t ordinary_limit;
  ColumnDraw column_draw;
  int32_t sampled_places;
  int32_t rank;
  int32_t ranks;

  const Feature *features;
  const int32_t *stored;
  int32_t feature_count;
  int32_t narrow;
  int32_t dense;
  int64_t column_stride;  // rows, padded
  int64_t row_stride;     // narrow features, padded
  uint8_t *by_column;     // every dense feature and row, for partitioning
  uint8_t *marks;         // [tree][row], after those
  uint8_t *by_row;        // the narrow features of training rows, for histograms

  // The current rows. With pages, `by_row` has every dense feature and there is no `by_column`.
  PageView page;
  Layout layout;

  Positions positions;   // [tree][row]
  int2 *coarse;          // [tree][pair][training row]
  int32_t *listed_rows;  // [tree][list entry]
  int2 *listed_coarse;   // [tree][pair][list entry]
  int32_t *root_rows;    // [tree]
  int64_t *histograms;   // [slot]
  int64_t histogram_size;
};

// A left child's list grows up from the start of its parent's range, a right child's down from the
// end. A root has no list: it takes every row, and those not sampled have zero gradients.
enum class ListKind : int32_t { upward, downward, root };

struct ListedBuild {
  Build build;
  ListKind kind;
  int32_t start;
};

struct StepBuilds {
  const ListedBuild *builds;
  int32_t *rows;  // [build]
  int32_t count;
  const Bounds *bounds;
  const uint32_t *allowed;
  const int32_t *places;

  __device__ bool may_split(const FitView &fit, int64_t searched_node, int32_t feature) const {
    return is_candidate(&builds[searched_node / 2].build.nodes[searched_node % 2], allowed,
                        searched_node, feature, &fit.column_draw);
  }
};

struct alignas(16) Route {
  int32_t left;          // 0 if the node is not split in this step
  uint32_t test;         // the position, or where the level set starts
  int32_t bytes_before;  // in a page, within the row; for marks there, the complement of the tree
  uint32_t width : 3;
  uint32_t is_factor : 1;
  uint32_t missing_left : 1;
  uint32_t left_build : 13;  // from 1; 0 for none
  uint32_t right_build : 13;
};

struct Routing {
  const Route *routes;  // of the nodes from first_node
  uint32_t first_node;
  uint32_t node_count;
  const uint32_t *level_sets;
};

struct Search {
  SearchRule rule;
  // For each searched node: one from each warp of each dense feature, then one for each slice of
  // the sparse features.
  Split *candidates;
  int64_t per_node;
  int32_t warps;
  int32_t slices;
  uint32_t *level_sets;  // [searched node][level_words]
  int32_t level_words;

  __device__ Split *candidates_of(int64_t searched_node, int64_t place) const {
    return candidates + searched_node * per_node + place * warps;
  }

  __device__ uint32_t *level_set_of(int64_t searched_node, const Feature &feature) const {
    return level_sets + searched_node * level_words + feature.level_word;
  }
};

__device__ inline CumulativeHist node_hist(const FitView &fit, const NodeHistogram &node,
                                           const Feature &feature) {
  return feature_hist(fit.histograms + node.slot * fit.histogram_size, &feature,
                      fit.shape.channels);
}

// For kernels that multiply each row by its draws, if the forest draws with replacement.
struct Repeats {
  Bag bag;

  explicit Repeats(const Training &training) : bag{} {
    if (repeating_bag(&training)) bag = *repeating_bag(&training);
  }

  __device__ int32_t of(uint64_t key, int64_t row) const {
    return bag_replaces(&bag) ? row_draws(&bag, key, row) : 1;
  }
};

struct AreaSum {
  int64_t steps;
  Masses all;
};

class GpuEngine {
 public:
  GpuEngine(Job *job, int32_t device, const Training &training);
  Capacity open();
  int32_t device() const { return stream_.device; }

  void start_scores(const double *intercept);
  View read_scores(int32_t set);
  void read_gradients(double *planes);

  // gradient.cu
  uint32_t *compute_gradients(const double *given);
  uint32_t *reweigh(double cap);
  uint32_t *sketch(const double *factors);
  NormSum sum_norms(const NormScales &scales);

  // measure.cu
  MeasureSum measure(int32_t set, const Measure &measure, MeasureScale scale);

  // curve.cu
  double area(int32_t set, const Curve &curve);

  // ordered.cu
  void *keep(const void *items, int64_t bytes);
  void ordered_pass(int32_t set, OrderedPass pass, const OrderedRows &rows, int64_t items,
                    int64_t *total);

  // partition.cu
  void start_trees(const Batch &batch);
  void move_unsampled(const Step &all);

  void step(Step &step);
  void read_histogram(int32_t slot, int64_t *histogram);

  // subtree.cu
  int64_t *grow_subtrees(Subtree *subtrees, int32_t count);

  // leaves.cu
  int64_t *sum_leaves(const Leaves &leaves);
  void add_leaves(const double *values);

  // linear_leaves.cu
  int64_t *sum_moments(const LeafTerms &terms);
  void add_linear_leaves(const double *values, const LeafTerms &terms);

  Job *const job;

 private:
  // bin.cu
  void send_features();
  double resident_bytes() const;
  void bin(Uploader &uploader, int64_t trees);

  // pages.cu
  void open_pages(double budget);
  void set_current_page(const PageView &page);
  void visit_pages(int64_t end, const std::function<void()> &visitor);
  const int32_t *fetch_listed(const int32_t *rows, int64_t count);
  void concatenate();
  StepBuilds step_pages(const Step &step, StepBuilds builds);

  // gradient.cu
  uint32_t *count_planes(int32_t first, int32_t count);

  // partition.cu
  StepBuilds send_step(const Step &step);
  void route_page(const StepBuilds &builds);

  // histogram.cu
  void prepare_histograms();
  void build_histograms(const StepBuilds &builds);

  // merge.cu
  void merge_with_ranks(const Step &step);
  bool move_chunk(const ExchangeChunk &chunk, bool adds);

  // split.cu
  void prepare_search();
  void search(const StepBuilds &builds, Step &step);

  // sparse.cu
  void prepare_sparse();
  void mark_rows(const Step &step);
  int32_t sparse_slices() const;
  void search_sparse(const StepBuilds &builds, const Search &search);

  // subtree.cu
  const int32_t *number_subtrees(const Subtree *subtrees, int32_t count);
  void describe_data(SubtreeInputs &inputs);
  void grow_groups(const SubtreeInputs &inputs, const Subtree *subtrees, int32_t count,
                   int64_t rows);
  void grow_group(const SubtreeInputs &inputs, const Subtree *subtrees, int32_t first, int32_t end);

  // linear_leaves.cu
  LeafTerms send_terms(const LeafTerms &terms, bool has_slopes);

  // Enough blocks to fill the device, for a kernel that strides over the rows `copies` times.
  unsigned striding_blocks(int64_t rows, int threads, int64_t copies) const {
    int64_t filling =
        divide_up(stream_.resident_threads / threads * stream_.multiprocessors, copies);
    return blocks_for(std::min(rows, 4 * filling * threads), 4 * threads);
  }

  const Training &training_;
  Stream stream_;
  FitView fit_{};

  PackedArrays feature_arrays_;
  const double *cuts_ = nullptr, *bin_levels_ = nullptr;
  Buffer<uint8_t> by_column_, by_row_;

  Table stores_[SETS];
  std::optional<Pager> pager_;
  bool is_concatenated_ = false;
  Buffer<uint8_t> gathered_;  // a tree's sample, or the rows of some subtrees
  int64_t gathered_rows_ = 0;
  Buffer<int32_t> cell_rows_, page_totals_;
  Pinned<int32_t> fetched_rows_;

  Buffer<double> labels_[SETS], weights_[SETS], offset_cells_[SETS];
  Buffer<double> score_cells_, gradient_cells_, chances_, constants_;
  View offsets_[SETS] = {};
  Buffer<Output> outputs_;
  Pinned<double> fetched_scores_;
  MutableView scores_{}, gradients_{};
  LossInput loss_inputs_[SETS] = {};
  Buffer<uint32_t> exponents_;
  Pinned<uint32_t> fetched_exponents_;
  Buffer<MeasureSum> measure_sum_;
  Pinned<MeasureSum> fetched_measure_sum_;
  Buffer<NormSum> norm_sum_;
  Pinned<NormSum> fetched_norm_sum_;

  Buffer<uint64_t> ranked_keys_;
  Buffer<int32_t> ranked_rows_;
  Buffer<Masses> ranked_masses_;
  Buffer<char> ranking_workspace_;
  Buffer<AreaSum> area_sum_;
  Pinned<AreaSum> fetched_area_sum_;
  std::deque<Buffer<char>> kept_;

  Batch batch_{};  // with pointers to the device
  PackedArrays batch_arrays_;
  Buffer<uint16_t> positions_;
  Buffer<int2> coarse_, listed_coarse_;
  Buffer<int32_t> listed_rows_;

  PackedArrays step_arrays_;
  Routing routing_{};
  std::vector<Route> routes_;
  std::vector<uint32_t> route_sets_;
  std::vector<ListedBuild> builds_;
  std::vector<int32_t> starting_rows_;
  int64_t expected_rows_ = 0;  // in the step's lists
  int64_t most_rows_ = 0;
  Buffer<int32_t> chunk_starts_;
  Buffer<int64_t> histograms_;
  HistMerge merge_{};
  Pinned<int64_t> exchange_sums_;
  Pinned<ExchangePiece> exchange_pieces_;
  int histogram_blocks_ = 0;  // that the device runs at once

  Buffer<int32_t> factors_;
  Buffer<char> factor_scratch_;
  int factor_blocks_ = 0;
  Buffer<Split> candidates_;
  Buffer<uint32_t> all_level_sets_;
  Pinned<char> search_results_;

  SparseBins sparse_{};  // with pointers to the device
  Buffer<SparseColumn> sparse_columns_;
  Buffer<int32_t> sparse_rows_;
  Buffer<uint16_t> sparse_bins_;
  Buffer<int64_t> sparse_scratch_;
  int sparse_blocks_ = 0;
  PackedArrays mark_arrays_;

  int32_t node_count_ = 0;
  Buffer<int32_t> subtree_of_node_, subtree_counts_, subtree_rows_, index_in_node_;
  Buffer<int32_t> rising_rows_;
  Buffer<uint16_t> rising_bins_;
  Buffer<Subtree> subtrees_;
  Buffer<char> workspaces_;
  Buffer<int64_t> arena_, counters_;
  int64_t arena_words_ = 0;
  int64_t *fetched_arena_ = nullptr;  // the job's

  PackedArrays leaf_arrays_, term_arrays_;
  const int32_t *leaf_of_node_ = nullptr, *tree_start_ = nullptr;
  int32_t leaf_count_ = 0;
  Buffer<int64_t> leaf_sums_;
  Pinned<int64_t> fetched_leaf_sums_;
  Buffer<double> leaf_values_;
};

// shap.cu
void explain(Job *job, int32_t device, const Predictor &predictor, ShapPlan plan,
             const Table &table, const MutableView &out);

// predict.cu
void predict(Job *job, int32_t device, const Predictor &predictor, const Dataset &data,
             const MutableView &out);

}  // namespace gbt

#endif
