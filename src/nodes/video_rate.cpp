#include <algorithm>
#include <cmath>
#include <utility>

#include "core/options.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

// Containers round timestamps, so a frame that is due may be stamped a little early.
constexpr double kEarlyBy = 0.1;

const Saveable<VideoRate> kSaveable([](Fields& fields, VideoRate& rate) {
  fields.required("max_fps", rate.max_fps);
});

/// Cuts each stream's time into slots, and keeps the first frame of each.
class VideoRateNode final : public Node {
 public:
  explicit VideoRateNode(double max_fps) : max_fps_(max_fps) {
    require_within("the highest frame rate", max_fps, 0.00001, 100000.0);
  }

  // It reads no data, and on the device it need not wait for any.
  Contract contract() const override { return {.name = "limit rate", .place = Place::Device}; }

  void stream_started(const Sample& first, NodeContext& /*context*/) override {
    next_slots_.resize(std::max<std::size_t>(next_slots_.size(), first.stream() + 1));
    next_slots_[first.stream()] = slot_of(first);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    int dropped = 0;
    for (Sample& sample : batch) {
      double& next_slot = next_slots_[sample.stream()];
      if (slot_of(sample) < next_slot) {
        ++dropped;
        continue;
      }
      next_slot = slot_of(sample) + 1;
      context.emit(std::move(sample));
    }
    StageContext::of(context).journal().add_dropped(dropped);
  }

 private:
  double slot_of(const Sample& sample) const {
    return std::floor(sample.time() * max_fps_ + kEarlyBy);
  }

  double max_fps_;
  std::vector<double> next_slots_;
};

}  // namespace

std::unique_ptr<Node> VideoRate::make() const {
  return std::make_unique<VideoRateNode>(max_fps);
}

}  // namespace zerohop::nodes
