#pragma once

#include <string>

#include "core/json_field.hpp"

namespace zerohop {

/// A block-style document that YAML 1.1 and 1.2 both read as the same values. Keys must be plain
/// words. Bytes that are not UTF-8 become U+FFFD.
std::string yaml_of(const Json& object);

}  // namespace zerohop
