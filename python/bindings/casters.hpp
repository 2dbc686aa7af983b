#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "words.hpp"

// The library's small values are plain ones in Python: strings, numbers and tuples.

namespace zerohop::python {

namespace nb = nanobind;

// A file's name need not be UTF-8. Its other bytes pass both ways as `os.fsdecode` spells them.
nb::handle text_to_python(std::string_view text) noexcept;
bool text_from_python(nb::handle source, std::string& text) noexcept;
bool path_from_python(nb::handle source, std::filesystem::path& path) noexcept;

/// The double that prints as the float does: 0.7, and not 0.699999988.
double shortest(float value);

std::optional<double> seconds_since_1970(std::optional<std::chrono::system_clock::time_point> time);

/// A struct of numbers of one type, as a tuple.
template <class Struct, class Number, Number Struct::*... Members>
struct NumbersCaster {
  using Numbers = std::array<Number, sizeof...(Members)>;

  static bool read(Struct& value, nb::handle source, nb::detail::cleanup_list* cleanup) noexcept {
    nb::detail::make_caster<Numbers> caster;
    if (!caster.from_python(source, static_cast<std::uint8_t>(nb::detail::cast_flags::convert),
                            cleanup)) {
      return false;
    }
    std::size_t next = 0;
    ((value.*Members = caster.value[next++]), ...);
    return true;
  }

  static nb::handle from_cpp(const Struct& value, nb::rv_policy /*policy*/,
                             nb::detail::cleanup_list* /*cleanup*/) noexcept {
    return nb::make_tuple(value.*Members...).release();
  }
};

}  // namespace zerohop::python

// NOLINTBEGIN(readability-identifier-naming, bugprone-exception-escape): nanobind's protocol
namespace nanobind::detail {

template <>
struct type_caster<std::string> {
  NB_TYPE_CASTER(std::string, const_name("str"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    return zerohop::python::text_from_python(source, value);
  }
  static handle from_cpp(const Value& text, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return zerohop::python::text_to_python(text);
  }
};

/// It comes back as a string, since pathlib would spoil an address.
template <>
struct type_caster<std::filesystem::path> {
  NB_TYPE_CASTER(std::filesystem::path, io_name("str | os.PathLike[str]", "str"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    return zerohop::python::path_from_python(source, value);
  }
  static handle from_cpp(const Value& path, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return zerohop::python::text_to_python(path.native());
  }
};

/// One path serves as a list of one.
template <>
struct type_caster<std::vector<std::filesystem::path>>
    : list_caster<std::vector<std::filesystem::path>, std::filesystem::path> {
  static constexpr auto Name = io_name(
      "str | os.PathLike[str] | collections.abc.Sequence[str | os.PathLike[str]]", "list[str]");

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): nanobind calls it by name.
  bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept {
    value.resize(1);
    return zerohop::python::path_from_python(source, value.front()) ||
           list_caster::from_python(source, flags, cleanup);
  }
};

template <zerohop::python::Worded Enum>
struct WordCaster {
  NB_TYPE_CASTER(Enum, zerohop::python::kWords<Enum>.annotation)

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    std::string text;
    if (!zerohop::python::text_from_python(source, text)) {
      return false;
    }
    for (const auto& [word, meaning] : zerohop::python::kWords<Enum>.table) {
      if (word == text) {
        value = meaning;
        return true;
      }
    }
    return false;
  }

  static handle from_cpp(Enum meant, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    for (const auto& [word, meaning] : zerohop::python::kWords<Enum>.table) {
      if (meaning == meant) {
        return zerohop::python::text_to_python(word);
      }
    }
    return {};
  }
};

template <zerohop::python::Worded Enum>
struct type_caster<Enum, enable_if_t<std::is_enum_v<Enum>>> : WordCaster<Enum> {};

template <>
struct type_caster<zerohop::Need> {
  NB_TYPE_CASTER(zerohop::Need, const_name("bool | typing.Literal['if_present']"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (source.is(Py_True) || source.is(Py_False)) {
      value = source.is(Py_True) ? Value::Yes : Value::No;
      return true;
    }
    std::string text;
    value = Value::IfPresent;
    return zerohop::python::text_from_python(source, text) && text == "if_present";
  }
  static handle from_cpp(Value need, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return need == Value::IfPresent ? zerohop::python::text_to_python("if_present")
                                    : bool_(need == Value::Yes).release();
  }
};

/// For Device and Devices.
template <class Named>
struct DeviceCaster {
  NB_TYPE_CASTER(Named, const_name("str"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    try {
      value = Named::parse(str(source).c_str());
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }
  static handle from_cpp(const Named& named, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return zerohop::python::text_to_python(to_string(named));
  }
};

template <>
struct type_caster<zerohop::Device> : DeviceCaster<zerohop::Device> {};
template <>
struct type_caster<zerohop::Devices> : DeviceCaster<zerohop::Devices> {};

/// In seconds.
template <>
struct type_caster<std::chrono::microseconds> {
  NB_TYPE_CASTER(std::chrono::microseconds, const_name("float"))

  bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept {
    constexpr double kLongest = 1e12;
    make_caster<double> seconds;
    if (!seconds.from_python(source, flags, cleanup) || std::isnan(seconds.value)) {
      return false;
    }
    value = Value(std::llround(std::clamp(seconds.value, -kLongest, kLongest) * 1e6));
    return true;
  }
  static handle from_cpp(Value time, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return PyFloat_FromDouble(std::chrono::duration<double>(time).count());
  }
};

template <>
struct type_caster<zerohop::Shape> {
  NB_TYPE_CASTER(zerohop::Shape, io_name("collections.abc.Sequence[int]", "tuple[int, ...]"))

  bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept {
    make_caster<std::vector<std::int64_t>> extents;
    if (!extents.from_python(source, flags, cleanup) || extents.value.size() > Value::kMaxRank) {
      return false;
    }
    value = Value(extents.value);
    return true;
  }
  static handle from_cpp(const Value& shape, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return nanobind::tuple(nanobind::cast(std::vector(shape.begin(), shape.end()))).release();
  }
};

template <>
struct type_caster<zerohop::Size>
    : zerohop::python::NumbersCaster<zerohop::Size, int, &zerohop::Size::width,
                                     &zerohop::Size::height> {
  NB_TYPE_CASTER(zerohop::Size, const_name("tuple[int, int]"))
  using NumbersCaster::from_cpp;

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* cleanup) noexcept {
    return read(value, source, cleanup);
  }
};

template <>
struct type_caster<zerohop::Point>
    : zerohop::python::NumbersCaster<zerohop::Point, float, &zerohop::Point::x,
                                     &zerohop::Point::y> {
  NB_TYPE_CASTER(zerohop::Point, const_name("tuple[float, float]"))
  using NumbersCaster::from_cpp;

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* cleanup) noexcept {
    return read(value, source, cleanup);
  }
};

template <>
struct type_caster<zerohop::Box>
    : zerohop::python::NumbersCaster<zerohop::Box, float, &zerohop::Box::x1, &zerohop::Box::y1,
                                     &zerohop::Box::x2, &zerohop::Box::y2> {
  NB_TYPE_CASTER(zerohop::Box, const_name("tuple[float, float, float, float]"))
  using NumbersCaster::from_cpp;

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* cleanup) noexcept {
    return read(value, source, cleanup);
  }
};

}  // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming, bugprone-exception-escape)
