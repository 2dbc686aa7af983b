#pragma once

#include <string>

#include "zerohop/sample.hpp"

namespace zerohop {

/// The start of a JSON object: which frame this is. A file's frame goes by its source alone, unless
/// `always_named`.
void append_json_origin(std::string& out, const Sample& sample, bool always_named);
/// The keys of a frame's line that its events, descriptions and zones add, if it has any.
void append_json_events(std::string& out, const Sample& sample);
/// A whole line for each event and each description.
void append_event_lines(std::string& out, const Sample& sample);

}  // namespace zerohop
