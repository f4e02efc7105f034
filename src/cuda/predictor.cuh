// A packed model on the device.
#ifndef GBT_CUDA_PREDICTOR_CUH
#define GBT_CUDA_PREDICTOR_CUH

#include "runtime.cuh"

namespace gbt {

// A forest's arrays are too large to be worth packing into one copy.
class DevicePredictor {
 public:
  DevicePredictor(const Stream &stream, const Predictor &host, bool needs_values) : model(host) {
    model.intercept = stream.send(intercept_, host.intercept, host.outputs);
    model.trees = stream.send(trees_, host.trees, host.tree_count);
    model.nodes = stream.send(nodes_, host.nodes, host.node_count);
    model.level_sets = stream.send(level_sets_, host.level_sets, host.level_words);
    model.values = stream.send(values_, host.values, needs_values ? host.value_count : 0);
    model.linear = {};
    if (!host.linear.starts || !needs_values) return;
    model.inputs = stream.send(inputs_, host.inputs, host.input_count);
    model.cuts = {stream.send(cuts_, host.cuts.values, host.cuts.starts[host.cuts.columns]),
                  stream.send(cut_starts_, host.cuts.starts, host.cuts.columns + 1),
                  host.cuts.columns};
    model.linear = {
        stream.send(term_starts_, host.linear.starts, host.value_count / host.width + 1),
        stream.send(terms_, host.linear.terms, host.term_count),
        stream.send(slopes_, host.linear.slopes,
                    static_cast<int64_t>(host.term_count) * host.width)};
  }

  // predict.cu. The levels of the rows' `inputs`, laid out like them; null unless the leaves are
  // linear.
  const double *find_levels(const Stream &stream, const View &inputs, Buffer<double> &levels) const;

  Predictor model;

 private:
  Buffer<double> intercept_, values_, cuts_, slopes_;
  Buffer<int32_t> inputs_, cut_starts_, term_starts_;
  Buffer<LinearTerm> terms_;
  Buffer<PackedTree> trees_;
  Buffer<PackedNode> nodes_;
  Buffer<uint32_t> level_sets_;
};

}  // namespace gbt

#endif
