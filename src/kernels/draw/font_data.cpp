#include "kernels/draw/font_data.hpp"

asm(".pushsection .rodata\n"
    "zerohop_font_begin: .incbin \"" ZEROHOP_FONT_FILE
    "\"\n"
    "zerohop_font_end:\n"
    ".popsection");

extern "C" {
[[gnu::visibility("hidden")]] extern const std::uint8_t kFontBegin[] asm("zerohop_font_begin");
[[gnu::visibility("hidden")]] extern const std::uint8_t kFontEnd[] asm("zerohop_font_end");
}

namespace zerohop {

std::span<const std::uint8_t> font_data() {
  return {+kFontBegin, +kFontEnd};
}

}  // namespace zerohop
