#pragma once

#include <optional>

#include "media/cutting/entry_finder.hpp"

namespace zerohop {

/// For H.264 and HEVC. Its preamble holds the parameter sets that are in force.
std::unique_ptr<EntryFinder> make_nal_entry_finder(const AVCodecParameters& track);

/// Tells the packets of an H.264 track that start with an IDR picture, which ends all references to
/// earlier ones. In a track of another codec it finds none.
class IdrTest {
 public:
  explicit IdrTest(const AVCodecParameters& track);

  bool operator()(const AVPacket& packet) const;

 private:
  std::optional<int> length_size_;
};

}  // namespace zerohop
