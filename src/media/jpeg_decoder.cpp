#include "media/jpeg_decoder.hpp"

#include <algorithm>
#include <utility>

#include "core/implementations.hpp"

namespace zerohop {

JpegDecoder::JpegDecoder(ReaderHost& host, DecodeMode mode, Size max_size)
    : host_(host), mode_(mode), max_size_(max_size) {
  if (mode != DecodeMode::Software && host.queue().device().device().kind == DeviceKind::Cuda) {
    gpu_ = make_on<GpuJpegDecoder>(host.queue());
  }
}

void JpegDecoder::add(std::string_view file, const std::string& source, Image& result) {
  const JpegMarkers markers = JpegMarkers::of(file);
  if (!markers.has_start) {
    throw damaged_jpeg(source, "it ends before its pixels begin");
  }
  if (!markers.has_end) {
    host_.defer_error(damaged_jpeg(source, "it is cut short; the part that is there was used"));
  }
  const SoftwareJpeg::Header header = software_.read_header(file, source);
  const Size size = header.size;
  require_sane_size(size, source, max_size_);
  const JpegJob job{file, size, host_.acquire(std::size_t{3} * size.width * size.height)};
  batch_.push_back({&source, markers, header, job, &result});
}

std::size_t JpegDecoder::largest_bytes() const {
  std::size_t bytes = 0;
  for (const Entry& entry : batch_) {
    bytes = std::max(bytes, entry.job.rgb.size());
  }
  return bytes;
}

void JpegDecoder::decode() {
  if (gpu_) {
    gpu_jobs_.clear();
    for (Entry& entry : batch_) {
      if (entry.markers.has_end && !entry.header.is_cmyk) {
        gpu_jobs_.push_back(&entry.job);
      }
    }
    gpu_->decode(gpu_jobs_);
  }
  for (Entry& entry : batch_) {
    survives_bad_input(host_, [&] { finish(entry); });
  }
  batch_.clear();
}

void JpegDecoder::finish(Entry& entry) {
  if (entry.job.decoder == nullptr) {
    decode_in_software(entry);
  }
  if (std::exchange(announced_, entry.job.decoder) != entry.job.decoder) {
    host_.chose_decoder(entry.job.decoder, "jpeg");
  }
  *entry.result =
      upright(Image::from_rgb(entry.job.rgb, entry.job.size), entry.markers.orientation);
}

void JpegDecoder::decode_in_software(Entry& entry) {
  if (mode_ == DecodeMode::Hardware) {
    throw no_hardware_decoder(*entry.source, "nvJPEG does not take this kind of JPEG");
  }
  const Buffer& rgb = entry.job.rgb;
  pixels_.resize(rgb.host_readable() ? 0 : rgb.size());
  const std::optional<Error> damage = software_.decode(
      entry.job.file, entry.header, rgb.host_readable() ? rgb.as<std::uint8_t>() : pixels_.data(),
      *entry.source);
  if (!rgb.host_readable()) {
    host_.queue().copy(borrowed(pixels_.data(), pixels_.size()), rgb);
    host_.queue().synchronize();
  }
  // A file with no end has been reported already.
  if (damage && entry.markers.has_end) {
    host_.defer_error(*damage);
  }
  entry.job.decoder = "libjpeg-turbo";
}

}  // namespace zerohop
