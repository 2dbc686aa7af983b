#include "kernels/draw/atlas.hpp"

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

#include <ft2build.h>
#include <hb-ft.h>
#include FT_FREETYPE_H

#include "core/invariant.hpp"
#include "kernels/draw/font_data.hpp"

namespace zerohop {
namespace {

// FreeType and HarfBuzz measure in 64ths of a pixel.
constexpr int kUnits = 64;
// A longer name is cut, so that no label covers the picture.
constexpr int kLongestSpriteInEms = 24;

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

class Typesetter {
 public:
  explicit Typesetter(int text_size) : text_size_(text_size) {
    FT_Library library = nullptr;
    ensure(FT_Init_FreeType(&library) == 0, "FreeType did not start");
    library_.reset(library);
    const std::span<const std::uint8_t> file = font_data();
    ensure(FT_New_Memory_Face(library, file.data(), std::ssize(file), 0, &face_) == 0 &&
               FT_Set_Pixel_Sizes(face_, 0, text_size) == 0,
           "the built-in font did not load");
    font_.reset(hb_ft_font_create(face_, nullptr));
  }

  int line_height() const { return round_up(text_size_ * 7 / 5, 2); }

  void append(std::string_view text, Strip& strip) const {
    const std::unique_ptr<hb_buffer_t, decltype(&hb_buffer_destroy)> shaped(hb_buffer_create(),
                                                                            hb_buffer_destroy);
    hb_buffer_add_utf8(shaped.get(), text.data(), static_cast<int>(text.size()), 0, -1);
    hb_buffer_guess_segment_properties(shaped.get());
    hb_shape(font_.get(), shaped.get(), nullptr, 0);
    unsigned count = 0;
    const hb_glyph_info_t* const glyphs = hb_buffer_get_glyph_infos(shaped.get(), &count);
    const hb_glyph_position_t* const places = hb_buffer_get_glyph_positions(shaped.get(), &count);

    const int start = strip.width();
    // Capitals, at 0.72 em, then sit a little above the middle and leave room for descenders.
    const int baseline = (line_height() * 100 + text_size_ * 64) / 200;
    int pen = 0;
    for (unsigned index = 0; index < count; ++index) {
      const int x = pen + places[index].x_offset;
      pen += places[index].x_advance;
      if (pen > kLongestSpriteInEms * text_size_ * kUnits) {
        break;
      }
      strip.widen(std::max(start + (pen + kUnits / 2) / kUnits - strip.width(), 0));
      // The fraction of a pixel is drawn into the glyph, which keeps letters evenly spaced.
      FT_Vector fraction{x % kUnits, 0};
      FT_Set_Transform(face_, nullptr, &fraction);
      if (FT_Load_Glyph(face_, glyphs[index].codepoint, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT) ==
          0) {
        const FT_GlyphSlotRec& glyph = *face_->glyph;
        strip.stamp(glyph.bitmap, start + x / kUnits + glyph.bitmap_left,
                    baseline - glyph.bitmap_top - places[index].y_offset / kUnits, start);
      }
    }
    FT_Set_Transform(face_, nullptr, nullptr);
  }

 private:
  int text_size_;
  /// Owns the face.
  std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> library_{nullptr, FT_Done_FreeType};
  FT_Face face_ = nullptr;
  std::unique_ptr<hb_font_t, decltype(&hb_font_destroy)> font_{nullptr, hb_font_destroy};
};

}  // namespace

Atlas Atlas::draw(Queue& queue, std::span<const std::string> labels, int text_size,
                  std::span<const Labels> class_names) {
  const Typesetter typesetter(text_size);
  Strip strip(typesetter.line_height());
  std::vector<int> starts{0};
  const auto add = [&](std::string_view text) {
    typesetter.append(text, strip);
    starts.push_back(strip.width());
  };

  constexpr std::string_view kSymbols = "0123456789#% ";
  static_assert(kSymbols.size() == AtlasView::FirstLabel);
  for (const char& symbol : kSymbols) {
    add({&symbol, 1});
  }
  std::ranges::for_each(labels, add);
  std::vector<int> firsts;
  for (const Labels& names : class_names) {
    firsts.push_back(static_cast<int>(starts.size()) - 1);
    // ImageNet's names are lists of synonyms, of which one is enough for a picture.
    for (const std::string_view name : names) {
      add(name.substr(0, name.find(", ")));
    }
  }
  const std::size_t sprite_starts = starts.size();
  starts.insert(starts.end(), firsts.begin(), firsts.end());

  const std::vector<std::uint8_t> coverage = strip.by_rows();
  Atlas atlas{.starts = queue.upload(std::as_bytes(std::span(starts))),
              .coverage = queue.upload(std::as_bytes(std::span(coverage)))};
  atlas.view = {.starts = atlas.starts.as<int>(),
                .coverage = atlas.coverage.as<std::uint8_t>(),
                .labels = static_cast<int>(labels.size()),
                .classifiers = atlas.starts.as<int>() + sprite_starts,
                .size = {strip.width(), typesetter.line_height()}};
  return atlas;
}

}  // namespace zerohop
