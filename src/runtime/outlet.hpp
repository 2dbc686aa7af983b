#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "runtime/inbox.hpp"
#include "zerohop/nodes.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// Where an Output node's results wait to be pulled. It counts the loans that the user holds.
class Outlet {
 public:
  /// A user's own output node has no `options`, and its results are not counted.
  Outlet(Edge::Config config, const std::optional<nodes::Output>& options, Journal& journal);

  const std::string& name() const { return edge_.config().from; }
  Edge& edge() const { return edge_; }

  /// Throws resource.loans, and takes nothing, while the user holds too many.
  Pulled pull(Run::Timeout timeout);

  bool is_pulled_by_another_thread() const;

 private:
  void lend(Sample& sample) const;

  Inbox inbox_;
  Edge& edge_;
  nodes::Output options_;
  /// The first thread that pulled, and whether a second has.
  std::atomic<std::thread::id> puller_;
  std::atomic<bool> has_several_pullers_ = false;
  /// Each loan holds a share of it.
  std::shared_ptr<std::atomic<int>> loans_ = std::make_shared<std::atomic<int>>(0);
};

/// Whether an Output node hands out the run's own buffers.
bool lends(nodes::Delivery delivery);

}  // namespace zerohop
