#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "media/container/demuxer.hpp"

namespace zerohop {

/// What the start of a file says about cutting it.
struct Survey {
  /// Why it is left whole. Empty if it can be cut.
  std::string obstacle;
  /// In packets.
  int longest_piece = 0;
  /// Set if no more than these are to be read.
  std::optional<int> pieces;

  std::string describe_pieces() const;
};

/// Set for all but a regular file. Reading ahead of a pipe would hold its frames up.
std::optional<std::string> obstacle_in_kind_of(const std::filesystem::path& path);

/// Looks at a bounded number of packets, which `demuxer` still gives afterwards.
Survey survey(Demuxer& demuxer, std::int64_t max_frames);

}  // namespace zerohop
