#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/native/plan.hpp"

namespace zerohop::native {

inline constexpr Format kHalf{DataType::Float16};
inline constexpr Format kFloat{DataType::Float32};

/// Bytes are never padded, so that every operand of a step pads its channels alike.
inline Format image_format(const Format& wanted, const Shape& shape) {
  return wanted.is_quantised() && shape[1] % kByteGroup == 0 ? wanted : kHalf;
}

inline View with_channels(View image, std::int64_t channels) {
  image.layout.shape[1] = channels;
  return image;
}

/// Adds storages and steps to a plan, and copies an operand that is not as a kernel wants it.
class PlanBuilder {
 public:
  explicit PlanBuilder(int batch) : plan_{.batch = batch} {}

  Plan& plan() { return plan_; }
  /// For the steps that follow.
  void set_name(std::string name) { name_ = std::move(name); }

  Format format_of(const View& view) const { return plan_.storage_of(view).format; }
  bool is_constant(const View& view) const { return plan_.storage_of(view).is_constant; }

  View add_storage(const Storage& storage, const Layout& layout);
  View add_dense(const Format& format, const Layout& layout);
  /// Its channels are padded to a multiple of `group`.
  View add_image(const Shape& shape, const Format& format, std::int64_t group);

  /// Both return the output.
  View emit(const Computation& computation, std::vector<View> inputs, const View& output);
  View copy(const View& from, const View& to) { return emit(Elementwise{}, {from}, to); }
  View dense_copy(const View& view, const Format& format);

  View as_shape(const View& view, const Shape& shape);
  /// As kernels on images want it, padding included.
  View as_image(View view, const Format& format, std::int64_t group);
  /// The same in the nearest format to its own.
  View as_image(const View& view);

 private:
  Plan plan_;
  std::string name_;
};

}  // namespace zerohop::native
