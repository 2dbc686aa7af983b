#include <utility>

#include "core/options.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr Words<JoinBy, 4> kRules{{{"frame", JoinBy::Frame},
                                   {"time", JoinBy::Time},
                                   {"round_robin", JoinBy::RoundRobin},
                                   {"latest", JoinBy::Latest}}};

const Saveable<Join> kSaveable([](Fields& fields, Join& join) {
  fields("by", join.by, kRules);
  fields("max_age", join.max_age);
});

/// Its stage's Joiner has done the work by the time that a batch gets here.
class JoinNode final : public Node {
 public:
  explicit JoinNode(const Join& options) : by_(options.by) {
    require_within("the greatest age", options.max_age, 0.0, 1e9);
  }

  Contract contract() const override {
    switch (by_) {
      case JoinBy::RoundRobin:
        return {.name = "join", .place = Place::Device};
      case JoinBy::Latest:
        // Its edges have no bound that fences could be counted by, so the host waits for them.
        return {.name = "join", .place = Place::Host, .keeps = 1};
      default:
        // A partner that may be asked for again, and the one after it.
        return {.name = "join", .place = Place::Device, .keeps = 2};
    }
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      context.emit(std::move(sample));
    }
  }

 private:
  JoinBy by_;
};

}  // namespace

std::unique_ptr<Node> Join::make() const {
  return std::make_unique<JoinNode>(*this);
}

}  // namespace zerohop::nodes
