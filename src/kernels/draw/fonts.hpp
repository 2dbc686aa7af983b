#pragma once

#include <map>
#include <memory>

#include <fontconfig/fontconfig.h>
#include <ft2build.h>
#include FT_FREETYPE_H

namespace zerohop {

/// The built-in font at one size, and the machine's own for the characters that it lacks.
class Fonts {
 public:
  explicit Fonts(int text_size);

  FT_Face built_in() const { return built_in_; }
  /// Null if no font has it. The machine's fonts are looked at only when one is needed.
  FT_Face face_for(char32_t character);

 private:
  const FcFontSet* installed();
  FT_Face open(const FcPattern& font);

  int text_size_;
  /// Owns the faces.
  std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> library_{nullptr, FT_Done_FreeType};
  FT_Face built_in_ = nullptr;
  std::unique_ptr<FcConfig, decltype(&FcConfigDestroy)> config_{nullptr, FcConfigDestroy};
  /// The most like the built-in font first.
  std::unique_ptr<FcFontSet, decltype(&FcFontSetDestroy)> installed_{nullptr, FcFontSetDestroy};
  /// Null for a font that cannot be used.
  std::map<const FcPattern*, FT_Face> opened_;
};

}  // namespace zerohop
