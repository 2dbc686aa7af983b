#include "runtime/json_fields.hpp"

#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "zerohop/live.hpp"

namespace zerohop {
namespace {

Error unsaveable(const std::string& value, const std::string& remedy) {
  return {"misconfig.unsaveable", fmt::format("a pipeline file cannot hold {}", value), remedy};
}

void require_finite(double value) {
  if (!std::isfinite(value)) {
    throw unsaveable(fmt::format("the number {}", value), "use a finite number");
  }
}

}  // namespace

bool FieldReader::enter(std::string_view key, bool is_required) {
  Level& level = levels_.back();
  level.listed.emplace_back(key);
  if (!level.field.has(key)) {
    if (is_required) {
      level.missing.emplace_back(key);
    }
    return false;
  }
  levels_.push_back({level.field[key]});
  return true;
}

void FieldReader::enter(std::size_t index) {
  levels_.push_back({levels_.back().items[index]});
}

void FieldReader::end_object() {
  const Level& level = levels_.back();
  level.field.allow_keys(std::vector<std::string_view>(level.listed.begin(), level.listed.end()));
  for (const std::string& key : level.missing) {
    level.field.require_key(key);
  }
}

void FieldReader::bind_length(std::size_t& length, bool is_fixed) {
  Level& level = levels_.back();
  level.items = level.field.items();
  level.field.require(!is_fixed || level.items.size() == length,
                      fmt::format("a list of {}", length));
  length = level.items.size();
}

void FieldReader::bind_integer(std::int64_t& value, std::int64_t least, std::int64_t most) {
  value = here().integer(least, most);
}

void FieldReader::bind_word(std::size_t& index, std::span<const std::string_view> names) {
  index = here().choice(names);
}

void FieldReader::bind(float& value) {
  // The largest float's shortest spelling lies a little above it.
  constexpr double kLargest = 3.4028235e38;
  value = here().number(-kLargest, kLargest);
}

void FieldReader::bind(double& value) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  value = here().number<double>(-kLargest, kLargest);
}

void FieldReader::bind(std::string& value) {
  value = here().text();
  // A path would end there, and name another file.
  here().require(value.find('\0') == std::string::npos, "text without a NUL");
}

bool FieldWriter::enter(std::string_view key, bool /*is_required*/) {
  levels_.push_back(&here()[key]);
  return true;
}

void FieldWriter::enter(std::size_t index) {
  levels_.push_back(&here()[index]);
}

void FieldWriter::bind_length(std::size_t& /*length*/, bool /*is_fixed*/) {
  here() = Json::array();
}

void FieldWriter::bind_integer(std::int64_t& value, std::int64_t /*least*/, std::int64_t /*most*/) {
  here() = value;
}

void FieldWriter::bind_word(std::size_t& index, std::span<const std::string_view> names) {
  if (index >= names.size()) {
    throw unsaveable("an enum's value that has no name", "use one of its named values");
  }
  here() = names[index];
}

void FieldWriter::bind(bool& value) {
  here() = value;
}

void FieldWriter::bind(float& value) {
  require_finite(value);
  here() = shortest_json(value);
}

void FieldWriter::bind(double& value) {
  require_finite(value);
  here() = value;
}

void FieldWriter::bind(std::string& value) {
  here() = without_passwords(value);
  const auto spelt = [&](Json::error_handler_t handler) {
    return here().dump(-1, ' ', false, handler);
  };
  const std::string shown = spelt(Json::error_handler_t::replace);
  if (shown != spelt(Json::error_handler_t::ignore) || value.find('\0') != std::string::npos) {
    throw unsaveable(shown + ", which is not UTF-8 text", "rename it");
  }
}

}  // namespace zerohop
