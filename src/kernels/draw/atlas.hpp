#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/arithmetic.hpp"
#include "core/queue.hpp"
#include "zerohop/details.hpp"

namespace zerohop {

/// Pieces of text, drawn side by side in one strip of coverage values. Kernels read it.
struct AtlasView {
  /// Sprites 0 to 9 are the digits. These follow, and then a sprite for each class name: those
  /// of the objects, and of each classifier in turn.
  enum Sprite { Hash = 10, Percent, Space, FirstLabel };

  /// Sprite i covers the columns from starts[i] to starts[i + 1].
  const int* starts = nullptr;
  const std::uint8_t* coverage = nullptr;
  /// The objects' classes.
  int labels = 0;
  /// For each classifier, the sprite of its first class.
  const int* classifiers = nullptr;
  /// The height is even.
  Size size;

  ZEROHOP_SHARED int width_of(int sprite) const { return starts[sprite + 1] - starts[sprite]; }
};

/// An atlas on a device.
struct Atlas {
  Buffer starts;
  Buffer coverage;
  AtlasView view;
  /// The first name with a character that no font has. Each such name starts with its number.
  std::string unreadable;

  /// Shapes and draws the digits and `labels` at a font size of `text_size` pixels, and uploads
  /// them.
  static Atlas draw(Queue& queue, std::span<const std::string> labels, int text_size,
                    std::span<const Labels> class_names = {});
};

}  // namespace zerohop
