#include "media/jpeg/header.hpp"

#include <cstring>

#include "core/cpu_device.hpp"
#include "core/implementations.hpp"
#include "core/invariant.hpp"
#include "media/jpeg_encoder.hpp"
#include "media/jpeg_markers.hpp"

namespace zerohop::jpeg {
namespace {

constexpr std::uint32_t kBaselineFrame = 0xFFC0;
constexpr std::uint32_t kHuffmanTable = 0xFFC4;
constexpr std::uint32_t kQuantisers = 0xFFDB;
constexpr int kRestartInterval = 0xFFDD;
constexpr int kLongestCode = 16;

std::string file_from_libjpeg(int quality) {
  constexpr Size kSize{kUnitSide, kUnitSide};
  const auto cpu = open_cpu();
  const auto queue = cpu->make_queue(Priority::Normal);
  const Buffer black = Buffer::allocate(yuv420_bytes(kSize));
  std::memset(black.data(), 0, black.size());

  const WarmUp warm_up;
  const auto encoder = make_on<JpegEncoder>(*queue, {quality});
  encoder->reserve(kSize);
  return std::string(encoder->encode(yuv420_image(black, kSize, kJpegColor).view()));
}

std::uint8_t take_byte(std::string_view& bytes) {
  ensure(!bytes.empty(), "libjpeg-turbo wrote a short table");
  const char byte = bytes.front();
  bytes.remove_prefix(1);
  return byte;
}

void read_quantisers(std::string_view body, std::array<Tables, 2>& tables) {
  while (!body.empty()) {
    for (float& inverse : tables.at(take_byte(body)).inverse_steps) {
      inverse = 1 / static_cast<float>(take_byte(body));
    }
  }
}

/// A table lists how many codes there are of each length, and then their symbols in that order.
void read_codes(std::string_view body, std::array<Tables, 2>& tables) {
  while (!body.empty()) {
    const int name = take_byte(body);
    Tables& owner = tables.at(name % 16);
    auto& codes = name < 16 ? owner.dc_codes : owner.ac_codes;
    std::string_view counts = body.substr(0, kLongestCode);
    body.remove_prefix(counts.size());
    std::uint32_t next = 0;
    for (int length = 1; length <= kLongestCode; ++length, next *= 2) {
      for (int left = take_byte(counts); left > 0; --left) {
        codes[take_byte(body)] = {next++, length};
      }
    }
  }
}

std::string big_endian(std::initializer_list<int> words) {
  std::string bytes;
  for (const int word : words) {
    bytes += {static_cast<char>(word >> 8), static_cast<char>(word)};
  }
  return bytes;
}

}  // namespace

Header::Header(int quality, int interval_units) {
  constexpr int kMarkerAndLength = 4;
  const std::string file = file_from_libjpeg(quality);
  JpegSegments segments(file);
  while (const auto segment = segments.next()) {
    const std::size_t offset = segment->body.data() - file.data();
    if (segment->marker == kQuantisers) {
      read_quantisers(segment->body, tables_);
    } else if (segment->marker == kHuffmanTable) {
      read_codes(segment->body, tables_);
    } else if (segment->marker == kBaselineFrame) {
      height_offset_ = offset + 1;
    } else if (segment->marker == JpegSegment::kStartOfScan) {
      bytes_ = file.substr(0, offset + segment->body.size());
      bytes_.insert(offset - kMarkerAndLength, big_endian({kRestartInterval, 4, interval_units}));
    }
  }
  ensure(height_offset_ > 0 && !bytes_.empty(), "libjpeg-turbo wrote no baseline file");
}

void Header::write(Size image, char* file) const {
  std::ranges::copy(bytes_, file);
  std::ranges::copy(big_endian({image.height, image.width}), file + height_offset_);
}

}  // namespace zerohop::jpeg
