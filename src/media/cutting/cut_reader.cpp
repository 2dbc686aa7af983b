#include "media/cutting/cut_reader.hpp"

#include <deque>
#include <utility>

#include <fmt/format.h>

#include "media/container/playback.hpp"
#include "media/cutting/cutter.hpp"
#include "media/cutting/piece_decoder.hpp"

namespace zerohop {
namespace {

/// One demuxer reads the file from start to end, so packets and their times are what they would be
/// for one decoder, whatever the container makes of seeking.
class CutReader final : public FrameReader {
 public:
  CutReader(Demuxer demuxer, ReaderHost& host, DecodeMode mode, const PieceBoard::Config& means)
      : means_(means),
        demuxer_(std::move(demuxer)),
        cutter_(demuxer_.parameters()),
        playback_(demuxer_, host),
        packet_(av::own(av_packet_alloc())),
        board_(means) {
    for (int count = 0; count < means.decoders; ++count) {
      decoders_.emplace_back(demuxer_, mode, board_, host);
    }
  }

  ~CutReader() override { board_.stop(); }
  CutReader(const CutReader&) = delete;
  CutReader& operator=(const CutReader&) = delete;

  Stream describe() const override { return demuxer_.describe(); }
  Holding holding() const override {
    return {.needed = means_.decoders + 1, .spare = means_.window};
  }

  std::optional<Frame> read() override {
    if (!std::exchange(has_started_, true)) {
      for (PieceDecoder& decoder : decoders_) {
        decoder.start();
      }
    }
    PieceBoard::Decoded decoded;
    while (true) {
      switch (board_.next(decoded)) {
        case PieceBoard::Next::AddPacket:
          add_packet();
          break;
        case PieceBoard::Next::Frame:
          return playback_.show(std::move(decoded.image), decoded.timestamps);
        case PieceBoard::Next::End:
          playback_.end(board_.totals().flaws);
          return std::nullopt;
      }
    }
  }

  std::optional<Choice> conclusion() const override {
    const PieceBoard::Totals totals = board_.totals();
    std::string detail = fmt::format("on {} of the decoders", totals.decoders_used);
    if (totals.pieces_dropped > 0) {
      detail += fmt::format("; cuts given up: {}", totals.pieces_dropped);
    }
    if (!cutter_.obstacle().empty()) {
      detail += fmt::format("; the rest is whole: {}", cutter_.obstacle());
    }
    return Choice{"pieces for " + demuxer_.source(), std::to_string(totals.pieces), detail};
  }

 private:
  void add_packet() {
    if (!demuxer_.read(*packet_)) {
      board_.end_packets();
    } else if (cutter_.cuts_before(*packet_)) {
      board_.add_packet(*packet_, cutter_.preamble());
    } else {
      board_.add_packet(*packet_, std::nullopt);
    }
  }

  PieceBoard::Config means_;
  Demuxer demuxer_;
  Cutter cutter_;
  Playback playback_;
  av::Owned<AVPacket> packet_;
  bool has_started_ = false;
  PieceBoard board_;
  std::deque<PieceDecoder> decoders_;
};

}  // namespace

std::unique_ptr<FrameReader> make_cut_reader(Demuxer demuxer, ReaderHost& host, DecodeMode mode,
                                             const PieceBoard::Config& means) {
  return std::make_unique<CutReader>(std::move(demuxer), host, mode, means);
}

}  // namespace zerohop
