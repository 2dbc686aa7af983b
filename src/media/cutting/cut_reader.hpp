#pragma once

#include <memory>

#include "media/container/demuxer.hpp"
#include "media/cutting/piece_board.hpp"
#include "media/frame_reader.hpp"

namespace zerohop {

/// Gives what one decoder would, from several that each decode pieces of the file.
std::unique_ptr<FrameReader> make_cut_reader(Demuxer demuxer, ReaderHost& host, DecodeMode mode,
                                             const PieceBoard::Config& means);

}  // namespace zerohop
