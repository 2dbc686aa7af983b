#include "media/stills/image_files.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"
#include "core/lower_case.hpp"
#include "media/stills/still_header.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  const std::string own = lower_case(path.extension().native());
  return std::ranges::find(extensions, own) != extensions.end();
}

/// One that has an image's name counts even if it cannot be read, so that the user hears of it.
bool is_meant_as_image(const fs::directory_entry& entry) {
  const fs::path& path = entry.path();
  if (path.filename().string().starts_with('.')) {
    return false;
  }
  std::error_code unreadable;
  const bool is_file = entry.is_regular_file(unreadable);
  if (has_extension(path, {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"})) {
    return is_file || unreadable;
  }
  return is_file && is_image_file(path);
}

bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

/// Removes the leading digits from `text`, and returns them in a form that orders as numbers do.
std::pair<std::size_t, std::string_view> take_number(std::string_view& text) {
  std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return {digits.size(), digits};
}

}  // namespace

bool is_jpeg(std::string_view contents) {
  return contents.starts_with("\xFF\xD8\xFF");
}

bool is_image_file(const fs::path& path) {
  std::array<char, StillHeader::kSignatureBytes> bytes{};
  std::ifstream(path, std::ios::binary).read(bytes.data(), bytes.size());
  const std::string_view start(bytes.data(), bytes.size());
  if (is_jpeg(start)) {
    // Motion JPEG starts the same way.
    return !has_extension(path, {".mjpeg", ".mjpg"});
  }
  return StillHeader::of(start).has_value();
}

std::vector<std::string> find_images(const fs::path& folder, std::error_code& failure) {
  std::vector<std::string> images;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    if (is_meant_as_image(entry)) {
      images.push_back(entry.path());
    }
  }
  std::ranges::sort(images, naturally_before);
  return images;
}

std::vector<std::string> list_images(const fs::path& folder) {
  std::error_code failure;
  std::vector<std::string> images = find_images(folder, failure);
  if (failure) {
    throw read_error(folder, failure.value());
  }
  if (images.empty()) {
    throw Error("io.empty", fmt::format("the folder {} holds no image", quoted(folder)),
                "name a folder of JPEG, PNG, WebP, BMP or TIFF files, or name each video itself");
  }
  return images;
}

bool naturally_before(std::string_view first, std::string_view second) {
  std::string_view left = first;
  std::string_view right = second;
  while (!left.empty() && !right.empty()) {
    if (is_digit(left.front()) && is_digit(right.front())) {
      const auto left_number = take_number(left);
      const auto right_number = take_number(right);
      if (left_number != right_number) {
        return left_number < right_number;
      }
    } else if (left.front() != right.front()) {
      return left < right;
    } else {
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  // Names that differ only in leading zeros still get a fixed order.
  return left.empty() && right.empty() ? first < second : left.empty();
}

}  // namespace zerohop
