#pragma once

#include <string>

#include "zerohop/sample.hpp"
#include "zerohop/stats.hpp"

// Results as the writers give them: one JSON object, on one line, with no line end.

namespace zerohop {

/// Its objects must be on the host.
std::string to_json(const Sample& sample);
/// `event` is one of the sample's.
std::string to_json(const Sample& sample, const Event& event);
std::string to_json(const RegionCount& count);
std::string to_json(const Description& description);
std::string to_json(const StreamStats& stream);
std::string to_json(const DeliveryStats& delivery);

}  // namespace zerohop
