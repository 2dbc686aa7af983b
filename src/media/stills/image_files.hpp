#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace zerohop {

/// By its first bytes, whatever its name.
bool is_jpeg(std::string_view contents);
bool is_image_file(const std::filesystem::path& path);

/// The images directly in `folder`, in natural order.
std::vector<std::string> find_images(const std::filesystem::path& folder, std::error_code& failure);
/// The same. Throws if there is none.
std::vector<std::string> list_images(const std::filesystem::path& folder);

/// Compares runs of digits as numbers, so that "frame2" comes before "frame10".
bool naturally_before(std::string_view first, std::string_view second);

}  // namespace zerohop
