#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/error.hpp"
#include "zerohop/geometry.hpp"

namespace zerohop {

Error damaged_jpeg(const std::string& source, const char* reason);

/// Reads JPEG files with libjpeg-turbo. `source` names the file in errors.
class SoftwareJpeg {
 public:
  struct Header {
    Size size;
    bool is_cmyk = false;
  };

  SoftwareJpeg();

  Header read_header(std::string_view file, const std::string& source);
  /// Fills `rgb` with tightly packed pixels. Like a browser, it takes what a damaged file has, and
  /// then returns what was wrong with it.
  std::optional<Error> decode(std::string_view file, const Header& header, std::uint8_t* rgb,
                              const std::string& source);

 private:
  void check(int status, const std::string& source) const;

  std::unique_ptr<void, int (*)(void*)> handle_;
  std::vector<std::uint8_t> cmyk_;
};

}  // namespace zerohop
