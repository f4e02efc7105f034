// Brings stored rows to the device, a page at a time. Some pages stay there. The others cross the
// bus on a second stream while earlier ones are in use.
#ifndef GBT_CUDA_PAGER_CUH
#define GBT_CUDA_PAGER_CUH

#include <functional>

#include "runtime.cuh"

namespace gbt {

// Rows on the device, numbered as in the fit.
struct PageView {
  int64_t first;
  int64_t end;
  const uint8_t *cells;      // where row 0 would be
  const int32_t *cell_rows;  // [row] its number in `cells`, if that is not its own
};

class Pager {
 public:
  using Visitor = std::function<void(const PageView &)>;

  // Takes those of the sets that have stores, in pages of at most `page_bytes`.
  Pager(Job *job, const Stream &stream, const Table *sets, double page_bytes);
  ~Pager();

  // On the device, where rows are read 16 bytes at a time.
  static int64_t padded_stride(int64_t stride) { return round_up(stride, 16); }

  // Keeps as many pages on the device as fit beside those in transit.
  void keep(double bytes);

  // Each page that starts before row `end`.
  void visit(int64_t end, const Visitor &visitor);

  // The listed training rows, one after another.
  void gather(const int32_t *rows, int64_t count, uint8_t *target);

 private:
  static constexpr int SLOTS = 3;

  struct Page {
    int32_t set;
    int64_t first;  // in its set
    int64_t rows;
  };

  void lock_in_place(int32_t set);
  void transfer(const Page &page, const int32_t *rows, uint8_t *target);
  PageView view(const Page &page, const uint8_t *cells) const;

  Job *job_;
  const Stream &stream_;
  Stream copies_;
  const Table *sets_;
  int64_t stride_ = 0;  // on the host
  int64_t page_rows_ = 0;
  std::vector<Page> pages_;
  size_t kept_ = 0;  // the first pages
  bool is_locked_[SETS] = {};
  Buffer<uint8_t> resident_, received_, working_;
  Pinned<uint8_t> staging_;
  Event copied_[SLOTS], padded_[SLOTS];
  int next_slot_ = 0;
};

}  // namespace gbt

#endif
