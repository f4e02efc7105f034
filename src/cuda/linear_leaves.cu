// The two passes of linear leaves: summing their moments, and adding them to the scores.
#include "engine.cuh"
#include "shared_sums.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

struct LinearPass {
  LeafTerms terms;
  const double *bin_levels;
  const int32_t *leaf_of_node;

  __device__ double level(const FitView &fit, const LinearTerm &term, int64_t row) const {
    const Feature &feature = fit.features[term.input];
    uint32_t bin = load_bin(first_cell(&fit.layout, &feature), feature.width,
                            row * cell_step(&fit.layout, &feature));
    return filled_level(&term, bin_levels[first_bin_level(&feature, term.input) + bin]);
  }
};

// A block takes one channel of one tree.
__global__ void __launch_bounds__(THREADS)
    sum_row_moments(FitView fit, Batch batch, LinearPass pass, const int32_t *tree_start,
                    View gradients, int32_t most_terms, int64_t *all_sums) {
  TreeShape shape = fit.leaf_shape;
  int32_t c = blockIdx.x;
  int64_t tree = blockIdx.z, first_leaf = tree_start[tree],
          stride = moments_before(shape, most_terms, shape.channels);
  Channel channel = batch.leaf_channels[tree * shape.channels + c];
  int32_t moments = channel_moments(most_terms, channel.is_hessian);
  SharedSums sums(all_sums + first_leaf * stride + moments_before(shape, most_terms, c),
                  (tree_start[tree + 1] - first_leaf) * moments, moments, stride);
  for (int64_t row = fit.page.first + blockIdx.y * THREADS + threadIdx.x;
       row < min_i64(fit.page.end, fit.training_rows); row += gridDim.y * THREADS) {
    uint32_t position = fit.positions[tree * fit.all_rows + row];
    if (position & UNSAMPLED) continue;
    int32_t leaf = pass.leaf_of_node[position], first = pass.terms.starts[leaf],
            count = pass.terms.starts[leaf + 1] - first;
    double scaled =
        *matrix_column(&gradients, row, channel.plane) * (channel.fine_scale * MOMENT_SCALE);
    double factors[MOST_TERMS + 1] = {1};
    int64_t at = (leaf - first_leaf) * moments;
#pragma unroll
    for (int a = 0; a <= MOST_TERMS; a++) {
      if (a > count) break;
      if (a > 0)
        factors[a] = pass.level(fit, pass.terms.terms[first + a - 1], row) -
                     pass.terms.terms[first + a - 1].fill;
#pragma unroll
      for (int b = 0; b <= a; b++) {
        if (b == 0 || channel.is_hessian)
          sums.add(at++, rounded_moment(scaled * factors[a] * factors[b]));
      }
    }
  }
  sums.flush();
}

// Parallel trees add to the same scores, so one thread takes a row through the trees in order.
__global__ void add_row_terms(FitView fit, Batch batch, LinearPass pass, const double *values,
                              MutableView scores) {
  int64_t row = fit.page.first + global_thread(), width = fit.leaf_shape.outputs;
  if (row >= fit.page.end) return;
  for (int64_t tree = 0; tree < batch.trees; tree++) {
    int64_t leaf = pass.leaf_of_node[fit.positions[tree * fit.all_rows + row] & ~UNSAMPLED];
    int64_t first = pass.terms.starts[leaf], count = pass.terms.starts[leaf + 1] - first;
    double offsets[MOST_TERMS];
    for (int t = 0; t < count; t++)
      offsets[t] =
          pass.level(fit, pass.terms.terms[first + t], row) - pass.terms.terms[first + t].centre;
    for (int64_t k = 0; k < width; k++) {
      double value = values[leaf * width + k];
      for (int t = 0; t < count; t++)
        value += pass.terms.slopes[(first + t) * width + k] * offsets[t];
      *mutable_column(&scores, row, batch.outputs[tree] + k) += value;
    }
  }
}

}  // namespace

LeafTerms GpuEngine::send_terms(const LeafTerms &terms, bool has_slopes) {
  int64_t count = terms.starts[leaf_count_];
  term_arrays_.clear();
  size_t starts = term_arrays_.add(terms.starts, leaf_count_ + 1);
  size_t own = term_arrays_.add(terms.terms, count);
  size_t slopes = term_arrays_.add(terms.slopes, has_slopes * count * fit_.leaf_shape.outputs);
  term_arrays_.send(stream_);
  return {term_arrays_.find<int32_t>(starts), term_arrays_.find<LinearTerm>(own),
          term_arrays_.find<double>(slopes)};
}

int64_t *GpuEngine::sum_moments(const LeafTerms &terms) {
  LinearPass pass{send_terms(terms, false), bin_levels_, leaf_of_node_};
  int64_t channels = fit_.leaf_shape.channels, size = leaf_count_ * leaf_moments(&training_);
  int64_t *sums = stream_.cleared(leaf_sums_, size);
  visit_pages(fit_.training_rows, [&] {
    int64_t rows = std::min(fit_.page.end, fit_.training_rows) - fit_.page.first;
    dim3 grid(channels, striding_blocks(rows, THREADS, channels * batch_.trees), batch_.trees);
    stream_.launch(sum_row_moments, grid, THREADS, 0, fit_, batch_, pass, tree_start_,
                   view_of(gradients_), most_terms(&training_), sums);
  });
  return stream_.fetch(fetched_leaf_sums_, sums, size);
}

void GpuEngine::add_linear_leaves(const double *values, const LeafTerms &terms) {
  LinearPass pass{send_terms(terms, true), bin_levels_, leaf_of_node_};
  values = stream_.send(leaf_values_, values,
                        static_cast<int64_t>(leaf_count_) * fit_.leaf_shape.outputs);
  visit_pages(fit_.all_rows, [&] {
    stream_.launch(add_row_terms, blocks_for(fit_.page.end - fit_.page.first, THREADS), THREADS, 0,
                   fit_, batch_, pass, values, scores_);
  });
}

}  // namespace gbt
