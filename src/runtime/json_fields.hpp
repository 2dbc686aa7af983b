#pragma once

#include <string>
#include <vector>

#include "runtime/fields.hpp"

namespace zerohop {

/// Reads fields from an object of a file.
class FieldReader final : public Fields {
 public:
  explicit FieldReader(const JsonField& object) : levels_{{object}} {}

  bool is_reading() const override { return true; }
  /// Refuses keys that were not listed, and then missing ones: a misspelt key causes both.
  void end_object() override;

 private:
  struct Level {
    JsonField field;
    std::vector<std::string> listed;
    std::vector<std::string> missing;
    std::vector<JsonField> items;
  };

  const JsonField& here() const { return levels_.back().field; }

  bool enter(std::string_view key, bool is_required) override;
  void enter(std::size_t index) override;
  void leave() override { levels_.pop_back(); }
  void bind_null(bool& is_null) override { is_null = here().is_null(); }
  void bind_length(std::size_t& length, bool is_fixed) override;
  void bind_integer(std::int64_t& value, std::int64_t least, std::int64_t most) override;
  void bind_word(std::size_t& index, std::span<const std::string_view> names) override;
  void bind(bool& value) override { value = here().flag(); }
  void bind(float& value) override;
  void bind(double& value) override;
  void bind(std::string& value) override;

  std::vector<Level> levels_;
};

/// Writes fields into an object. It throws misconfig.unsaveable for a value that JSON cannot hold.
class FieldWriter final : public Fields {
 public:
  explicit FieldWriter(Json& object) : levels_{&object} {}

  bool is_reading() const override { return false; }

 private:
  Json& here() const { return *levels_.back(); }

  bool enter(std::string_view key, bool is_required) override;
  void enter(std::size_t index) override;
  void leave() override { levels_.pop_back(); }
  void end_object() override {}
  void bind_null(bool& /*is_null*/) override {}
  void bind_length(std::size_t& length, bool is_fixed) override;
  void bind_integer(std::int64_t& value, std::int64_t least, std::int64_t most) override;
  void bind_word(std::size_t& index, std::span<const std::string_view> names) override;
  void bind(bool& value) override;
  void bind(float& value) override;
  void bind(double& value) override;
  void bind(std::string& value) override;

  std::vector<Json*> levels_;
};

}  // namespace zerohop
