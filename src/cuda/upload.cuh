// Moves raw columns to the device. Host threads fill one pinned slab while another crosses the bus.
#ifndef GBT_CUDA_UPLOAD_CUH
#define GBT_CUDA_UPLOAD_CUH

#include <functional>

#include "runtime.cuh"

namespace gbt {

// Some rows of one column, in their own type, on the device.
struct Piece {
  Column column;
  int32_t index;  // among the columns that were sent
  int64_t first;  // among the rows that were sent
};

class Uploader {
 public:
  static constexpr int THREADS = 256;

  // Gets a slab's pieces, and a grid with a thread for each row and a y for each piece.
  using Consumer = std::function<void(const Piece *, dim3)>;

  Uploader(Job *job, const Stream &stream, double cells);
  ~Uploader();

  // Sends `rows` rows from `first` of the listed columns.
  void send(const Table &table, const std::vector<int32_t> &columns, int64_t first, int64_t rows,
            const Consumer &consume);

  // The same, into a matrix of doubles.
  void send_doubles(const Table &table, const std::vector<int32_t> &columns, int64_t first,
                    const MutableView &target);

  View send_matrix(const View &matrix, Buffer<double> &target);

  // The way back, between F-order matrices of one type, on the stream that made the source. Threads
  // write the target, as most of the time goes to its first touch.
  void fetch_matrix(const View &source, const MutableView &target, const Stream &stream);

 private:
  static constexpr int SLABS = 3;

  struct Fill {
    int32_t column;
    int64_t first;
    int64_t rows;
    int64_t at;  // in the slab
  };

  void send_slab(const Table &table, const Consumer &consume);

  Job *job_;
  const Stream &stream_;
  int64_t slab_bytes_;
  Pinned<char> host_, fetched_;
  Buffer<char> device_;
  Event slab_sent_[SLABS];
  int next_slab_ = 0;
  PackedArrays recodes_;
  std::vector<Fill> fills_;
  std::vector<Piece> pieces_;
  int64_t filled_ = 0;
};

}  // namespace gbt

#endif
