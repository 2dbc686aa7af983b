#include "model/ports.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/files.hpp"

namespace zerohop {

Ports Ports::of_inputs(const LoadedModel& model) {
  Ports ports;
  ports.file_ = model.file;
  ports.taker_ = "the network";
  ports.specs_ = model.file->inputs;
  ports.takes_one_item_ = model.recognised.has_value();
  return ports;
}

Ports Ports::of_outputs(const LoadedModel& model) {
  Ports ports;
  ports.file_ = model.recipe().file;
  ports.taker_ = "the postprocessing";
  ports.specs_ = model.file->outputs;
  for (TensorSpec& spec : ports.specs_) {
    if (spec.shape.rank() > 0) {
      spec.shape[0] = 1;
    }
  }
  return ports;
}

std::vector<TensorSpec> Ports::choose(std::span<const TensorSpec> offered) const {
  const bool is_lone = specs_.size() == 1 && offered.size() == 1;
  std::vector<TensorSpec> chosen;
  for (const TensorSpec& port : specs_) {
    const auto found =
        is_lone ? offered.begin() : std::ranges::find(offered, port.name, &TensorSpec::name);
    if (found == offered.end()) {
      throw mismatch(offered.empty() ? "no tensor" : describe(offered), describe(specs_));
    }
    require(chosen.size(), found->type, found->shape);
    chosen.push_back(*found);
  }
  return chosen;
}

void Ports::require(std::size_t port, DataType type, const Shape& shape) const {
  const TensorSpec& spec = specs_[port];
  if (type != spec.type || !allows(spec, shape)) {
    throw mismatch(fmt::format("{} {}", to_string(type), to_string(shape)), describe({&spec, 1}));
  }
}

bool Ports::allows(const TensorSpec& port, const Shape& shape) const {
  const auto may_be_equal = [](std::int64_t one, std::int64_t other) {
    return one == other || one == Shape::kDynamic || other == Shape::kDynamic;
  };
  Shape wanted = port.shape;
  if (takes_one_item_ && shape[0] == 1) {
    wanted[0] = 1;
  }
  return std::ranges::equal(wanted, shape, may_be_equal) || file_->unranked.contains(port.name);
}

Error Ports::mismatch(const std::string& seen, const std::string& expected) const {
  return Error("misconfig.input_shape",
               fmt::format("{} of {} takes {}, but is given {}", taker_, quoted(file_->path),
                           expected, seen),
               "give it tensors of those names, types and shapes")
      .with_values(seen, expected);
}

}  // namespace zerohop
