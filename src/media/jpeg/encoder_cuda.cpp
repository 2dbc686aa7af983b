#include "core/cuda/cuda_support.hpp"
#include "core/implementations.hpp"
#include "media/jpeg/header.hpp"
#include "media/jpeg/scan.hpp"
#include "media/jpeg_encoder.hpp"

namespace zerohop::jpeg {
namespace {

class CudaJpegEncoder final : public JpegEncoder {
 public:
  CudaJpegEncoder(Queue& queue, const Config& config)
      : queue_(queue),
        header_(config.quality, kIntervalUnits),
        tables_(queue.upload(std::as_bytes(std::span(header_.tables())))),
        ledger_(zeros(sizeof(Ledger))) {}

  const char* name() const override { return "cuda"; }

  // Pinned memory is slow to get, and only noise at high qualities needs more than a byte a pixel.
  void reserve(Size size) override {
    constexpr std::size_t kLeastBytes = 4096;
    make_room(kLeastBytes + static_cast<std::size_t>(size.width) * size.height);
    if (const std::size_t bytes = count_intervals(size) * sizeof(Receipt);
        bytes > receipts_.size()) {
      receipts_ = zeros(bytes);
    }
  }

  std::string_view encode(const ImageView& image) override {
    const std::size_t bytes = scan(image);
    if (bytes > scan_.size()) {
      make_room(2 * bytes);
      scan(image);
    }
    queue_.copy(scan_.slice(0, bytes), file_.slice(header_.size(), bytes));
    header_.write(image.size, file_.as<char>());
    queue_.synchronize();
    return {file_.as<char>(), header_.size() + bytes};
  }

 private:
  void clear(const Buffer& buffer) const {
    check(cudaMemsetAsync(buffer.data(), 0, buffer.size(), stream_of(queue_)), "clear memory");
  }

  Buffer zeros(std::size_t bytes) const {
    Buffer buffer = queue_.device().allocate(bytes, Purpose::Device);
    clear(buffer);
    return buffer;
  }

  void make_room(std::size_t bytes) {
    if (bytes > scan_.size()) {
      scan_ = queue_.device().allocate(bytes, Purpose::Device);
      file_ = queue_.device().allocate(header_.size() + bytes, Purpose::Staging);
    }
  }

  /// Returns the scan's length, which may be more than there was room for.
  std::size_t scan(const ImageView& image) {
    if (++launches_ == 0) {
      clear(receipts_);
      ++launches_;
    }
    launch_scan({.image = image,
                 .tables = tables_.as<Tables>(),
                 .ledger = ledger_.as<Ledger>(),
                 .receipts = receipts_.as<Receipt>(),
                 .launch = launches_,
                 .output = scan_.as<std::uint8_t>(),
                 .capacity = scan_.size()},
                stream_of(queue_));
    queue_.copy(ledger_, file_);
    queue_.synchronize();
    return file_.as<Ledger>()->bytes;
  }

  Queue& queue_;
  Header header_;
  Buffer tables_;
  Buffer ledger_;
  Buffer receipts_;
  unsigned launches_ = 0;
  Buffer scan_;
  Buffer file_;
};

const Provide<JpegEncoder, CudaJpegEncoder> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop::jpeg
