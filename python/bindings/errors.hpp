#pragma once

#include <memory>
#include <optional>
#include <string>

#include "casters.hpp"
#include "gil.hpp"

// A zerohop::Error is a zerohop.Error in Python, whole, in both directions.

namespace zerohop::python {

nb::object error_to_python(const Error& error);
/// Empty for anything but a zerohop.Error.
std::optional<Error> error_from_python(nb::handle exception);

/// The first exception that one of a run's Python nodes raised. A C++ error crosses the run's
/// threads in its place, and gets it back as its `__cause__`, with its traceback.
class Raised {
 public:
  /// While one lives, the Python nodes that open on its thread report to `raised`.
  class Scope {
   public:
    explicit Scope(std::shared_ptr<Raised> raised);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    std::shared_ptr<Raised> outer_;
  };

  static std::shared_ptr<Raised> of_this_thread();

  /// These two need the GIL. The first returns the error that stands in.
  Error keep(const nb::python_error& exception, const std::string& node);
  [[noreturn]] void raise(const Error& error);

 private:
  std::optional<Held> exception_;
  std::string stand_in_;
};

}  // namespace zerohop::python

// NOLINTBEGIN(readability-identifier-naming): nanobind's protocol
template <>
struct nanobind::detail::type_caster<zerohop::Error> {
  using Value = zerohop::Error;
  static constexpr auto Name = const_name("zerohop.Error");

  static handle from_cpp(const Value& error, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    try {
      return zerohop::python::error_to_python(error).release();
    } catch (python_error& failure) {
      failure.restore();
      return {};
    }
  }
};
// NOLINTEND(readability-identifier-naming)
