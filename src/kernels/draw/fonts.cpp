#include "kernels/draw/fonts.hpp"

#include <span>

#include "core/invariant.hpp"
#include "kernels/draw/font_data.hpp"

namespace zerohop {
namespace {

bool has_character(const FcPattern& font, char32_t character) {
  FcCharSet* characters = nullptr;
  return FcPatternGetCharSet(&font, FC_CHARSET, 0, &characters) == FcResultMatch &&
         FcCharSetHasChar(characters, character) != FcFalse;
}

}  // namespace

Fonts::Fonts(int text_size) : text_size_(text_size) {
  FT_Library library = nullptr;
  ensure(FT_Init_FreeType(&library) == 0, "FreeType did not start");
  library_.reset(library);
  const std::span<const std::uint8_t> file = font_data();
  ensure(FT_New_Memory_Face(library, file.data(), std::ssize(file), 0, &built_in_) == 0 &&
             FT_Set_Pixel_Sizes(built_in_, 0, text_size) == 0,
         "the built-in font did not load");
}

FT_Face Fonts::face_for(char32_t character) {
  if (FT_Get_Char_Index(built_in_, character) != 0) {
    return built_in_;
  }
  const FcFontSet* const fonts = installed();
  for (int index = 0; fonts != nullptr && index < fonts->nfont; ++index) {
    const FcPattern& font = *fonts->fonts[index];
    if (FT_Face face = has_character(font, character) ? open(font) : nullptr) {
      return face;
    }
  }
  return nullptr;
}

const FcFontSet* Fonts::installed() {
  if (config_) {
    return installed_.get();
  }
  config_.reset(FcInitLoadConfigAndFonts());
  // Noto Sans was drawn from the same letters as Open Sans.
  const std::unique_ptr<FcPattern, decltype(&FcPatternDestroy)> wanted(
      FcNameParse(reinterpret_cast<const FcChar8*>("Noto Sans,sans-serif:semibold")),
      FcPatternDestroy);
  if (config_ && wanted) {
    FcConfigSubstitute(config_.get(), wanted.get(), FcMatchPattern);
    FcDefaultSubstitute(wanted.get());
    FcResult ignored{};
    installed_.reset(FcFontSort(config_.get(), wanted.get(), FcFalse, nullptr, &ignored));
  }
  return installed_.get();
}

// A label has one colour and any size, so fonts of coloured or fixed pictures are of no use.
FT_Face Fonts::open(const FcPattern& font) {
  const auto [entry, is_new] = opened_.try_emplace(&font);
  FcChar8* file = nullptr;
  int index = 0;
  FT_Face face = nullptr;
  if (is_new && FcPatternGetString(&font, FC_FILE, 0, &file) == FcResultMatch &&
      FcPatternGetInteger(&font, FC_INDEX, 0, &index) == FcResultMatch &&
      FT_New_Face(library_.get(), reinterpret_cast<const char*>(file), index, &face) == 0 &&
      FT_IS_SCALABLE(face) && !FT_HAS_COLOR(face) && FT_Set_Pixel_Sizes(face, 0, text_size_) == 0) {
    entry->second = face;
  }
  return entry->second;
}

}  // namespace zerohop
