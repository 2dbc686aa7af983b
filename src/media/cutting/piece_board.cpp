#include "media/cutting/piece_board.hpp"

#include <algorithm>
#include <utility>

#include "core/invariant.hpp"
#include "media/cutting/cutter.hpp"

namespace zerohop {
namespace {

using State = PieceBoard::Piece::State;

constexpr std::int64_t kMostPacketBytes = std::int64_t{256} << 20;
/// Whatever memory allows, both decoders of a cut can get to its frame.
constexpr int kLeastReach = kLongestOverlap + 1;
/// A frame that is ready does not wait until the window is full.
constexpr int kMostPacketsInARow = 32;

template <class List, class Item>
auto place_of(const Item& item, List& list) {
  return std::ranges::find_if(list, [&](const Item& other) { return &other == &item; });
}

}  // namespace

PieceBoard::PieceBoard(const Config& config)
    : config_(config),
      packets_(config.window + kLongestOverlap),
      reach_(config.window),
      line_(1),
      unused_pieces_((config.window + kLongestOverlap) / kShortestPiece + config.decoders + 2),
      unused_frames_(config.window + config.decoders + 1) {
  ensure(config.decoders > 1 && config.window >= kLeastReach, "a file is cut with too few means");
  for (Pieces* const pieces : {&line_, &unused_pieces_}) {
    for (Piece& piece : *pieces) {
      piece.opening = av::own(av_packet_alloc());
    }
  }
}

PieceBoard::Next PieceBoard::next(Decoded& frame) {
  Lock lock(mutex_);
  while (!line_.empty()) {
    Piece& first = line_.front();
    if (wants_packet() && (first.frames.empty() || packets_in_a_row_ < kMostPacketsInARow)) {
      ++packets_in_a_row_;
      return Next::AddPacket;
    }
    if (!first.frames.empty()) {
      frame = std::exchange(first.frames.front(), {});
      unused_frames_.splice(unused_frames_.end(), first.frames, first.frames.begin());
      --frames_held_;
      packets_in_a_row_ = 0;
      frame_taken_.notify_all();
      return Next::Frame;
    }
    if (first.state == State::Finished) {
      retire_first();
    } else {
      first_moved_.wait(lock);
    }
  }
  return Next::End;
}

bool PieceBoard::wants_packet() {
  const Piece& first = line_.front();
  due_ = std::max(due_, first.frames.empty() ? first.position : first.frames.front().position);
  // The piece after may not have begun yet.
  packets_.drop_before(due_ - kLongestOverlap);
  const std::int64_t ahead = packets_.end() - due_;
  return !has_all_packets_ &&
         (ahead < kLeastReach || (ahead < reach_ && packets_.bytes() < kMostPacketBytes));
}

void PieceBoard::retire_first() {
  Piece& first = line_.front();
  if (first.failure) {
    std::rethrow_exception(first.failure);
  }
  totals_.flaws += first.flaws;
  recycle(first, line_);
  totals_.pieces += line_.empty() ? 0 : 1;
  frame_taken_.notify_all();
}

void PieceBoard::add_packet(AVPacket& packet, const std::optional<Bytes>& preamble) {
  const Lock lock(mutex_);
  if (preamble) {
    start_piece(packet, *preamble);
  }
  packets_.add(packet);
  packet_added_.notify_all();
}

// In one packet, as a decoder takes a packet without a picture for a damaged one.
void PieceBoard::start_piece(const AVPacket& packet, Bytes preamble) {
  ensure(!unused_pieces_.empty(), "a file has more pieces than were foreseen");
  Piece& piece = unused_pieces_.front();
  av::require_memory(
      av_new_packet(piece.opening.get(), static_cast<int>(preamble.size()) + packet.size));
  av::require_memory(av_packet_copy_props(piece.opening.get(), &packet));
  std::copy_n(packet.data, packet.size, std::ranges::copy(preamble, piece.opening->data).out);
  piece.start = piece.position = packets_.end();
  line_.splice(line_.end(), unused_pieces_, unused_pieces_.begin());
  line_changed_.notify_all();
}

void PieceBoard::end_packets() {
  const Lock lock(mutex_);
  has_all_packets_ = true;
  packet_added_.notify_all();
}

void PieceBoard::stop() {
  const Lock lock(mutex_);
  has_stopped_ = true;
  wake_all();
}

PieceBoard::Totals PieceBoard::totals() const {
  const Lock lock(mutex_);
  return totals_;
}

PieceBoard::Piece* PieceBoard::claim(bool is_new) {
  Lock lock(mutex_);
  idle_decoders_ += is_new ? 0 : 1;
  line_changed_.wait(lock, [&] {
    const bool is_turn = !is_new || (idle_decoders_ == 0 && !is_opening_);
    return has_stopped_ || (is_turn && first_unclaimed() != nullptr);
  });
  if (has_stopped_) {
    return nullptr;
  }
  if (is_new) {
    is_opening_ = true;
    ++totals_.decoders_used;
  } else {
    --idle_decoders_;
    line_changed_.notify_all();
  }
  Piece* const piece = first_unclaimed();
  piece->state = State::Claimed;
  return piece;
}

void PieceBoard::has_opened() {
  const Lock lock(mutex_);
  is_opening_ = false;
  line_changed_.notify_all();
}

template <class Condition>
void PieceBoard::await(Lock& lock, std::condition_variable& signal, const Piece& piece,
                       const Condition& condition) {
  const auto is_unwanted = [&] { return has_stopped_ || piece.state == State::Dropped; };
  signal.wait(lock, [&] { return is_unwanted() || condition(); });
  if (is_unwanted()) {
    throw Unwanted();
  }
}

PieceBoard::Fetched PieceBoard::fetch(Piece& piece, AVPacket& packet) {
  Lock lock(mutex_);
  await(lock, packet_added_, piece,
        [&] { return piece.position < packets_.end() || has_all_packets_; });
  if (piece.position == packets_.end()) {
    return Fetched::End;
  }
  // A cut whose frame does not come out, of either decoder, is given up.
  if (piece.start > 0 && !piece.seam && piece.position == piece.start + kLongestOverlap) {
    throw Unwanted();
  }
  if (Piece* const next = after(piece); next && piece.position == next->start + kLongestOverlap) {
    drop(*next);
  }

  const std::int64_t number = piece.position++;
  if (piece.start > 0 && number == piece.start) {
    av_packet_move_ref(&packet, piece.opening.get());
  } else {
    av::require_memory(av_packet_ref(&packet, &packets_[number]));
  }
  if (is_first(piece) && piece.position == packets_.end()) {
    first_moved_.notify_one();
  }
  const Piece* const next = after(piece);
  return next != nullptr && next->start == number ? Fetched::Cut : Fetched::Packet;
}

void PieceBoard::offer(Piece& piece, const Seam& seam) {
  const Lock lock(mutex_);
  piece.seam = seam;
  line_changed_.notify_all();
}

void PieceBoard::await_room(Piece& piece, int spare) {
  Lock lock(mutex_);
  spare = std::min(spare, config_.window);
  reach_ = spare;
  await(lock, frame_taken_, piece,
        [&] { return frames_held_ < spare || (is_first(piece) && piece.frames.empty()); });
}

void PieceBoard::add_frame(Piece& piece, Image image, const Timestamps& timestamps) {
  const Lock lock(mutex_);
  if (piece.state == State::Dropped) {
    throw Unwanted();
  }
  ensure(!unused_frames_.empty(), "decoders hold more frames than were foreseen");
  unused_frames_.front() = {std::move(image), timestamps, piece.position};
  piece.frames.splice(piece.frames.end(), unused_frames_, unused_frames_.begin());
  ++frames_held_;
  if (is_first(piece)) {
    first_moved_.notify_one();
  }
}

bool PieceBoard::hand_over(Piece& piece, std::int64_t cut, const Seam& seam) {
  Lock lock(mutex_);
  // The other decoder may need packets that are read only once the reader sees how far this one is.
  first_moved_.notify_one();
  Piece* next = nullptr;
  await(lock, line_changed_, piece, [&] {
    next = after(piece);
    return next == nullptr || next->start != cut || next->seam.has_value();
  });
  if (next == nullptr || next->start != cut) {
    return false;
  }
  if (next->seam && can_take_over(*next->seam, seam)) {
    return true;
  }
  drop(*next);
  return false;
}

void PieceBoard::release(Piece& piece, const Outcome& outcome) {
  const Lock lock(mutex_);
  if (piece.state == State::Claimed && piece.start > 0 && !piece.seam && !has_stopped_) {
    drop(piece);
  }
  if (piece.state == State::Dropped) {
    recycle(piece, dropped_);
    return;
  }
  piece.state = State::Finished;
  piece.flaws = outcome.flaws;
  piece.failure = outcome.failure;
  // It has decoded the rest of the file itself.
  while (!outcome.has_handed_over && !outcome.failure && !has_stopped_ && after(piece) != nullptr) {
    drop(*after(piece));
  }
  first_moved_.notify_one();
}

PieceBoard::Piece* PieceBoard::after(const Piece& piece) {
  const auto next = std::next(place_of(piece, line_));
  return next == line_.end() ? nullptr : &*next;
}

PieceBoard::Piece* PieceBoard::first_unclaimed() {
  const auto found = std::ranges::find(line_, State::Unclaimed, &Piece::state);
  return found == line_.end() ? nullptr : &*found;
}

void PieceBoard::drop(Piece& piece) {
  ++totals_.pieces_dropped;
  frames_held_ -= static_cast<int>(piece.frames.size());
  std::ranges::fill(piece.frames, Decoded());
  unused_frames_.splice(unused_frames_.end(), piece.frames);
  if (std::exchange(piece.state, State::Dropped) == State::Claimed) {
    dropped_.splice(dropped_.end(), line_, place_of(piece, line_));
  } else {
    recycle(piece, line_);
  }
  wake_all();
}

void PieceBoard::recycle(Piece& piece, Pieces& from) {
  av_packet_unref(piece.opening.get());
  piece = {.opening = std::move(piece.opening)};
  unused_pieces_.splice(unused_pieces_.end(), from, place_of(piece, from));
}

void PieceBoard::wake_all() {
  for (auto* const signal : {&first_moved_, &packet_added_, &frame_taken_, &line_changed_}) {
    signal->notify_all();
  }
}

}  // namespace zerohop
