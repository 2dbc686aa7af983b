#include "media/frame_reader.hpp"

#include <fmt/format.h>

#include "core/files.hpp"
#include "media/image_files.hpp"
#include "media/image_reader.hpp"
#include "media/video_reader.hpp"

namespace zerohop {

std::unique_ptr<FrameReader> open_reader(const std::filesystem::path& path, ReaderHost& host,
                                         const ReaderOptions& options) {
  if (options.decode == DecodeMode::Hardware &&
      host.queue().device().device().kind != DeviceKind::Cuda) {
    throw no_hardware_decoder(path, "the run is on the CPU");
  }
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    return open_images(path, list_images(path), host, options);
  }
  if (std::filesystem::is_regular_file(path, ignored)) {
    if (std::filesystem::file_size(path, ignored) == 0) {
      throw Error("io.empty", quoted(path) + " is empty", "check that it was written in full");
    }
    if (is_image_file(path)) {
      return open_images(path, {path}, host, options);
    }
  }
  return open_video(path, host, options.decode, options.cutting);
}

bool is_video(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored)
             ? !is_image_file(path)
             : !std::filesystem::is_directory(path, ignored);
}

void require_sane_size(Size size, const std::string& source, Size max_size) {
  if (size.width <= max_size.width && size.height <= max_size.height) {
    return;
  }
  const std::string seen = fmt::format("{}x{}", size.width, size.height);
  const std::string limit = fmt::format("at most {}x{}", max_size.width, max_size.height);
  const char* const alternative = max_size == kLargestFrame ? "" : ", or raise max_size";
  throw Error("codec.too_large", fmt::format("'{}' is {} pixels", source, seen),
              fmt::format("scale it down to {}{}", limit, alternative))
      .with_values(seen, limit);
}

Error no_hardware_decoder(const std::string& source, const std::string& reason) {
  return {"codec.no_hardware", fmt::format("'{}' cannot be decoded on a GPU: {}", source, reason),
          "use --decode auto"};
}

}  // namespace zerohop
