// Bins raw columns as they arrive, then copies the narrow features by row.
#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

__global__ void bin_pieces(const Piece *pieces, FitView fit, const double *cuts, int64_t start) {
  const Piece &piece = pieces[blockIdx.y];
  int64_t row = global_thread();
  if (row >= piece.column.cells.shape.extent[0]) return;
  Feature feature = fit.features[fit.stored[piece.index]];
  double value = column_read(&piece.column, row);
  uint32_t bin;
  find_bins(&feature, cuts, &value, 1, &bin);
  store_bin(fit.by_column + feature.bytes_before * fit.column_stride, feature.width,
            start + piece.first + row, bin);
}

__global__ void page_to_columns(FitView fit, PageView page, int64_t stride) {
  int64_t row = page.first + global_thread();
  if (row >= page.end) return;
  for (int32_t j = 0; j < fit.feature_count; j++) {
    const Feature &feature = fit.features[j];
    store_bin(fit.by_column + feature.bytes_before * fit.column_stride, feature.width, row,
              load_bin(page.cells + row * stride + feature.row_offset, feature.width, 0));
  }
}

// A thread writes 16 bytes of a row, and its neighbour the other half of their sector.
__global__ void transpose_rows(FitView fit) {
  int64_t halves = min_i64(2, fit.row_stride / HALF_GROUP), row = global_thread() / halves;
  if (row >= fit.training_rows) return;
  for (int64_t first = threadIdx.x % halves * HALF_GROUP; first < fit.row_stride; first += GROUP) {
    uint32_t words[4] = {};
#pragma unroll
    for (int j = 0; j < HALF_GROUP; j++) {
      uint32_t bin =
          first + j < fit.narrow ? fit.by_column[(first + j) * fit.column_stride + row] : 0;
      words[j / 4] |= bin << j % 4 * 8;
    }
    *reinterpret_cast<uint4 *>(fit.by_row + row * fit.row_stride + first) =
        make_uint4(words[0], words[1], words[2], words[3]);
  }
}

}  // namespace

void GpuEngine::send_features() {
  const Binning &binning = training_.binning;
  size_t features = feature_arrays_.add(binning.features, binning.count);
  size_t stored = feature_arrays_.add(binning.stored, binning.count);
  size_t cuts = feature_arrays_.add(binning.cuts, binning.cut_count);
  size_t levels = feature_arrays_.add(
      training_.bin_levels, training_.bin_levels ? binning.cut_count + 2LL * binning.count : 0);
  feature_arrays_.send(stream_);
  bin_levels_ = feature_arrays_.find<double>(levels);
  fit_.features = feature_arrays_.find<Feature>(features);
  fit_.stored = feature_arrays_.find<int32_t>(stored);
  cuts_ = feature_arrays_.find<double>(cuts);
  fit_.column_stride = round_up(fit_.all_rows, 128);
  fit_.row_stride = padded_row(binning.narrow);
}

double GpuEngine::resident_bytes() const {
  return fit_.column_stride * training_.binning.row_bytes + fit_.training_rows * fit_.row_stride;
}

void GpuEngine::bin(Uploader &uploader, int64_t trees) {
  constexpr double PAGE_BYTES = 8 << 20;
  const Binning &binning = training_.binning;
  int64_t marks = binning.dense < binning.count ? trees : 0;
  fit_.by_column = by_column_.reserve(fit_.column_stride * (binning.row_bytes + marks));
  fit_.marks = fit_.by_column + fit_.column_stride * binning.row_bytes;
  fit_.by_row = by_row_.reserve(fit_.training_rows * fit_.row_stride);
  fit_.layout = {fit_.by_column, fit_.column_stride, 0};
  fit_.page = {0, fit_.all_rows, nullptr, nullptr};
  for (int32_t set = 0; set < SETS; set++) {
    const Table &table = training_.sets[set].table;
    if (table.rows == 0 || table.store.cells) continue;
    uploader.send(table, {binning.stored, binning.stored + binning.dense}, 0, table.rows,
                  [&](const Piece *pieces, dim3 grid) {
                    stream_.launch(bin_pieces, grid, Uploader::THREADS, 0, pieces, fit_, cuts_,
                                   set * fit_.training_rows);
                  });
  }
  if (stores_[TRAINING_SET].store.cells) {
    Pager(job, stream_, stores_, PAGE_BYTES).visit(fit_.all_rows, [&](const PageView &page) {
      stream_.launch(page_to_columns, blocks_for(page.end - page.first, THREADS), THREADS, 0, fit_,
                     page, Pager::padded_stride(binning.page_stride));
    });
  }
  int64_t halves = std::min<int64_t>(2, fit_.row_stride / HALF_GROUP);
  stream_.launch(transpose_rows, blocks_for(fit_.training_rows * halves, THREADS), THREADS, 0,
                 fit_);
}

}  // namespace gbt
