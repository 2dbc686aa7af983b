#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/queue.hpp"
#include "engine/onnxruntime/session.hpp"
#include "zerohop/backend.hpp"

namespace zerohop::ort {

/// Runs any network on the CPU provider, a call at a time, with whatever shapes it is given.
class Unbatched {
 public:
  /// Throws unless `backend` and `precision` allow this. `reason` is one that why_unbatched gave.
  static void require_allowed(const OnnxFile& file, Backend backend, Precision precision,
                              std::string_view reason);
  /// For the plan and the report.
  static std::string describe(const OnnxFile& file, std::string_view reason);

  explicit Unbatched(std::shared_ptr<const OnnxFile> file);

  /// The inputs lie on the queue's device, and are dense. It waits for the queue, and gives the
  /// outputs in host memory. It replaces inputs with copies on the host, which an output may share.
  std::vector<Tensor> run(Queue& queue, std::vector<Tensor>& inputs);

 private:
  Session session_;
};

}  // namespace zerohop::ort
