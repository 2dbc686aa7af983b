#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/loaded_model.hpp"

namespace zerohop {

/// The tensors that a step of a model takes, and the check that those offered suit it.
class Ports {
 public:
  /// Those of the network, and those of the decoding after it.
  static Ports of_inputs(const LoadedModel& model);
  static Ports of_outputs(const LoadedModel& model);

  /// For each port in order, the offered tensor of its name; a lone port takes a lone tensor
  /// whatever its name. Throws misconfig.input_shape unless each is there and could suit.
  std::vector<TensorSpec> choose(std::span<const TensorSpec> offered) const;

  /// The same check, of a tensor's real type and shape. It uses no heap unless it fails.
  void require(std::size_t port, DataType type, const Shape& shape) const;

 private:
  bool allows(const TensorSpec& port, const Shape& shape) const;
  Error mismatch(const std::string& seen, const std::string& expected) const;

  std::shared_ptr<const OnnxFile> file_;
  const char* taker_ = "";
  std::vector<TensorSpec> specs_;
  /// A known family's items are independent, so one serves whatever batch the file has.
  bool takes_one_item_ = false;
};

}  // namespace zerohop
