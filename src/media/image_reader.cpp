#include "media/image_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/files.hpp"
#include "core/implementations.hpp"
#include "media/gpu_jpeg_decoder.hpp"
#include "media/image_files.hpp"
#include "media/jpeg_markers.hpp"
#include "media/software_jpeg.hpp"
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
        files_(std::make_shared<std::vector<std::string>>(std::move(files))) {
    // Starting nvJPEG takes longer than decoding one image on the host.
    const bool wants_gpu =
        mode_ == DecodeMode::Hardware || (mode_ == DecodeMode::Auto && files_->size() > 1);
    if (wants_gpu && host.queue().device().device().kind == DeviceKind::Cuda) {
      gpu_ = make_on<GpuJpegDecoder>(host.queue());
    }
    slots_.resize(gpu_ ? options.batch : 1);
  }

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
    JpegMarkers markers;
    SoftwareJpeg::Header header;
    /// It has a buffer while the file is a JPEG that waits to be decoded.
    JpegJob job;
    Image image;
  };

  bool read_batch() {
    next_slot_ = 0;
    filled_ = std::min(slots_.size(), files_->size() - next_file_);
    const std::span batch(slots_.data(), filled_);

    gpu_jobs_.clear();
    for (Slot& slot : batch) {
      slot.path = &(*files_)[next_file_++];
      passing_over_bad_files([&] { load(slot); });
      if (slot.job.rgb && slot.markers.has_end && !slot.header.is_cmyk) {
        gpu_jobs_.push_back(&slot.job);
      }
    }
    if (gpu_) {
      gpu_->decode(gpu_jobs_);
    }
    for (Slot& slot : batch) {
      if (slot.job.rgb) {
        passing_over_bad_files([&] { finish_jpeg(slot); });
        slot.job = {};
      }
    }
    return filled_ > 0;
  }

  template <class Work>
  void passing_over_bad_files(const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      if (!error.code().starts_with("io.") && !error.code().starts_with("codec.")) {
        throw;
      }
      host_.defer_error(error);
    }
  }

  void load(Slot& slot) {
    read_file(slot.path->c_str(), slot.contents);
    if (!is_jpeg(slot.contents)) {
      if (std::optional<Frame> frame = open_video(*slot.path, host_, mode_)->read()) {
        slot.image = std::move(frame->image);
      }
      return;
    }
    slot.markers = JpegMarkers::of(slot.contents);
    if (!slot.markers.has_start) {
      throw damaged_jpeg(*slot.path, "it ends before its pixels begin");
    }
    if (!slot.markers.has_end) {
      host_.defer_error(
          damaged_jpeg(*slot.path, "it is cut short; the part that is there was used"));
    }
    slot.header = software_.read_header(slot.contents, *slot.path);
    const Size size = slot.header.size;
    require_sane_size(size, *slot.path);
    slot.job = {slot.contents, size, host_.acquire(std::size_t{3} * size.width * size.height)};
  }

  void finish_jpeg(Slot& slot) {
    if (slot.job.decoder == nullptr) {
      decode_in_software(slot);
    }
    if (std::exchange(announced_, slot.job.decoder) != slot.job.decoder) {
      host_.chose_decoder(slot.job.decoder, "jpeg");
    }
    slot.image = upright(Image::from_rgb(slot.job.rgb, slot.job.size), slot.markers.orientation);
  }

  void decode_in_software(Slot& slot) {
    if (mode_ == DecodeMode::Hardware) {
      throw no_hardware_decoder(*slot.path, "nvJPEG does not take this kind of JPEG");
    }
    const Buffer& rgb = slot.job.rgb;
    if (rgb.host_readable()) {
      software_.decode(slot.contents, slot.header, rgb.as<std::uint8_t>(), *slot.path);
    } else {
      pixels_.resize(rgb.size());
      software_.decode(slot.contents, slot.header, pixels_.data(), *slot.path);
      host_.queue().copy(borrowed(pixels_.data(), pixels_.size()), rgb);
      host_.queue().synchronize();
    }
    slot.job.decoder = "libjpeg-turbo";
  }

  ReaderHost& host_;
  DecodeMode mode_;
  Stream stream_;
  std::shared_ptr<const std::vector<std::string>> files_;
  SoftwareJpeg software_;
  std::unique_ptr<GpuJpegDecoder> gpu_;
  std::vector<Slot> slots_;
  std::vector<JpegJob*> gpu_jobs_;
  std::vector<std::uint8_t> pixels_;
  std::size_t next_file_ = 0;
  std::size_t next_slot_ = 0;
  std::size_t filled_ = 0;
  std::int64_t frames_ = 0;
  const char* announced_ = nullptr;
};

}  // namespace

std::unique_ptr<FrameReader> open_images(const std::filesystem::path& source,
                                         std::vector<std::string> files, ReaderHost& host,
                                         const ReaderOptions& options) {
  return std::make_unique<ImageReader>(source, std::move(files), host, options);
}

}  // namespace zerohop
