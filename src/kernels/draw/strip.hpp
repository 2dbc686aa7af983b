#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <ft2build.h>
#include FT_FREETYPE_H

namespace zerohop {

/// Coverage, column by column, so that text can be appended.
class Strip {
 public:
  explicit Strip(int height) : height_(height) {}

  int width() const { return static_cast<int>(columns_.size()) / height_; }
  void widen(int by) { columns_.resize(columns_.size() + static_cast<std::size_t>(by) * height_); }

  /// Draws `bitmap` with its corner at (left, top), and nothing left of `first_column`.
  void stamp(const FT_Bitmap& bitmap, int left, int top, int first_column) {
    const int right = std::min(left + static_cast<int>(bitmap.width), width());
    const int bottom = std::min(top + static_cast<int>(bitmap.rows), height_);
    for (int x = std::max(left, first_column); x < right; ++x) {
      for (int y = std::max(top, 0); y < bottom; ++y) {
        std::uint8_t& value = columns_[static_cast<std::size_t>(x) * height_ + y];
        value = std::max(value, bitmap.buffer[(y - top) * bitmap.pitch + (x - left)]);
      }
    }
  }

  std::vector<std::uint8_t> by_rows() const {
    std::vector<std::uint8_t> rows(columns_.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
      rows[index % height_ * width() + index / height_] = columns_[index];
    }
    return rows;
  }

 private:
  int height_;
  std::vector<std::uint8_t> columns_;
};

}  // namespace zerohop
