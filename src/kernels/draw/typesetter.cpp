#include "kernels/draw/typesetter.hpp"

#include <algorithm>
#include <memory>
#include <span>

#include <hb.h>
#include <raqm.h>

#include "core/invariant.hpp"

namespace zerohop {
namespace {

// FreeType measures in 64ths of a pixel.
constexpr int kUnits = 64;
// A longer name is cut, so that no label covers the picture.
constexpr int kLongestSpriteInEms = 24;
constexpr std::size_t kMostCharacters = 256;

/// A control character becomes a space, and a byte that is not UTF-8 a question mark.
char32_t take_character(std::string_view& text) {
  FcChar32 character = 0;
  const int length =
      FcUtf8ToUcs4(reinterpret_cast<const FcChar8*>(text.data()), &character,
                   static_cast<int>(std::min<std::size_t>(text.size(), FC_UTF8_MAX_LEN)));
  text.remove_prefix(std::max(length, 1));
  if (length <= 0) {
    return '?';
  }
  return character < ' ' || character == 0x7F ? ' ' : character;
}

/// Marks and joiners are shaped with the letter before them, so they need its font.
bool belongs_to_previous(char32_t character) {
  return hb_unicode_script(hb_unicode_funcs_get_default(), character) == HB_SCRIPT_INHERITED;
}

}  // namespace

Typesetter::Line Typesetter::choose_faces(std::string_view text) {
  Line line;
  for (std::size_t count = 0; !text.empty() && count < kMostCharacters; ++count) {
    const char32_t character = take_character(text);
    FT_Face previous = line.faces.empty() ? nullptr : line.faces.back();
    // A word keeps to one font where it can.
    const bool keeps_face =
        previous != nullptr &&
        (belongs_to_previous(character) || (FT_Get_Char_Index(previous, character) != 0 &&
                                            FT_Get_Char_Index(fonts_.built_in(), character) == 0));
    if (FT_Face face = keeps_face ? previous : fonts_.face_for(character)) {
      line.characters.push_back(character);
      line.faces.push_back(face);
    } else {
      line.is_whole = false;
    }
  }
  return line;
}

bool Typesetter::can_set(std::string_view text) {
  return choose_faces(text).is_whole;
}

void Typesetter::append(std::string_view text, Strip& strip) {
  const Line line = choose_faces(text);
  if (line.characters.empty()) {
    return;
  }
  const std::unique_ptr<raqm_t, decltype(&raqm_destroy)> layout(raqm_create(), raqm_destroy);
  bool is_set = raqm_set_text(layout.get(), line.characters.data(), line.characters.size());
  for (std::size_t index = 0; index < line.faces.size(); ++index) {
    is_set = is_set && raqm_set_freetype_face_range(layout.get(), line.faces[index], index, 1);
  }
  ensure(is_set && raqm_layout(layout.get()), "a label could not be laid out");
  std::size_t count = 0;
  const raqm_glyph_t* const glyphs = raqm_get_glyphs(layout.get(), &count);

  const int start = strip.width();
  // Capitals, at 0.72 em, then sit a little above the middle and leave room for descenders.
  const int baseline = (line_height() * 100 + text_size_ * 64) / 200;
  int pen = 0;
  for (const raqm_glyph_t& glyph : std::span(glyphs, count)) {
    const int x = pen + glyph.x_offset;
    pen += glyph.x_advance;
    if (pen > kLongestSpriteInEms * text_size_ * kUnits) {
      break;
    }
    strip.widen(std::max(start + (pen + kUnits / 2) / kUnits - strip.width(), 0));
    // The fraction of a pixel is drawn into the glyph, which keeps letters evenly spaced.
    FT_Vector fraction{x % kUnits, 0};
    FT_Set_Transform(glyph.ftface, nullptr, &fraction);
    if (FT_Load_Glyph(glyph.ftface, glyph.index,
                      FT_LOAD_RENDER | FT_LOAD_NO_BITMAP | FT_LOAD_TARGET_LIGHT) == 0) {
      const FT_GlyphSlotRec& drawn = *glyph.ftface->glyph;
      strip.stamp(drawn.bitmap, start + x / kUnits + drawn.bitmap_left,
                  baseline - drawn.bitmap_top - glyph.y_offset / kUnits, start);
    }
    FT_Set_Transform(glyph.ftface, nullptr, nullptr);
  }
}

}  // namespace zerohop
