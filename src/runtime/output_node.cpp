#include <cstring>
#include <utility>

#include "core/detail_list.hpp"
#include "core/image_layout.hpp"
#include "core/options.hpp"
#include "core/sample_internals.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/nodes.hpp"

// It lives beside Run::pull, whose other end it is.

namespace zerohop::nodes {
namespace {

constexpr int kMostLoans = 4096;

constexpr Words<Delivery, 4> kDeliveries{{{"none", Delivery::None},
                                          {"copy", Delivery::Copy},
                                          {"loan", Delivery::Loan},
                                          {"loan_in_place", Delivery::LoanInPlace}}};

const Saveable<Output> kSaveable([](Fields& fields, Output& output) {
  fields("images", output.images, kDeliveries);
  fields("tensors", output.tensors, kDeliveries);
  fields("max_loans", output.max_loans);
});

Buffer copy_of(const Buffer& data) {
  if (!data.host_readable()) {
    throw Error("misconfig.sample", "a result has data on the GPU that no contract declares",
                "list it among what its node gives");
  }
  Buffer copy = Buffer::allocate(data.size());
  std::memcpy(copy.data(), data.data(), copy.size());
  return copy;
}

/// Copies results out of the run's pools, so that users can keep as many as they like.
class OutputNode final : public Node {
 public:
  explicit OutputNode(const Output& options) : options_(options) {
    require_within("the most loans", options.max_loans, 1, kMostLoans);
  }

  Contract contract() const override {
    return {.name = "output",
            .role = Role::Output,
            .needs_image = options_.images == Delivery::None ? Need::No : Need::Yes,
            .needs_objects = Need::IfPresent,
            .needs_packet = Need::IfPresent};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    for (const TensorSpec& spec : arriving) {
      if (options_.tensors != Delivery::None) {
        contract.needs_tensors.push_back(spec.name);
      }
    }
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      sample.set_objects(sample.objects());
      if (Buffer& details = SampleInternals::details(sample)) {
        details = copy_of(details.slice(0, DetailList::in(details).header().bytes));
      }
      if (const Packet& packet = sample.packet()) {
        sample.set_packet({copy_of(packet.data), packet.codec, packet.is_keyframe});
      }
      if (const Image& image = sample.image(); image && options_.images == Delivery::Copy) {
        sample.set_image(relocated(image, copy_of(image.buffer())));
      }
      if (options_.tensors == Delivery::None) {
        SampleInternals::clear_tensors(sample);
      } else if (options_.tensors == Delivery::Copy) {
        copy_tensors(sample);
      }
      context.emit(std::move(sample));
    }
  }

 private:
  static void copy_tensors(Sample& sample) {
    for (const auto& [name, tensor] : sample.tensors()) {
      const Buffer& all = tensor.buffer();
      const std::size_t size = tensor.shape().elements() * size_of(tensor.type());
      sample.set_tensor(name, {copy_of(tensor.is_dense() ? all.slice(0, size) : all), tensor.type(),
                               tensor.shape(), tensor.strides()});
    }
  }

  Output options_;
};

}  // namespace

std::unique_ptr<Node> Output::make() const {
  return std::make_unique<OutputNode>(*this);
}

}  // namespace zerohop::nodes
