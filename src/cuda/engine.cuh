// The state of a fit on the GPU.
//
// Rows never move. Each has a position, which is its node; a step streams over the positions once,
// sends each row down a level, and lists the rows of the nodes to be built with their gradients.
#ifndef GBT_CUDA_ENGINE_CUH
#define GBT_CUDA_ENGINE_CUH

#include "upload.cuh"

namespace gbt {

// Marks the position of a row that is not sampled.
constexpr uint32_t RIDING = 1U << 31;

// Narrow features whose bins one block accumulates, one to a bank of shared memory.
constexpr int GROUP = 32;
constexpr int HALF_GROUP = GROUP / 2;

// What kernels know of a fit.
struct Fit {
  int64_t training_rows;
  int64_t all_rows;
  TreeShape shape;
  int32_t pairs;  // channels are quantised and summed two at a time
  int32_t ordinary_limit;
  int32_t mtry;

  const Feature *features;
  const int32_t *stored;
  int32_t feature_count;
  int32_t narrow;
  int64_t column_stride;  // rows, padded
  int64_t row_stride;     // narrow features, padded
  uint8_t *by_column;     // every feature and row, for partitioning
  uint8_t *by_row;        // the narrow features of training rows, for histograms

  uint32_t *positions;   // [tree][row]
  int2 *coarse;          // [tree][pair][training row]
  int32_t *listed_rows;  // [tree][place]
  int2 *listed_coarse;   // [tree][pair][place]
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
};

struct alignas(16) Route {
  int32_t left;   // 0 if the node is not split in this step
  uint32_t test;  // the position, or where the level set starts
  int32_t bytes_before;
  uint32_t width : 3;
  uint32_t is_factor : 1;
  uint32_t missing_left : 1;
  uint32_t left_build : 13;  // from 1; 0 for none
  uint32_t right_build : 13;
};

struct LossSum {
  int64_t fixed;
  int32_t top_exponent;
};

class GpuEngine {
 public:
  GpuEngine(Job *job, int32_t device, const Training &training);
  Capacity open();

  // gradient.cu
  const uint32_t *compute_gradients();
  double total_loss(int32_t set);

  // partition.cu
  void plant(const Batch &batch);

  void step(Step &step);
  void read_histogram(int32_t slot, int64_t *histogram);

  // leaves.cu
  const int64_t *sum_leaves(const Leaves &leaves);
  void add_leaves(const double *values);

  Job *const job;

 private:
  // bin.cu
  void bin(Uploader &uploader);

  // partition.cu
  StepBuilds partition(const Step &step);

  // histogram.cu
  void prepare_histograms();
  void build_histograms(const StepBuilds &builds);

  // split.cu
  void prepare_search();
  void search(const StepBuilds &builds, Step &step);

  // Enough blocks to fill the device, for a kernel that strides over the rows `copies` times.
  unsigned striding_blocks(int64_t rows, int threads, int64_t copies) const {
    int64_t filling = divide_up(2048LL / threads * stream_.multiprocessors, copies);
    return blocks_for(std::min(rows, 4 * filling * threads), 4 * threads);
  }

  const Training &training_;
  Stream stream_;
  Fit fit_{};

  Parcel layout_;
  Buffer<uint8_t> by_column_, by_row_;
  Buffer<double> labels_[SETS], weights_[SETS], score_cells_, gradient_cells_, row_losses_;
  MutableView scores_{}, gradients_{};
  LossInput loss_inputs_[SETS] = {};
  Buffer<uint32_t> exponents_;
  Pinned<uint32_t> fetched_exponents_;
  Buffer<LossSum> loss_sum_;
  Pinned<LossSum> fetched_loss_sum_;

  Batch batch_{};  // with pointers to the device
  Parcel batch_parcel_;
  Buffer<uint32_t> positions_;
  Buffer<int2> coarse_, listed_coarse_;
  Buffer<int32_t> listed_rows_;

  Parcel step_parcel_;
  std::vector<Route> routes_;
  std::vector<uint32_t> route_sets_;
  std::vector<ListedBuild> builds_;
  std::vector<int32_t> starting_rows_;
  int64_t expected_rows_ = 0;  // in the step's lists
  int64_t most_rows_ = 0;
  Buffer<int32_t> chunk_starts_;
  Buffer<int64_t> histograms_;
  int histogram_blocks_ = 0;  // that the device runs at once

  Buffer<int32_t> factors_;
  Buffer<char> factor_scratch_;
  int factor_blocks_ = 0;
  Buffer<Split> candidates_;
  Buffer<uint32_t> all_level_sets_;
  Pinned<char> answers_;

  Parcel leaf_parcel_;
  const int32_t *leaf_of_node_ = nullptr;
  int32_t leaf_count_ = 0;
  Buffer<int64_t> leaf_sums_;
  Pinned<int64_t> fetched_leaf_sums_;
  Buffer<double> leaf_values_;
};

// predict.cu
void predict(Job *job, int32_t device, const Predictor &predictor, const Table &table,
             const MutableView &out);

}  // namespace gbt

#endif
