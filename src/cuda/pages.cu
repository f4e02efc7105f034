// Fits whose bins do not all stay on the device: a step takes the pages in turn, or a tree's sample
// is gathered into one.
#include <string>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;
constexpr double LARGEST_PAGE = 32 << 20;
constexpr double SMALLEST_PAGE = 16 << 10;
constexpr int PAGES_IN_BUDGET = 16;

// Moves the last page's counts to the totals, and starts the next's.
__global__ void start_page_counts(StepBuilds step, int32_t *totals, int32_t root_rows) {
  int64_t b = global_thread();
  if (b >= step.count) return;
  totals[b] += step.rows[b];
  step.rows[b] = step.builds[b].kind == ListKind::root ? root_rows : 0;
}

// A root takes every row. Those that are not sampled add nothing, so any cells serve them.
__global__ void list_sample(FitView fit, int32_t *cell_rows, int32_t *count) {
  int64_t row = global_thread();
  if (row >= fit.training_rows) return;
  int32_t at = 0;
  if (!(fit.positions[row] & UNSAMPLED)) fit.listed_rows[at = atomicAdd(count, 1)] = row;
  cell_rows[row] = at + 1;
}

std::string megabytes(double bytes) {
  char text[GPU_TEXT];
  snprintf(text, sizeof text, "%.3g MB", bytes / 1e6);
  return text;
}

}  // namespace

void GpuEngine::open_pages(double budget) {
  for (int32_t set = 0; set < SETS; set++)
    require(store_table(job, &training_.binning, &stores_[set]));
  fit_.row_stride = Pager::padded_stride(training_.binning.page_stride);
  // The marks of a sparse split last for one step, so unsampled rows cannot be left for later.
  is_concatenated_ = training_.settings->concat_pages && training_.sparse.count == 0;
  double page_bytes = std::clamp(budget / PAGES_IN_BUDGET, SMALLEST_PAGE, LARGEST_PAGE);
  gathered_rows_ =
      training_.forest
          ? std::min<double>(larger(budget / 2, LARGEST_PAGE) / fit_.row_stride, fit_.training_rows)
          : 0;
  if (is_concatenated_) gathered_rows_ = sample_room(training_.settings, fit_.training_rows);
  double gathered_bytes = static_cast<double>(gathered_rows_) * fit_.row_stride;
  if (is_concatenated_ && gathered_bytes > budget) {
    throw std::runtime_error("`concat_pages` needs a page of " + megabytes(gathered_bytes) +
                             ", but pages may take only " + megabytes(budget) +
                             " of the GPU. Lower `sample_size`, or raise `device_memory`.");
  }
  gathered_.reserve(gathered_rows_ * fit_.row_stride);
  pager_.emplace(job, stream_, stores_, page_bytes);
  pager_->keep(budget - gathered_bytes);
}

void GpuEngine::set_current_page(const PageView &page) {
  fit_.page = page;
  fit_.by_row = const_cast<uint8_t *>(page.cells);
  fit_.layout = {page.cells, 0, fit_.row_stride};
}

// Makes each page that starts before row `end` the current one. Bins that all stay are one page.
void GpuEngine::visit_pages(int64_t end, const std::function<void()> &visitor) {
  if (!pager_) return visitor();
  pager_->visit(end, [&](const PageView &page) {
    set_current_page(page);
    visitor();
  });
}

const int32_t *GpuEngine::fetch_listed(const int32_t *rows, int64_t count) {
  return stream_.fetch(fetched_rows_, rows, count);
}

void GpuEngine::concatenate() {
  int32_t *cell_rows = cell_rows_.reserve(fit_.training_rows);
  stream_.launch(list_sample, blocks_for(fit_.training_rows, THREADS), THREADS, 0, fit_, cell_rows,
                 stream_.cleared(page_totals_, 1));
  int32_t count = *fetch_listed(page_totals_.data(), 1);
  pager_->gather(fetch_listed(fit_.listed_rows, count), count,
                 gathered_.reserve(count * fit_.row_stride));
  store_traffic()->passes++;
  set_current_page({0, fit_.training_rows, gathered_.data() - fit_.row_stride, cell_rows});
}

StepBuilds GpuEngine::step_pages(const Step &step, StepBuilds builds) {
  int32_t *totals = stream_.cleared(page_totals_, builds.count);
  check(cudaMemsetAsync(builds.rows, 0, builds.count * sizeof(int32_t), stream_));
  unsigned blocks = blocks_for(builds.count, THREADS);
  const PageView &page = fit_.page;
  visit_pages(step.partition_count > 0 ? fit_.all_rows : fit_.training_rows, [&] {
    bool is_built = builds.count > 0 && page.first < fit_.training_rows;
    if (is_built)
      stream_.launch(start_page_counts, blocks, THREADS, 0, builds, totals, page.end - page.first);
    route_page(builds);
    if (is_built) build_histograms(builds);
  });
  stream_.launch(start_page_counts, blocks, THREADS, 0, builds, totals, 0);
  builds.rows = totals;
  return builds;
}

}  // namespace gbt
