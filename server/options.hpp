#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "server/endpoint.hpp"
#include "server/kept_classes.hpp"
#include "zerohop/regions.hpp"

namespace zerohop::server {

/// How the names of the nodes that the server adds begin.
inline constexpr const char* kPageNodes = "page_";

struct Options {
  Endpoint listen{.port = 8080};
  /// Empty lets anyone in who can connect.
  std::string token;
  /// Names that it goes by, beside the machine's own.
  std::vector<std::string> hosts;
  /// Empty keeps nothing.
  std::filesystem::path state;
  /// The only folders whose files a request may name.
  std::vector<std::filesystem::path> media_roots;

  // What the graph is like.

  std::string model;
  KeptClasses classes;
  /// The node whose samples are drawn for previews, and whether they have objects.
  std::string picture_node;
  bool has_objects = false;
  /// Its source takes more streams.
  bool takes_streams = false;
  /// It has a Count node, and this is what that was given. Requests cannot change these.
  bool counts = false;
  Regions fixed_regions;
};

}  // namespace zerohop::server
