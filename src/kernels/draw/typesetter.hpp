#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/arithmetic.hpp"
#include "kernels/draw/fonts.hpp"
#include "kernels/draw/strip.hpp"

namespace zerohop {

/// Sets a line of UTF-8 text, in any scripts and either direction.
class Typesetter {
 public:
  explicit Typesetter(int text_size) : text_size_(text_size), fonts_(text_size) {}

  int line_height() const { return round_up(text_size_ * 7 / 5, 2); }

  /// Whether some font has each of its characters.
  bool can_set(std::string_view text);
  /// Leaves out the characters that no font has.
  void append(std::string_view text, Strip& strip);

 private:
  struct Line {
    std::vector<std::uint32_t> characters;
    /// One for each character.
    std::vector<FT_Face> faces;
    bool is_whole = true;
  };

  Line choose_faces(std::string_view text);

  int text_size_;
  Fonts fonts_;
};

}  // namespace zerohop
