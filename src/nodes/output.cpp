#include <cstring>
#include <utility>

#include "core/image_layout.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

/// Copies results out of the run's pools, so that users can keep as many as they like.
class OutputNode final : public Node {
 public:
  explicit OutputNode(OutputImages images) : images_(images) {}

  Contract contract() const override {
    return {.name = "output",
            .role = Role::Output,
            .needs_image = images_ == OutputImages::None ? Need::No : Need::Yes,
            .needs_objects = Need::IfPresent};
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      sample.set_objects(sample.objects());
      if (const Image& image = sample.image()) {
        const Buffer copy = Buffer::allocate(image.buffer().size());
        std::memcpy(copy.data(), image.buffer().data(), copy.size());
        sample.set_image(relocated(image, copy));
      }
      context.emit(std::move(sample));
    }
  }

 private:
  OutputImages images_;
};

}  // namespace

std::unique_ptr<Node> Output::make() const {
  return std::make_unique<OutputNode>(images);
}

}  // namespace zerohop::nodes
