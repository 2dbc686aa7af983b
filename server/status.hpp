#pragma once

#include <string>

#include "server/station.hpp"

// What the server says of itself, as JSON.

namespace zerohop::server {

std::string status_json(const Station& station);
std::string streams_json(const Station& station);
std::string stream_json(const Station& station, const std::string& name);
std::string error_json(const Error& error);

}  // namespace zerohop::server
