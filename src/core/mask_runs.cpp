#include "core/mask_runs.hpp"

#include <array>

namespace zerohop {
namespace {

/// Lengths of runs that lie outside and inside in turn. From the fourth on, each is stored as its
/// difference from the last of its kind, five bits to a letter and the lowest first.
class RunWriter {
 public:
  explicit RunWriter(std::string& out) : out_(out) {}

  void add(std::int64_t length) {
    constexpr int kBits = 5;
    constexpr int kSign = 1 << (kBits - 1);
    constexpr int kMore = 1 << kBits;
    std::int64_t& last = lasts_[runs_ % 2];
    std::int64_t rest = runs_ > 2 ? length - last : length;
    last = length;
    ++runs_;
    for (bool has_more = true; has_more;) {
      const int bits = static_cast<int>(rest & (kMore - 1));
      rest >>= kBits;
      has_more = rest != ((bits & kSign) != 0 ? -1 : 0);
      out_ += static_cast<char>('0' + bits + (has_more ? kMore : 0));
    }
  }

 private:
  std::string& out_;
  std::array<std::int64_t, 2> lasts_{};
  std::int64_t runs_ = 0;
};

}  // namespace

int end_of_band(const MaskGrid& grid, int y, int bottom) {
  const int row = grid.rows_at(y).first;
  if (row == grid.down.cells - 1) {
    return bottom;
  }
  const float boundary = static_cast<float>(row) + (grid.inside == MaskGrid::kLogits ? 1 : 0.5F);
  const float guess = std::ceil((boundary - grid.down.offset) / grid.down.scale);
  int end = static_cast<int>(within(guess, static_cast<float>(y + 1), static_cast<float>(bottom)));
  // Rounding may have put the guess too far. One that falls short only makes two bands of one.
  while (grid.rows_at(end - 1).first != row) {
    --end;
  }
  return end;
}

std::int64_t append_run_lengths(std::string& out, const Detail& mask, Size frame) {
  RunWriter writer(out);
  std::int64_t area = 0;
  std::int64_t written = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
  const auto finish_run = [&] {
    if (end > start) {
      writer.add(start - written);
      writer.add(end - start);
      area += end - start;
      written = end;
    }
  };
  for_each_stretch(mask, frame, [&](int x, int top, int bottom) {
    const std::int64_t column = std::int64_t{x} * frame.height;
    if (column + top != end) {
      finish_run();
      start = column + top;
    }
    end = column + bottom;
  });
  finish_run();
  if (const std::int64_t left = std::int64_t{frame.width} * frame.height - written; left > 0) {
    writer.add(left);
  }
  return area;
}

}  // namespace zerohop
