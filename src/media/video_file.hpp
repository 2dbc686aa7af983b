#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "core/device_context.hpp"
#include "zerohop/sample.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

/// An MP4 file that browsers play: H.264, and the stream's sound. It has a queue of its own, so
/// that several can be written side by side.
class VideoFile {
 public:
  /// The video keeps `size`, made even and brought within H.264's limits.
  VideoFile(const std::filesystem::path& path, const Stream& stream, Size size,
            DeviceContext& device);
  ~VideoFile();

  /// Of the encoder, and of what becomes of the sound.
  std::vector<Choice> choices() const;

  /// `image` is on the device, with no work on it pending.
  void write(const ImageView& image, double time);
  void finish();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace zerohop
