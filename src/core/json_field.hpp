#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "zerohop/error.hpp"

// Strict reading of the JSON files that users keep, with errors that name the place.

namespace zerohop {

using Json = nlohmann::ordered_json;

/// The names that an enum's values have in a file.
template <class Value, std::size_t Count>
using Words = std::array<std::pair<std::string_view, Value>, Count>;

template <class Value, std::size_t Count>
std::string_view word_for(Value value, const Words<Value, Count>& words) {
  return std::ranges::find(words, value, &std::pair<std::string_view, Value>::second)->first;
}

/// What a file's errors say of it.
struct JsonSource {
  std::string code;
  /// Such as "the manifest of 'x.tar.gz'".
  std::string subject;
  /// The page that describes the format.
  std::string docs;
  /// The most keys, objects and lists that it may have.
  int most_parts = 10000;

  Error error(const std::string& fault, const std::string& remedy) const;
  /// Refuses repeated keys and deep nesting too.
  Json parse(std::string_view text) const;
};

/// 0.485, where widening to a double would give 0.48500001430511475.
Json shortest_json(float number);

/// A value in a file. Each reader throws unless the value is of its kind.
class JsonField {
 public:
  JsonField(const Json& value, const JsonSource& source, std::string place = "");

  bool is_null() const;
  bool is_text() const;
  bool is_flag() const;
  bool has(std::string_view key) const;

  JsonField operator[](std::string_view key) const;
  /// For an object that may be left out.
  JsonField object_or_empty(std::string_view key) const;
  void require_key(std::string_view key) const;
  void allow_keys(std::span<const std::string_view> keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const {
    allow_keys(std::span(keys.begin(), keys.size()));
  }
  std::vector<JsonField> items() const;

  std::string text() const;
  bool flag() const;
  template <std::integral Integer>
  Integer integer(Integer least, Integer most) const {
    return static_cast<Integer>(whole_within(least, most));
  }
  template <std::floating_point Real = float>
  Real number(double least, double most) const {
    return static_cast<Real>(real_within(least, most));
  }
  /// The index of the text among `names`.
  std::size_t choice(std::span<const std::string_view> names) const;

  template <class Value, std::size_t Count>
  Value word(const Words<Value, Count>& words) const {
    std::array<std::string_view, Count> names;
    for (std::size_t index = 0; index < Count; ++index) {
      names[index] = words[index].first;
    }
    return words[choice(names)].second;
  }

  void require(bool holds, const std::string& expected) const;

 private:
  std::int64_t whole_within(std::int64_t least, std::int64_t most) const;
  double real_within(double least, double most) const;
  std::string place_of(std::string_view key) const;
  Error bad_value(const std::string& expected, const std::string& remedy) const;

  const Json* value_;
  const JsonSource* source_;
  std::string place_;
};

}  // namespace zerohop
