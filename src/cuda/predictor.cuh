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
  }

  Predictor model;

 private:
  Buffer<double> intercept_, values_;
  Buffer<PackedTree> trees_;
  Buffer<PackedNode> nodes_;
  Buffer<uint32_t> level_sets_;
};

}  // namespace gbt

#endif
