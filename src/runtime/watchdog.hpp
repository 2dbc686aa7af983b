#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "runtime/circuit.hpp"

namespace zerohop {

/// Notices when a run stands still, and tells the journal where its frames have stopped.
class Watchdog {
 public:
  /// `on_deadlock` is called, on the watchdog's thread, if nothing could ever move them again.
  Watchdog(const Circuit& circuit, Journal& journal, std::chrono::microseconds timeout,
           std::function<void(const Error&)> on_deadlock);

 private:
  void watch(const std::stop_token& stop);

  const Circuit& circuit_;
  Journal& journal_;
  std::chrono::microseconds timeout_;
  std::function<void(const Error&)> on_deadlock_;
  std::jthread thread_;
};

}  // namespace zerohop
