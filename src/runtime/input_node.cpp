#include <string>
#include <utility>

#include "core/options.hpp"
#include "runtime/inlet.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

// It lives beside Run::push, whose other end it is.

namespace zerohop::nodes {
namespace {

constexpr int kMostStreams = 1 << 16;

class InputNode final : public Node {
 public:
  explicit InputNode(const Input& options) : options_(options) {
    require_within("the number of streams", options.streams, 1, kMostStreams);
    require_within("the frame rate", options.fps, 0.001, 100000.0);
  }

  Contract contract() const override {
    return {.name = "input", .role = Role::Source, .gives_image = true};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    for (int index = 0; index < options_.streams; ++index) {
      context.add_stream({.source = "input" + std::to_string(index), .fps = options_.fps});
    }
    inlet_ = &stage.add_inlet(options_.max_size);
    step_ = stage.add_step("input");
    taken_.reserve(context.batch_size());
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    if (!inlet_->take(taken_, context.batch_size(), kSourcePatience)) {
      context.finish();
    }
    // Waiting for a push is no work.
    StageContext::of(context).journal().add_work(step_, 0, static_cast<int>(taken_.size()));
    for (Sample& sample : taken_) {
      context.emit(std::move(sample));
    }
    taken_.clear();
  }

 private:
  Input options_;
  Inlet* inlet_ = nullptr;
  int step_ = 0;
  std::vector<Sample> taken_;
};

}  // namespace

std::unique_ptr<Node> Input::make() const {
  return std::make_unique<InputNode>(*this);
}

}  // namespace zerohop::nodes
