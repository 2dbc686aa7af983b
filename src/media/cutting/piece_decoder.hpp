#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "media/container/demuxer.hpp"
#include "media/cutting/nal_entry_finder.hpp"
#include "media/cutting/piece_board.hpp"
#include "media/decoder.hpp"
#include "media/frames/importer.hpp"

namespace zerohop {

/// One of a file's decoders, with a thread and a queue of its own. It does piece after piece.
class PieceDecoder final : private ReaderHost {
 public:
  PieceDecoder(const Demuxer& file, DecodeMode mode, PieceBoard& board, ReaderHost& host);
  PieceDecoder(const PieceDecoder&) = delete;
  PieceDecoder& operator=(const PieceDecoder&) = delete;

  /// The thread runs until the board stops, and the destructor waits for it.
  void start();

 private:
  /// How far the present piece has come.
  struct Progress {
    PieceBoard::Piece* piece = nullptr;
    std::int64_t position = 0;
    /// The decoder's count of flaws at the piece's first frame. Empty before that.
    std::optional<std::int64_t> flaws_before_piece;
    /// The latest cut among its packets, which may be its own, and that count there.
    std::int64_t cut = 0;
    std::int64_t flaws_before_cut = 0;
  };

  void work();
  PieceBoard::Outcome attempt(PieceBoard::Piece& piece);
  /// These two return true once the next piece's decoder has taken over.
  bool decode();
  bool take_frame();
  bool send_next();
  void forget_last_piece();
  void note_opened();

  Queue& queue() override { return *queue_; }
  Buffer acquire(std::size_t size) override;
  void chose_decoder(std::string decoder, std::string detail) override {
    host_.chose_decoder(std::move(decoder), std::move(detail));
  }
  void defer_error(const Error& error) override { host_.defer_error(error); }

  const Demuxer& file_;
  PieceBoard& board_;
  ReaderHost& host_;
  std::unique_ptr<Queue> queue_;
  Decoder decoder_;
  IdrTest is_idr_;
  FrameImporter importer_;
  av::Owned<AVPacket> packet_;
  av::Owned<AVFrame> frame_;
  Progress progress_;
  bool is_new_ = true;
  /// The decoder is as its last piece left it, which ended in a hand-over.
  bool is_in_mid_stream_ = false;
  std::size_t frame_bytes_ = 0;
  std::jthread thread_;
};

}  // namespace zerohop
