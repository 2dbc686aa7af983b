#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/device_context.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// An MP4 file of H.264 that browsers play. It has a queue of its own, so that several can be
/// written side by side.
class VideoFile {
 public:
  /// The video keeps `size`, made even and brought within H.264's limits.
  VideoFile(const std::filesystem::path& path, const Stream& stream, Size size,
            DeviceContext& device);
  ~VideoFile();

  /// The encoder, and why NVENC was passed over if it was.
  std::string encoder() const;
  std::string detail() const;

  /// `image` is on the device, with no work on it pending.
  void write(const ImageView& image, double time);
  void finish();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace zerohop
