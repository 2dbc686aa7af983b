#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "core/options.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage.hpp"
#include "zerohop/nodes.hpp"

// It lives beside Run::push, whose other end it is.

namespace zerohop::nodes {
namespace {

constexpr int kMostStreams = 1 << 16;
constexpr int kLongestSide = 16384;

const Saveable<Input> kSaveable([](Fields& fields, Input& input) {
  fields("streams", input.streams);
  fields("fps", input.fps);
  fields("max_size", input.max_size);
  fields("tensors", input.tensors);
  fields("packets", input.packets);
  fields("on_device", input.on_device);
});

void check_tensors(const Input& options) {
  std::set<std::string> names;
  for (const TensorSpec& spec : options.tensors) {
    const auto is_extent = [](std::int64_t extent) { return extent >= Shape::kDynamic; };
    if (options.packets || !names.insert(spec.name).second ||
        !std::ranges::all_of(spec.shape, is_extent)) {
      throw Error("misconfig.option", "an Input node cannot take the tensor " + to_string(spec),
                  "give each its own name and a valid shape, and take packets with another node");
    }
  }
}

class InputNode final : public Node {
 public:
  explicit InputNode(const Input& options) : options_(options) {
    require_within("the number of streams", options.streams, 1, kMostStreams);
    require_within("the frame rate", options.fps, 0.001, 100000.0);
    require_within("the greatest width", options.max_size.width, 1, kLongestSide);
    require_within("the greatest height", options.max_size.height, 1, kLongestSide);
    check_tensors(options);
  }

  Contract contract() const override {
    return {.name = "input",
            .role = Role::Source,
            .place = options_.on_device ? Place::Device : Place::Host,
            .gives_image = !options_.packets && options_.tensors.empty(),
            .gives_packet = options_.packets,
            .gives_tensors = options_.tensors};
  }

  void open(NodeContext& context) override {
    auto& own = static_cast<Lane&>(context);
    const std::vector<StageContext*> lanes = own.lanes();
    for (int index = 0; index < options_.streams; ++index) {
      lanes[index % lanes.size()]->add_stream(
          {.source = own.name() + std::to_string(index), .fps = options_.fps});
    }
    inlet_ = &own.stage().add_inlet(options_);
    step_ = own.add_step("input");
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
