#include "core/json_field.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/nearest_name.hpp"

namespace zerohop {
namespace {

constexpr std::size_t kLongestShown = 60;

std::string shortened(const std::string& text) {
  return text.size() > kLongestShown ? text.substr(0, kLongestShown) + "..." : text;
}

std::string one_of(std::span<const std::string_view> names) {
  return fmt::format("one of {}", fmt::join(names, ", "));
}

std::string suggestion(std::string_view written, std::span<const std::string_view> names) {
  if (names.empty()) {
    return "remove it";
  }
  return fmt::format("the nearest is '{}', of {}", nearest_name(written, names),
                     fmt::join(names, ", "));
}

/// The library alone would let the last of two equal keys win, and nest without limit. Its parser
/// with a callback could check this too, but takes quadratic time over a long list of objects.
class StructureCheck final : public Json::json_sax_t {
 public:
  explicit StructureCheck(const JsonSource& source) : source_(source) {}

  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string& name) override {
    if (!keys_.back().insert(name).second) {
      throw source_.error(fmt::format("has the key {} twice", Json(name).dump()), "keep one");
    }
    return count_part();
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const std::string& /*text*/) override { return true; }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }

  /// The parse that follows reports it.
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*failure*/) override {
    return false;
  }

 private:
  static constexpr std::size_t kDeepest = 32;

  bool enter() {
    if (keys_.size() == kDeepest) {
      throw source_.error(fmt::format("nests deeper than {} levels", kDeepest),
                          "write it as " + source_.docs + " describes");
    }
    keys_.emplace_back();
    return count_part();
  }

  bool leave() {
    keys_.pop_back();
    return count_part();
  }

  bool count_part() {
    if (++parts_ > source_.most_parts) {
      throw source_.error("has too many keys, objects or lists",
                          "write it as " + source_.docs + " describes");
    }
    return true;
  }

  const JsonSource& source_;
  std::int64_t parts_ = 0;
  /// Those seen so far, for each object or list that is open.
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

Error JsonSource::error(const std::string& fault, const std::string& remedy) const {
  return {code, subject + " " + fault, remedy};
}

Json JsonSource::parse(std::string_view text) const {
  // The library takes a NUL byte for the end, and would pass over what follows it.
  if (text.find('\0') != std::string_view::npos) {
    throw error("is not JSON (it holds a NUL byte)", "correct it, and save it as UTF-8");
  }
  try {
    StructureCheck check(*this);
    Json::sax_parse(text, &check);
    return Json::parse(text);
  } catch (const Json::exception& failure) {
    const std::string_view why = failure.what();
    throw error(fmt::format("is not JSON ({:.200})", why.substr(why.find(' ') + 1)),
                "correct it, and save it as UTF-8");
  }
}

Json shortest_json(float number) {
  return Json::parse(fmt::format("{}", number));
}

JsonField::JsonField(const Json& value, const JsonSource& source, std::string place)
    : value_(&value), source_(&source), place_(std::move(place)) {}

bool JsonField::is_null() const {
  return value_->is_null();
}

bool JsonField::is_text() const {
  return value_->is_string();
}

bool JsonField::is_flag() const {
  return value_->is_boolean();
}

bool JsonField::has(std::string_view key) const {
  return value_->contains(key);
}

JsonField JsonField::operator[](std::string_view key) const {
  require_key(key);
  return {value_->at(key), *source_, place_of(key)};
}

JsonField JsonField::object_or_empty(std::string_view key) const {
  static const Json empty = Json::object();
  return {has(key) ? value_->at(key) : empty, *source_, place_of(key)};
}

void JsonField::require_key(std::string_view key) const {
  require(value_->is_object(), "an object");
  if (!has(key)) {
    throw source_->error(fmt::format("lacks '{}'", place_of(key)),
                         fmt::format("add it, as {} describes", source_->docs));
  }
}

void JsonField::allow_keys(std::span<const std::string_view> keys) const {
  require(value_->is_object(), "an object");
  for (const auto& item : value_->items()) {
    if (std::ranges::count(keys, item.key()) == 0) {
      throw source_
          ->error(fmt::format("has the unknown key '{}'", place_of(item.key())),
                  suggestion(item.key(), keys))
          .with_values(item.key(), one_of(keys));
    }
  }
}

std::vector<JsonField> JsonField::items() const {
  require(value_->is_array(), "a list");
  std::vector<JsonField> fields;
  for (const Json& item : *value_) {
    fields.emplace_back(item, *source_, fmt::format("{}[{}]", place_, fields.size()));
  }
  return fields;
}

std::string JsonField::text() const {
  require(value_->is_string(), "text in quotes");
  return value_->get<std::string>();
}

bool JsonField::flag() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

std::int64_t JsonField::whole_within(std::int64_t least, std::int64_t most) const {
  // Unlike a double, this holds every 64-bit integer exactly.
  const long double exact = value_->is_number() ? value_->get<long double>() : std::nanl("");
  require(exact >= least && exact <= most && exact == std::floor(exact),
          fmt::format("a whole number from {} to {}", least, most));
  return static_cast<std::int64_t>(exact);
}

double JsonField::real_within(double least, double most) const {
  const double number = value_->is_number() ? value_->get<double>() : std::nan("");
  require(number >= least && number <= most, fmt::format("a number from {} to {}", least, most));
  return number;
}

std::size_t JsonField::choice(std::span<const std::string_view> names) const {
  const std::string written = text();
  const auto found = std::ranges::find(names, written);
  if (found == names.end()) {
    throw bad_value(one_of(names), suggestion(written, names));
  }
  return found - names.begin();
}

void JsonField::require(bool holds, const std::string& expected) const {
  if (!holds) {
    throw bad_value(expected, "make it " + expected);
  }
}

std::string JsonField::place_of(std::string_view key) const {
  return place_.empty() ? std::string(key) : fmt::format("{}.{}", place_, key);
}

Error JsonField::bad_value(const std::string& expected, const std::string& remedy) const {
  const std::string seen = shortened(value_->dump(-1, ' ', true));
  const std::string verb = place_.empty() ? "is" : fmt::format("gives '{}' as", place_);
  return source_->error(fmt::format("{} {}", verb, seen), remedy).with_values(seen, expected);
}

}  // namespace zerohop
