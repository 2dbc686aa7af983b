#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>

#include "media/jpeg/blocks.hpp"

namespace zerohop::jpeg {

/// All of a 4:2:0 file that comes before its pixels. The tables are libjpeg-turbo's, so a quality
/// means the same on every device.
class Header {
 public:
  /// The decoder starts afresh after every so many units.
  Header(int quality, int interval_units);

  /// For luma, and for chroma.
  const std::array<Tables, 2>& tables() const { return tables_; }
  std::size_t size() const { return bytes_.size(); }

  /// `file` has room for size() bytes.
  void write(Size image, char* file) const;

 private:
  std::array<Tables, 2> tables_{};
  std::string bytes_;
  std::size_t height_offset_ = 0;
};

}  // namespace zerohop::jpeg
