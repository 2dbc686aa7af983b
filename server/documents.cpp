#include "server/documents.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "zerohop/error.hpp"

namespace zerohop::server {
namespace {

Error bad_document(const std::string& cause) {
  return {"misconfig.request", cause, "see /openapi.json for its form"};
}

void require(bool holds, std::string_view key, std::string_view expected) {
  if (!holds) {
    throw bad_document(fmt::format("'{}' must be {}", key, expected));
  }
}

void require_object(const Json& json, std::string_view what,
                    std::initializer_list<std::string_view> keys) {
  if (!json.is_object()) {
    throw bad_document(fmt::format("{} must be a JSON object", what));
  }
  for (const auto& item : json.items()) {
    if (std::ranges::count(keys, item.key()) == 0) {
      throw bad_document(fmt::format("{} has no '{}', only {}", what, item.key(),
                                     fmt::join(keys.begin(), keys.end(), ", ")));
    }
  }
}

/// Null if it is left out.
const Json& member(const Json& object, const char* key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

std::string text_of(const Json& json, std::string_view key) {
  require(json.is_string() && json.get_ref<const std::string&>().find('\0') == std::string::npos,
          key, "text");
  return json;
}

/// One that is left out is empty.
const Json& list_in(const Json& object, const char* key) {
  const Json& list = member(object, key);
  require(list.is_array() || list.is_null(), key, "a list");
  return list;
}

/// Whether it is the second of two words. One that is left out is the first.
bool is_second(const Json& object, const char* key, const char* first, const char* second) {
  const Json& word = member(object, key);
  require(word.is_null() || word == first || word == second, key,
          fmt::format("\"{}\" or \"{}\"", first, second));
  return word == second;
}

Point point_of(const Json& json, std::string_view key) {
  require(json.is_array() && json.size() == 2 && json[0].is_number() && json[1].is_number(), key,
          "[x, y]");
  const auto narrowed = [](double value) {
    return static_cast<float>(std::clamp(value, -1e9, 1e9));
  };
  return {narrowed(json[0]), narrowed(json[1])};
}

// As it was written, and not as its float widens.
Json json_of(Point point) {
  return Json::parse(fmt::format("[{},{}]", point.x, point.y));
}

template <class Region>
void read_common(const Json& json, const std::string& stream, Region& region) {
  region.name = text_of(member(json, "name"), "name");
  for (const Json& name : list_in(json, "classes")) {
    region.classes.push_back(text_of(name, "classes"));
  }
  region.anchor = is_second(json, "anchor", "bottom", "centre") ? Anchor::Centre : Anchor::Bottom;
  region.stream = stream;
}

template <class Region>
Json common_json(const Region& region) {
  return {{"name", region.name},
          {"classes", region.classes},
          {"anchor", region.anchor == Anchor::Centre ? "centre" : "bottom"}};
}

}  // namespace

Json parse_json(std::string_view text) {
  constexpr int kDeepest = 16;
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kDeepest) {
      throw bad_document("the JSON is nested too deeply");
    }
    return true;
  };
  try {
    return Json::parse(text, limit_depth);
  } catch (const Json::parse_error& error) {
    // Its own words quote the text, which may hold a password.
    throw bad_document(fmt::format("it is no JSON from byte {} on", error.byte));
  } catch (const Json::out_of_range&) {
    throw bad_document("a number is too large");
  }
}

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

LiveStream read_stream(const Json& json) {
  require_object(json, "a stream", {"source", "name", "transport", "loop"});
  LiveStream stream{.source = text_of(member(json, "source"), "source")};
  if (const Json& name = member(json, "name"); !name.is_null()) {
    stream.name = text_of(name, "name");
  }
  if (!member(json, "transport").is_null()) {
    const bool is_udp = is_second(json, "transport", "tcp", "udp");
    stream.transport = is_udp ? RtspTransport::Udp : RtspTransport::Tcp;
  }
  if (const Json& loop = member(json, "loop"); !loop.is_null()) {
    require(loop.is_boolean(), "loop", "true or false");
    stream.loop = loop.get<bool>();
  }
  return stream;
}

Json write_stream(const LiveStream& stream) {
  Json json{{"name", stream.name}, {"source", stream.source}};
  if (stream.transport) {
    json["transport"] = *stream.transport == RtspTransport::Udp ? "udp" : "tcp";
  }
  if (stream.loop) {
    json["loop"] = *stream.loop;
  }
  return json;
}

Regions read_regions(const Json& json, const std::string& stream) {
  require_object(json, "the document", {"lines", "zones"});
  Regions regions;
  for (const Json& item : list_in(json, "lines")) {
    require_object(item, "a line", {"name", "from", "to", "classes", "anchor"});
    Line& line = regions.lines.emplace_back();
    read_common(item, stream, line);
    line.from = point_of(member(item, "from"), "from");
    line.to = point_of(member(item, "to"), "to");
  }
  for (const Json& item : list_in(json, "zones")) {
    require_object(item, "a zone", {"name", "corners", "classes", "anchor"});
    Zone& zone = regions.zones.emplace_back();
    read_common(item, stream, zone);
    for (const Json& corner : list_in(item, "corners")) {
      zone.corners.push_back(point_of(corner, "corners"));
    }
  }
  return regions;
}

Json write_regions(const Regions& regions, const std::string& stream) {
  Json json{{"lines", Json::array()}, {"zones", Json::array()}};
  for (const Line& line : regions.lines) {
    if (line.stream == stream) {
      Json& item = json["lines"].emplace_back(common_json(line));
      item["from"] = json_of(line.from);
      item["to"] = json_of(line.to);
    }
  }
  for (const Zone& zone : regions.zones) {
    if (zone.stream == stream) {
      Json& corners = json["zones"].emplace_back(common_json(zone))["corners"];
      for (const Point corner : zone.corners) {
        corners.push_back(json_of(corner));
      }
    }
  }
  return json;
}

}  // namespace zerohop::server
