#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/inbox.hpp"
#include "runtime/join/rule.hpp"

namespace zerohop {

/// Stands between a join's edges and its stage, and feeds the join's rule.
class Joiner {
 public:
  /// `on_done` is called when the join will give no more, perhaps while inputs still bring samples.
  Joiner(const JoinSetting& setting, Inbox& inbox, StageContext& stage,
         std::function<void()> on_done);

  /// Sleeps until it can append messages. The stage's queue has waited for their fences. False
  /// means the end.
  bool take(std::vector<Message>& into);

  /// Lets go of all that it holds.
  void clear();

  /// Any thread may ask.
  bool holds_samples() const { return holds_samples_; }

 private:
  bool make_requests();
  void accept(int port);

  Inbox& inbox_;
  StageContext& stage_;
  std::size_t kept_upstream_;
  std::function<void()> on_done_;
  std::unique_ptr<JoinRule> rule_;
  std::vector<Inbox::Request> requests_;
  std::atomic<bool> holds_samples_ = false;
};

}  // namespace zerohop
