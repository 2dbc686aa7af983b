#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/json_field.hpp"
#include "model/family.hpp"

namespace zerohop {

inline constexpr float kLeastShown = 0.1F;

/// Throws model.manifest or model.version. `model` is for the messages.
Manifest parse_manifest(std::string_view text, const std::filesystem::path& model);
std::string to_json(const Manifest& manifest);

/// The task's word in a manifest.
std::string_view to_string(Task task);

/// Reads a number for each channel from each.
void read_statistics(const JsonField& mean, const JsonField& deviation, Normalisation& into);

/// Throws model.mismatch unless a layout fits the network. Open extents fit anything.
void require_fit(const Layout& layout, const Evidence& evidence);

}  // namespace zerohop
