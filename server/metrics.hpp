#pragma once

#include <string>

#include "server/station.hpp"

namespace zerohop::server {

/// In Prometheus's text format.
std::string metrics_text(const Station& station);

}  // namespace zerohop::server
