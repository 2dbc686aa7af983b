#include "runtime/sample_checks.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/object_list.hpp"
#include "core/sample_internals.hpp"

namespace zerohop {
namespace {

/// Whether some image, objects or tensor that the node needs passes the test.
template <class Test>
bool needs_any(const Sample& sample, const Contract& contract, const Test& lies_there) {
  return (contract.needs_image != Need::No && lies_there(sample.image().buffer())) ||
         (contract.needs_objects != Need::No && lies_there(SampleInternals::objects(sample))) ||
         std::ranges::any_of(contract.needs_tensors, [&](const std::string& name) {
           return lies_there(sample.tensor(name).buffer());
         });
}

bool needs_any_in(Memory memory, const Sample& sample, const Contract& contract) {
  return needs_any(sample, contract,
                   [&](const Buffer& data) { return data && data.memory() == memory; });
}

Error bad_tensor(const FlowNode& node, const Tensor& tensor, const TensorSpec& promised) {
  std::string seen = "none";
  if (tensor) {
    seen = fmt::format("{} {}{}", to_string(tensor.type()), to_string(tensor.shape()),
                       tensor.is_dense() ? "" : " with gaps");
  }
  return Error("misconfig.sample",
               fmt::format("a contract promises {}, and at '{}' a frame has {}",
                           to_string(promised), node.name, seen),
               "set a dense tensor on every sample, as gives_tensors declares it")
      .with_values(seen, to_string(promised));
}

void check_tensor(const Sample& sample, const FlowNode& node, const TensorSpec& promised) {
  const Tensor& tensor = sample.tensor(promised.name);
  const bool may_lack = node.is_transfer || node.contract.role == Role::Output;
  // An ONNX file that declares no shape for an output gives it no axes, and it may have any.
  const bool fits =
      promised.shape.rank() == 0 ? tensor.type() == promised.type : tensor.fits(promised);
  if (tensor ? !fits || !tensor.is_dense() : !may_lack) {
    throw bad_tensor(node, tensor, promised);
  }
}

}  // namespace

void check_arriving(const Sample& sample, const FlowNode& node, const DeviceContext& device) {
  const Contract& contract = node.contract;
  for (const TensorSpec& spec : node.facts.tensors) {
    if (std::ranges::count(contract.needs_tensors, spec.name) > 0) {
      check_tensor(sample, node, spec);
    }
  }
  if (contract.place == Place::Host) {
    if (!node.output && needs_any_in(Memory::Device, sample, contract)) {
      throw Error("misconfig.sample",
                  fmt::format("'{}' runs on the host, and was given GPU memory", node.name),
                  "make the node that set it say so in its Contract");
    }
    return;
  }
  const Buffer& objects = SampleInternals::objects(sample);
  const int most = node.facts.max_objects;
  if (contract.needs_objects != Need::No && objects.size() > ObjectList::bytes_for(most)) {
    const int count = ObjectList::in(objects).capacity;
    throw Error(
        "misconfig.sample",
        fmt::format("a frame has {} objects, and its node promised at most {}", count, most),
        "raise max_objects in that node's Contract")
        .with_values(std::to_string(count), fmt::format("at most {}", most));
  }
  if (!device.is_asynchronous() || node.is_transfer) {
    return;
  }
  if (needs_any_in(Memory::Host, sample, contract)) {
    throw Error("misconfig.sample",
                fmt::format("'{}' runs on the GPU, and was given host memory", node.name),
                "give the node that set it Place::Host, and list what it gives in its Contract");
  }
  const Device own = device.device();
  const auto is_on_another = [&](const Buffer& data) {
    return !data.host_readable() && data.device().kind == own.kind && data.device() != own;
  };
  if (needs_any(sample, contract, is_on_another)) {
    throw Error("misconfig.sample",
                fmt::format("'{}' runs on {}, and was given memory of another GPU", node.name,
                            to_string(own)),
                "have the node that set it work on NodeContext::device");
  }
}

void check_emitted(const Sample& sample, const FlowNode& node) {
  // Throws for a sample without a stream, while the node that made it can still be blamed.
  sample.stream_info();
  for (const TensorSpec& spec : node.contract.gives_tensors) {
    check_tensor(sample, node, spec);
  }
}

}  // namespace zerohop
