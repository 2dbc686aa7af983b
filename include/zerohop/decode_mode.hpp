#pragma once

namespace zerohop {

enum class DecodeMode {
  /// On the GPU where the run has one that can decode the stream, else in software.
  Auto,
  /// On the GPU, or the stream fails.
  Hardware,
  Software,
};

}  // namespace zerohop
