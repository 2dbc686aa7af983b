#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "media/frame_reader.hpp"
#include "media/gpu_jpeg_decoder.hpp"
#include "media/jpeg_markers.hpp"
#include "media/software_jpeg.hpp"

namespace zerohop {

/// Decodes JPEG files in batches, with nvJPEG or in software, and tells its host which.
class JpegDecoder {
 public:
  JpegDecoder(ReaderHost& host, DecodeMode mode, Size max_size = kLargestFrame);

  bool uses_gpu() const { return gpu_ != nullptr; }

  /// Adds a file to the batch, or throws if its header is bad. All three must last until `decode`.
  void add(std::string_view file, const std::string& source, Image& result);
  /// Of the largest image in the batch, once it is decoded.
  std::size_t largest_bytes() const;
  /// Sets the batch's results. A file that fails gives the host an error instead.
  void decode();

 private:
  struct Entry {
    const std::string* source = nullptr;
    JpegMarkers markers;
    SoftwareJpeg::Header header;
    JpegJob job;
    Image* result = nullptr;
  };

  void finish(Entry& entry);
  void decode_in_software(Entry& entry);

  ReaderHost& host_;
  DecodeMode mode_;
  Size max_size_;
  SoftwareJpeg software_;
  std::unique_ptr<GpuJpegDecoder> gpu_;
  std::vector<Entry> batch_;
  std::vector<JpegJob*> gpu_jobs_;
  std::vector<std::uint8_t> pixels_;
  const char* announced_ = nullptr;
};

}  // namespace zerohop
