#include "media/image_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/files.hpp"
#include "media/image_files.hpp"
#include "media/jpeg_decoder.hpp"
#include "media/video_reader.hpp"

namespace zerohop {
namespace {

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
        slots_(jpegs_.uses_gpu() ? options.batch : 1) {}

  Stream describe() const override { return stream_; }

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
    filled_ = std::min(slots_.size(), files_->size() - next_file_);
    for (Slot& slot : std::span(slots_).first(filled_)) {
      slot.path = &(*files_)[next_file_++];
      survives_bad_input(host_, [&] { load(slot); });
    }
    jpegs_.decode();
    return filled_ > 0;
  }

  void load(Slot& slot) {
    read_file(slot.path->c_str(), slot.contents);
    if (is_jpeg(slot.contents)) {
      jpegs_.add(slot.contents, *slot.path, slot.image);
    } else if (std::optional<Frame> frame = open_video(*slot.path, host_, mode_)->read()) {
      slot.image = std::move(frame->image);
    }
  }

  ReaderHost& host_;
  DecodeMode mode_;
  Stream stream_;
  std::shared_ptr<const std::vector<std::string>> files_;
  JpegDecoder jpegs_;
  std::vector<Slot> slots_;
  std::size_t next_file_ = 0;
  std::size_t next_slot_ = 0;
  std::size_t filled_ = 0;
  std::int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<FrameReader> open_images(const std::filesystem::path& source,
                                         std::vector<std::string> files, ReaderHost& host,
                                         const ReaderOptions& options) {
  return std::make_unique<ImageReader>(source, std::move(files), host, options);
}

}  // namespace zerohop
