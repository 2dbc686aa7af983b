#include "media/cutting/piece_decoder.hpp"

#include <utility>

namespace zerohop {

PieceDecoder::PieceDecoder(const Demuxer& file, DecodeMode mode, PieceBoard& board,
                           ReaderHost& host)
    : file_(file),
      board_(board),
      host_(host),
      queue_(host.queue().device().make_queue(Priority::High)),
      decoder_(*this, file.decoder_config(mode)),
      is_idr_(file.parameters()),
      importer_(*this),
      packet_(av::own(av_packet_alloc())),
      frame_(av::own(av_frame_alloc())) {}

void PieceDecoder::start() {
  thread_ = std::jthread([this] { work(); });
}

void PieceDecoder::work() {
  while (PieceBoard::Piece* const piece = board_.claim(is_new_)) {
    const PieceBoard::Outcome outcome = attempt(*piece);
    note_opened();
    board_.release(*piece, outcome);
    av_frame_unref(frame_.get());
    is_in_mid_stream_ = outcome.has_handed_over;
    if (!is_in_mid_stream_) {
      decoder_.restart();
    }
  }
}

// Flushing makes FFmpeg 5.1 open a new NVDEC session for H.264, which takes as long as a piece
// does. An IDR picture needs no flush: the frames that are still held come out first, and are
// thrown away with all else that comes before a piece's own.
void PieceDecoder::forget_last_piece() {
  if (!is_idr_(*packet_)) {
    decoder_.restart();
    return;
  }
  while (decoder_.receive(*frame_)) {
    av_frame_unref(frame_.get());
  }
}

PieceBoard::Outcome PieceDecoder::attempt(PieceBoard::Piece& piece) {
  progress_ = {.piece = &piece,
               .position = piece.start,
               .cut = piece.start,
               .flaws_before_cut = decoder_.flaws()};
  if (piece.start == 0) {
    progress_.flaws_before_piece = 0;
  }
  try {
    if (is_new_) {
      queue_->device().bind_thread();
    }
    const bool has_handed_over = decode();
    return {has_handed_over, decoder_.flaws() - progress_.flaws_before_piece.value_or(0)};
  } catch (const PieceBoard::Unwanted&) {
    return {};
  } catch (...) {
    return {.failure = std::current_exception()};
  }
}

bool PieceDecoder::decode() {
  for (bool has_more = true; has_more;) {
    has_more = send_next();
    note_opened();
    while (decoder_.receive(*frame_)) {
      if (take_frame()) {
        return true;
      }
      av_frame_unref(frame_.get());
    }
  }
  return false;
}

bool PieceDecoder::send_next() {
  const PieceBoard::Fetched fetched = board_.fetch(*progress_.piece, *packet_);
  if (std::exchange(is_in_mid_stream_, false)) {
    forget_last_piece();
  }
  if (fetched == PieceBoard::Fetched::End) {
    decoder_.send_end();
    return false;
  }
  if (fetched == PieceBoard::Fetched::Cut) {
    progress_.cut = progress_.position;
    progress_.flaws_before_cut = decoder_.flaws();
  }
  decoder_.send(*packet_, progress_.position++);
  return true;
}

// A piece runs from its own cut's frame to the next one's, in the order of showing. So an open
// GOP's leading frames come from the decoder that has what they refer to.
bool PieceDecoder::take_frame() {
  PieceBoard::Piece& piece = *progress_.piece;
  if (Decoder::packet_number_of(*frame_) == progress_.cut) {
    const Seam seam{Seam::traits_of(*frame_, decoder_), progress_.position,
                    decoder_.flaws() != progress_.flaws_before_cut};
    if (!progress_.flaws_before_piece) {
      progress_.flaws_before_piece = decoder_.flaws();
      board_.offer(piece, seam);
    } else if (progress_.cut != piece.start && board_.hand_over(piece, progress_.cut, seam)) {
      return true;
    }
  }
  if (progress_.flaws_before_piece) {
    require_sane_size({frame_->width, frame_->height}, file_.source());
    board_.add_frame(piece, importer_.import(*frame_, file_.framing()), Timestamps::of(*frame_));
  }
  return false;
}

// FFmpeg opens NVDEC at the first picture.
void PieceDecoder::note_opened() {
  if (std::exchange(is_new_, false)) {
    board_.has_opened();
  }
}

Buffer PieceDecoder::acquire(std::size_t size) {
  std::optional<WarmUp> warm_up;
  if (std::exchange(frame_bytes_, size) != size) {
    warm_up.emplace();
  }
  board_.await_room(*progress_.piece, host_.spare_buffers(size));
  return host_.acquire(size);
}

}  // namespace zerohop
