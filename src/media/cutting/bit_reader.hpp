#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace zerohop {

using Bytes = std::span<const std::uint8_t>;

/// Reads a header, most significant bit first. Past its end, it gives zeros.
class BitReader {
 public:
  /// H.264 and HEVC put a 3 after two zero bytes, so that no payload looks like a start code.
  enum class Escapes { None, Nal };

  BitReader(Bytes bytes, Escapes escapes) : bytes_(bytes), escapes_(escapes) {}

  bool has_overrun() const { return has_overrun_; }

  bool flag() {
    if (bits_left_ == 0) {
      load_byte();
    }
    return ((byte_ >> --bits_left_) & 1) != 0;
  }

  /// At most 32.
  std::uint32_t bits(int count) {
    std::uint32_t value = 0;
    for (; count > 0; --count) {
      value = value << 1 | (flag() ? 1 : 0);
    }
    return value;
  }

  void skip(std::size_t count) {
    for (; count > 0 && !has_overrun_; --count) {
      flag();
    }
  }

  /// An unsigned Exp-Golomb code.
  std::uint32_t golomb() {
    int zeros = 0;
    while (zeros < 31 && !flag()) {
      ++zeros;
    }
    return (1U << zeros) - 1 + bits(zeros);
  }

 private:
  void load_byte() {
    if (escapes_ == Escapes::Nal && zeros_ >= 2 && next_ < bytes_.size() && bytes_[next_] == 3) {
      ++next_;
      zeros_ = 0;
    }
    has_overrun_ = next_ == bytes_.size();
    byte_ = has_overrun_ ? 0 : bytes_[next_++];
    zeros_ = byte_ == 0 ? zeros_ + 1 : 0;
    bits_left_ = 8;
  }

  Bytes bytes_;
  Escapes escapes_;
  std::size_t next_ = 0;
  std::uint8_t byte_ = 0;
  int bits_left_ = 0;
  int zeros_ = 0;
  bool has_overrun_ = false;
};

}  // namespace zerohop
