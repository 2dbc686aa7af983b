#include "media/software_jpeg.hpp"

#include <new>

#include <fmt/format.h>
#include <turbojpeg.h>

namespace zerohop {
namespace {

const unsigned char* bytes_of(std::string_view file) {
  return reinterpret_cast<const unsigned char*>(file.data());
}

/// Many cameras pad their files with extraneous bytes, which do no harm.
bool spoils_pixels(std::string_view warning) {
  return warning.starts_with("Corrupt JPEG data") &&
         warning.find("extraneous") == std::string_view::npos;
}

}  // namespace

Error damaged_jpeg(const std::string& source, const char* reason) {
  return {"codec.damaged", fmt::format("'{}' is a damaged JPEG file ({})", source, reason),
          "get an intact copy"};
}

SoftwareJpeg::SoftwareJpeg() : handle_(tjInitDecompress(), tjDestroy) {
  if (!handle_) {
    throw std::bad_alloc();
  }
}

SoftwareJpeg::Header SoftwareJpeg::read_header(std::string_view file, const std::string& source) {
  Size size;
  int subsampling = 0;
  int colors = 0;
  const int status = tjDecompressHeader3(handle_.get(), bytes_of(file), file.size(), &size.width,
                                         &size.height, &subsampling, &colors);
  check(status, source);
  if (size.width <= 0 || size.height <= 0) {
    throw damaged_jpeg(source, "it holds no picture");
  }
  return {size, colors == TJCS_CMYK || colors == TJCS_YCCK};
}

std::optional<Error> SoftwareJpeg::decode(std::string_view file, const Header& header,
                                          std::uint8_t* rgb, const std::string& source) {
  const auto pixels = static_cast<std::size_t>(header.size.width) * header.size.height;
  cmyk_.resize(header.is_cmyk ? 4 * pixels : 0);
  const int status = tjDecompress2(handle_.get(), bytes_of(file), file.size(),
                                   header.is_cmyk ? cmyk_.data() : rgb, header.size.width, 0,
                                   header.size.height, header.is_cmyk ? TJPF_CMYK : TJPF_RGB, 0);
  check(status, source);
  // Adobe's programs, which write nearly all such files, store each ink inverted.
  for (std::size_t pixel = 0; header.is_cmyk && pixel < pixels; ++pixel) {
    const std::uint8_t* const inks = &cmyk_[4 * pixel];
    for (int channel = 0; channel < 3; ++channel) {
      rgb[3 * pixel + channel] = (inks[channel] * inks[3] + 127) / 255;
    }
  }
  if (status != 0 && spoils_pixels(tjGetErrorStr2(handle_.get()))) {
    return damaged_jpeg(source, "part of its picture is spoilt; the rest was used");
  }
  return std::nullopt;
}

void SoftwareJpeg::check(int status, const std::string& source) const {
  if (status != 0 && tjGetErrorCode(handle_.get()) == TJERR_FATAL) {
    throw damaged_jpeg(source, tjGetErrorStr2(handle_.get()));
  }
}

}  // namespace zerohop
