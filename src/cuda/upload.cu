#include <numeric>

#include "upload.cuh"

namespace gbt {
namespace {

constexpr int64_t PIECE_ROWS = 16384;
constexpr int64_t SMALLEST_SLAB = 2 * PIECE_ROWS * sizeof(double);
constexpr int64_t LARGEST_SLAB = 8 << 20;

__global__ void store_doubles(const Piece *pieces, MutableView target) {
  const Piece &piece = pieces[blockIdx.y];
  int64_t row = global_thread();
  if (row >= piece.column.cells.shape.extent[0]) return;
  *mutable_column(&target, piece.first + row, piece.index) = column_read(&piece.column, row);
}

// On the host, to doubles.
bool is_decoded(const Column &column) { return column.is_sparse || column.bin_width > 0; }

template <class Cell>
void gather(const Table &table, const View &cells, int64_t first, int64_t rows, char *slab) {
  const Cell *from = static_cast<const Cell *>(cells.data) + cells.shape.origin;
  Cell *to = reinterpret_cast<Cell *>(slab);
  int64_t stride = cells.shape.stride[0];
  if (!table.selected && stride == 1) {
    memcpy(to, from + table.skipped + first, rows * sizeof(Cell));
    return;
  }
  for (int64_t i = 0; i < rows; i++) to[i] = from[table_source_row(&table, first + i) * stride];
}

}  // namespace

// Pinning memory is slow, so small data gets small slabs.
Uploader::Uploader(Job *job, const Stream &stream, double cells)
    : job_(job),
      stream_(stream),
      slab_bytes_(clamp_i64(round_up(static_cast<int64_t>(cells / 8) + 1, 4096), SMALLEST_SLAB,
                            LARGEST_SLAB)) {
  host_.reserve(SLABS * slab_bytes_);
  device_.reserve(slab_bytes_);
}

Uploader::~Uploader() { cudaStreamSynchronize(stream_); }

void Uploader::send_slab(const Table &table, const Consumer &consume) {
  if (pieces_.empty()) return;
  const Event &slab_sent = slab_sent_[next_slab_];
  check(cudaEventSynchronize(slab_sent));
  struct Work {
    const Table &table;
    const Fill *fills;
    char *slab;
  } work{table, fills_.data(), host_.data() + next_slab_ * slab_bytes_};
  auto fill_piece = [](void *context, int64_t task, int32_t) {
    const Work &work = *static_cast<Work *>(context);
    const Fill &fill = work.fills[task];
    const Column &source = work.table.columns[fill.column];
    if (is_decoded(source)) {
      table_read(&work.table, fill.column, fill.first, fill.rows,
                 reinterpret_cast<double *>(work.slab + fill.at));
      return;
    }
    auto copy = source.cells.type == ELEMENT_I32 ? gather<int32_t> : gather<int64_t>;
    copy(work.table, source.cells, fill.first, fill.rows, work.slab + fill.at);
  };
  parallel_for(job_, fills_.size(), filled_ / 8.0, fill_piece, &work);

  // The pieces' descriptions follow their cells.
  int64_t piece_bytes = pieces_.size() * sizeof(Piece), longest = 0;
  memcpy(work.slab + filled_, pieces_.data(), piece_bytes);
  for (const Fill &fill : fills_) longest = std::max(longest, fill.rows);
  stream_.copy(device_.data(), work.slab, filled_ + piece_bytes);
  check(cudaEventRecord(slab_sent, stream_));
  consume(reinterpret_cast<const Piece *>(device_.data() + filled_),
          dim3(blocks_for(longest, THREADS), pieces_.size()));
  next_slab_ = (next_slab_ + 1) % SLABS;
  fills_.clear();
  pieces_.clear();
  filled_ = 0;
  require(job_poll(job_));
}

void Uploader::send(const Table &table, const std::vector<int32_t> &columns, int64_t first,
                    int64_t rows, const Consumer &consume) {
  constexpr size_t MOST_PIECES = 4096;
  std::vector<size_t> offsets;
  recodes_.clear();
  for (int32_t column : columns) {
    offsets.push_back(
        recodes_.add(table.columns[column].recode, table.columns[column].recode_length));
  }
  recodes_.send(stream_);
  for (size_t index = 0; index < columns.size(); index++) {
    const Column &source = table.columns[columns[index]];
    ElementType type = is_decoded(source) ? ELEMENT_F64 : source.cells.type;
    for (int64_t done = 0; done < rows; done += PIECE_ROWS) {
      int64_t count = std::min(PIECE_ROWS, rows - done);
      int64_t bytes = round_up(count * element_size(type), 16);
      int64_t described = (pieces_.size() + 1) * sizeof(Piece);
      if (filled_ + bytes + described > slab_bytes_ || pieces_.size() == MOST_PIECES) {
        send_slab(table, consume);
      }
      Column column{{device_.data() + filled_, type, shape_vector(count)},
                    source.recode ? recodes_.find<int32_t>(offsets[index]) : nullptr,
                    source.recode_length,
                    false,
                    nullptr,
                    0,
                    nullptr};
      pieces_.push_back({column, static_cast<int32_t>(index), done});
      fills_.push_back({columns[index], first + done, count, filled_});
      filled_ += bytes;
    }
  }
  send_slab(table, consume);
}

void Uploader::send_doubles(const Table &table, const std::vector<int32_t> &columns, int64_t first,
                            const MutableView &target) {
  send(table, columns, first, target.shape.extent[0], [&](const Piece *pieces, dim3 grid) {
    stream_.launch(store_doubles, grid, THREADS, 0, pieces, target);
  });
}

View Uploader::send_matrix(const View &matrix, Buffer<double> &target) {
  if (!matrix.data) return matrix;
  int64_t rows = matrix.shape.extent[0], count = matrix.shape.extent[1];
  std::vector<Column> columns;
  for (int64_t j = 0; j < count; j++) {
    columns.push_back({{matrix.data, matrix.type, shape_pick(matrix.shape, 1, j)},
                       nullptr,
                       0,
                       false,
                       nullptr,
                       0,
                       nullptr});
  }
  std::vector<int32_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  MutableView copy = mutable_matrix(target.reserve(rows * count), rows, count);
  send_doubles({columns.data(), static_cast<int32_t>(count), rows, nullptr, nullptr, 0, {}, false},
               all, 0, copy);
  return view_of(copy);
}

void Uploader::fetch_matrix(const View &source, const MutableView &target, const Stream &stream) {
  struct Work {
    const MutableView &target;
    const char *slab;
    int64_t first, count;  // cells
  } work{target, nullptr, 0, 0};
  auto copy_piece = [](void *context, int64_t task, int32_t) {
    const Work &work = *static_cast<Work *>(context);
    int64_t size = element_size(work.target.type), rows = work.target.shape.extent[0];
    int64_t end = std::min((task + 1) * PIECE_ROWS, work.count);
    for (int64_t at = task * PIECE_ROWS, run; at < end; at += run) {
      int64_t index[MAX_RANK] = {(work.first + at) % rows, (work.first + at) / rows};
      run = std::min(end - at, rows - index[0]);
      memcpy(static_cast<char *>(work.target.data) + shape_offset(&work.target.shape, index) * size,
             work.slab + at * size, run * size);
    }
  };
  int64_t size = element_size(source.type), cells = shape_size(&source.shape);
  for (; work.first < cells; work.first += work.count) {
    work.count = std::min(cells - work.first, LARGEST_SLAB / size);
    work.slab = stream.fetch(fetched_, static_cast<const char *>(source.data) + work.first * size,
                             work.count * size);
    parallel_for(job_, divide_up(work.count, PIECE_ROWS), work.count, copy_piece, &work);
  }
}

}  // namespace gbt
