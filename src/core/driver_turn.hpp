#pragma once

#include <mutex>

namespace zerohop {

/// A call that waits for a whole GPU spoils any graph that another thread is capturing, and fails
/// itself. NVDEC's sessions may make one as they open and close, so those and captures take turns.
class DriverTurn {
 public:
  enum class For { Decoder, Capture };

  explicit DriverTurn(For purpose);

 private:
  /// Decoders queue here first, so that a capture waits for one of them at most.
  std::unique_lock<std::mutex> among_decoders_;
  std::unique_lock<std::mutex> among_all_;
};

}  // namespace zerohop
