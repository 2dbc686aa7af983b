#pragma once

#include "media/cutting/entry_finder.hpp"

namespace zerohop {

/// For H.264 and HEVC. Its preamble holds the parameter sets that are in force.
std::unique_ptr<EntryFinder> make_nal_entry_finder(const AVCodecParameters& track);

}  // namespace zerohop
