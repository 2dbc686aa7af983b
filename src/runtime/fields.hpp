#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_field.hpp"
#include "zerohop/decode_mode.hpp"
#include "zerohop/geometry.hpp"
#include "zerohop/regions.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

inline constexpr Words<DecodeMode, 3> kDecodeModes{{{"auto", DecodeMode::Auto},
                                                    {"hardware", DecodeMode::Hardware},
                                                    {"software", DecodeMode::Software}}};

/// Reads options from a pipeline file, or writes them to one. One function lists a node's options
/// for both, so what is written always reads back. Users keep these files for years: no key or word
/// may ever change.
class Fields {
 public:
  virtual bool is_reading() const = 0;

  /// A key that a file may leave out, which keeps `value` as it is. An enum comes with its Words.
  template <class Value, class... Extra>
  void operator()(std::string_view key, Value& value, const Extra&... words) {
    field(key, /*is_required=*/false, value, words...);
  }

  template <class Value, class... Extra>
  void required(std::string_view key, Value& value, const Extra&... words) {
    field(key, /*is_required=*/true, value, words...);
  }

 protected:
  ~Fields() = default;

  /// These two step into a value of the current object or list. False means that it is absent.
  virtual bool enter(std::string_view key, bool is_required) = 0;
  virtual void enter(std::size_t index) = 0;
  virtual void leave() = 0;
  /// After the current object's keys have all been listed.
  virtual void end_object() = 0;

  /// Each writes what it is given, or reads into it.
  virtual void bind_null(bool& is_null) = 0;
  virtual void bind_length(std::size_t& length, bool is_fixed) = 0;
  virtual void bind_integer(std::int64_t& value, std::int64_t least, std::int64_t most) = 0;
  virtual void bind_word(std::size_t& index, std::span<const std::string_view> names) = 0;
  virtual void bind(bool& value) = 0;
  virtual void bind(float& value) = 0;
  virtual void bind(double& value) = 0;
  virtual void bind(std::string& value) = 0;

 private:
  template <class Value, class... Extra>
  void field(std::string_view key, bool is_required, Value& value, const Extra&... words) {
    if (enter(key, is_required)) {
      bind(value, words...);
      leave();
    }
  }

  void bind(std::filesystem::path& path);
  void bind(Size& size);
  void bind(Point& point);
  void bind(Box& box);
  void bind(Line& line);
  void bind(Zone& zone);
  void bind(DataType& type);
  void bind(Shape& shape);
  void bind(TensorSpec& spec);

  template <std::signed_integral Integer>
  void bind(Integer& value) {
    std::int64_t wide = value;
    bind_integer(wide, std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max());
    value = static_cast<Integer>(wide);
  }

  template <class Value, std::size_t Count>
  void bind(Value& value, const Words<Value, Count>& words) {
    std::array<std::string_view, Count> names;
    std::size_t chosen = Count;
    for (std::size_t index = 0; index < Count; ++index) {
      names[index] = words[index].first;
      chosen = words[index].second == value ? index : chosen;
    }
    bind_word(chosen, names);
    value = words[chosen].second;
  }

  template <class Value, class... Extra>
  void bind(std::optional<Value>& value, const Extra&... words) {
    bool is_null = !value;
    bind_null(is_null);
    if (is_null) {
      value.reset();
    } else {
      bind(value ? *value : value.emplace(), words...);
    }
  }

  template <class Value>
  void bind(std::vector<Value>& values) {
    std::size_t length = values.size();
    bind_length(length, /*is_fixed=*/false);
    values.resize(length);
    bind_items(values);
  }

  template <class Value, std::size_t Count>
  void bind(std::array<Value, Count>& values) {
    std::size_t length = Count;
    bind_length(length, /*is_fixed=*/true);
    bind_items(values);
  }

  template <class List>
  void bind_items(List& values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      enter(index);
      bind(values[index]);
      leave();
    }
  }
};

}  // namespace zerohop
