#include "media/frame_reader.hpp"

#include <fmt/format.h>

#include "core/files.hpp"
#include "media/stills/image_files.hpp"
#include "media/stills/image_reader.hpp"
#include "media/video_reader.hpp"

namespace zerohop {

bool is_fault_of_input(const Error& error) {
  return error.code().starts_with("io.") || error.code().starts_with("codec.");
}

void require_decoder(DecodeMode mode, const std::string& source, const Queue& queue) {
  if (mode == DecodeMode::Hardware && queue.device().device().kind != DeviceKind::Cuda) {
    throw no_hardware_decoder(source, "the run is on the CPU");
  }
}

std::unique_ptr<FrameReader> open_reader(const std::filesystem::path& path, ReaderHost& host,
                                         const ReaderOptions& options) {
  require_decoder(options.decode, path, host.queue());
  if (is_video(path)) {
    return open_video(path, host, options);
  }
  return open_images(path, is_folder(path) ? list_images(path) : std::vector{path.string()}, host,
                     options);
}

bool is_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return path != kStandardStream && std::filesystem::is_directory(path, ignored);
}

bool is_plain_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return path != kStandardStream && std::filesystem::is_regular_file(path, ignored);
}

bool is_video(const std::filesystem::path& path) {
  return is_plain_file(path) ? !is_image_file(path) : !is_folder(path);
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
