#pragma once

#include <string>
#include <string_view>

#include "core/http.hpp"
#include "core/json_field.hpp"

// What a model's server answers. `server` is how messages name it.

namespace zerohop {

/// Throws unless the exchange ended, with a status of success.
void require_success(const http::Reply& reply, const std::string& server);

/// Throws for text that is no JSON object, and for one that tells of an error.
Json parse_reply(std::string_view text, const std::string& server);

Error bad_reply(const std::string& server, const std::string& fault);

/// The value at a JSON pointer such as `/choices/0`, or null.
const Json& found_in(const Json& json, const char* pointer);

}  // namespace zerohop
