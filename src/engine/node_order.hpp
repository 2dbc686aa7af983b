#pragma once

#include <filesystem>
#include <vector>

namespace onnx {
class GraphProto;
}

namespace zerohop {

/// The indices of the nodes that an output needs, each after those that make its inputs. ONNX asks
/// files for that order, but FP16 converters do not keep it. Throws model.invalid for a cycle.
std::vector<int> needed_nodes_in_order(const onnx::GraphProto& graph,
                                       const std::filesystem::path& path);

}  // namespace zerohop
