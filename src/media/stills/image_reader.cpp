#include "media/stills/image_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/files.hpp"
#include "media/jpeg_decoder.hpp"
#include "media/stills/image_files.hpp"
#include "media/stills/still_decoder.hpp"
#include "media/video_reader.hpp"

namespace zerohop {
namespace {

/// An H100 has so many JPEG engines, and a batch takes as long as the busiest.
constexpr int kEngines = 7;

/// Beside a network, a call of nvJPEG takes about as long to start as to decode 14 images.
int images_at_once(int folders) {
  return round_up(std::max(8 * kEngines / folders, 2 * kEngines), kEngines);
}

class ImageReader final : public FrameReader {
 public:
  ImageReader(const std::filesystem::path& source, std::vector<std::string> files, ReaderHost& host,
              const ReaderOptions& options)
      : host_(host),
        mode_(options.decode),
        stream_{.source = source, .expected_frames = std::ssize(files), .is_stills = true},
        files_(std::make_shared<std::vector<std::string>>(std::move(files))),
        // Starting nvJPEG takes longer than decoding one image on the host.
        jpegs_(host,
               mode_ == DecodeMode::Auto && files_->size() < 2 ? DecodeMode::Software : mode_),
        others_(host, mode_),
        slots_(std::min<std::size_t>(jpegs_.uses_gpu() ? images_at_once(options.folders) : 1,
                                     files_->size())) {}

  Stream describe() const override { return stream_; }

  /// One batch is decoded while the one before it is consumed. Without that, folders that take
  /// turns would all run dry at once, and the network would wait for them.
  Holding holding() const override { return {.spare = 2 * (static_cast<int>(slots_.size()) - 1)}; }
  int spares_to_queue() const override { return spares_to_queue_; }

  std::optional<Frame> read() override {
    while (next_slot_ < filled_ || read_batch()) {
      Slot& slot = slots_[next_slot_++];
      if (slot.image) {
        return Frame{.image = std::exchange(slot.image, {}),
                     .time = static_cast<double>(frames_++) / stream_.fps,
                     .source = {files_, slot.path}};
      }
    }
    return std::nullopt;
  }

 private:
  struct Slot {
    const std::string* path = nullptr;
    std::string contents;
    Image image;
  };

  bool read_batch() {
    next_slot_ = 0;
    filled_ = 0;
    while (next_file_ < files_->size() && has_room()) {
      Slot& slot = slots_[filled_++];
      slot.path = &(*files_)[next_file_++];
      survives_bad_input(host_, [&] { load(slot); });
    }
    spares_to_queue_ = spares_for_a_batch();
    jpegs_.decode();
    return filled_ > 0;
  }

  bool has_room() { return std::cmp_less_equal(filled_, spares_for_a_batch()); }

  /// Large images get fewer buffers. A batch that starts with no JPEG has nothing to gain.
  int spares_for_a_batch() {
    const std::size_t bytes = jpegs_.largest_bytes();
    return slots_.size() > 1 && bytes > 0 ? host_.spare_buffers(bytes) / 2 : 0;
  }

  void load(Slot& slot) {
    const std::string& path = *slot.path;
    read_file(path.c_str(), slot.contents, kMostDataBytes);
    if (is_jpeg(slot.contents)) {
      jpegs_.add(slot.contents, path, slot.image);
    } else if (const std::optional<StillHeader> header = StillHeader::of(slot.contents)) {
      slot.image = others_.decode(slot.contents, *header, path);
    } else if (std::optional<Frame> frame = open_video(path, host_, {.decode = mode_})->read()) {
      // Such as a GIF or an AVIF file under another name.
      slot.image = std::move(frame->image);
    }
  }

  ReaderHost& host_;
  DecodeMode mode_;
  Stream stream_;
  std::shared_ptr<const std::vector<std::string>> files_;
  JpegDecoder jpegs_;
  StillDecoder others_;
  std::vector<Slot> slots_;
  std::size_t next_file_ = 0;
  std::size_t next_slot_ = 0;
  std::size_t filled_ = 0;
  int spares_to_queue_ = 0;
  std::int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<FrameReader> open_images(const std::filesystem::path& source,
                                         std::vector<std::string> files, ReaderHost& host,
                                         const ReaderOptions& options) {
  return std::make_unique<ImageReader>(source, std::move(files), host, options);
}

}  // namespace zerohop
