#pragma once

#include "media/container/demuxer.hpp"
#include "media/cutting/piece_board.hpp"
#include "media/frame_reader.hpp"

namespace zerohop {

/// How many decoders a file gets, and how far they may run ahead.
struct CutPlan {
  /// One decoder means that the file is left whole.
  PieceBoard::Config means{.decoders = 1};
  /// For the report.
  std::string reason;
};

/// The calling thread is bound to the queue's device.
CutPlan plan_cuts(Demuxer& demuxer, Queue& queue, DecodeMode mode, const Cutting& cutting);

}  // namespace zerohop
