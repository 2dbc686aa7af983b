#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <list>
#include <mutex>
#include <optional>

#include "media/cutting/bit_reader.hpp"
#include "media/cutting/packet_window.hpp"
#include "media/cutting/seam.hpp"
#include "zerohop/image.hpp"

namespace zerohop {

/// Where one reader and several decoders meet. The reader adds a file's packets and takes its
/// frames in order; each decoder claims a piece, and turns its packets into frames.
///
/// A piece after the first is a guess until the decoder of the piece before arrives at its first
/// frame. That decoder then hands over, or else drops the piece and decodes it too.
///
/// The first piece in line never waits for memory or packets that later ones hold.
class PieceBoard {
 public:
  struct Config {
    int decoders = 0;
    /// How far packets are read, and so frames decoded, ahead of the frame that is due.
    int window = 0;
  };

  struct Decoded {
    Image image;
    Timestamps timestamps;
    /// Its piece's position when it came out.
    std::int64_t position = 0;
  };

  struct Piece {
    /// The number of its first packet, and of the one that its decoder takes next.
    std::int64_t start = 0;
    std::int64_t position = 0;
    /// Its first packet, with the preamble.
    av::Owned<AVPacket> opening;
    std::optional<Seam> seam;
    std::list<Decoded> frames;
    std::int64_t flaws = 0;
    std::exception_ptr failure;
    enum class State { Unclaimed, Claimed, Finished, Dropped } state = State::Unclaimed;
  };

  /// Of the pieces whose frames were taken.
  struct Totals {
    int pieces = 1;
    std::int64_t flaws = 0;
    int decoders_used = 0;
    int pieces_dropped = 0;
  };

  /// Unwinds a decoder whose piece is no longer wanted.
  struct Unwanted : std::exception {};

  explicit PieceBoard(const Config& config);

  // The reader's side.

  enum class Next { Frame, AddPacket, End };
  /// Sleeps until there is something to do. Throws what a decoder did, after the frames before it.
  Next next(Decoded& frame);
  /// Empties `packet`. With a preamble, even an empty one, it starts a piece.
  void add_packet(AVPacket& packet, const std::optional<Bytes>& preamble);
  void end_packets();
  /// Sends the decoders home.
  void stop();
  Totals totals() const;

  // A decoder's side. Those that may sleep throw Unwanted, as does `add_frame`.

  /// Null after `stop`. Decoders are slow to open and do so one at a time, so a new one gets a
  /// piece only if no other is idle or opening. It then calls `has_opened`.
  Piece* claim(bool is_new);
  void has_opened();

  enum class Fetched { Packet, Cut, End };
  /// Cut is the first packet of the piece after.
  Fetched fetch(Piece& piece, AVPacket& packet);
  /// Says that the piece's first frame has come out.
  void offer(Piece& piece, const Seam& seam);
  /// Sleeps until the piece may hold another frame. `spare` is the buffers that all may hold.
  void await_room(Piece& piece, int spare);
  void add_frame(Piece& piece, Image image, const Timestamps& timestamps);
  /// At the frame of packet `cut`. False means that the caller must go on decoding.
  bool hand_over(Piece& piece, std::int64_t cut, const Seam& seam);

  struct Outcome {
    bool has_handed_over = false;
    std::int64_t flaws = 0;
    std::exception_ptr failure;
  };
  /// Ends every claim.
  void release(Piece& piece, const Outcome& outcome);

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Pieces = std::list<Piece>;

  template <class Condition>
  void await(Lock& lock, std::condition_variable& signal, const Piece& piece,
             const Condition& condition);
  bool wants_packet();
  void retire_first();
  void start_piece(const AVPacket& packet, Bytes preamble);
  bool is_first(const Piece& piece) const { return &piece == &line_.front(); }
  Piece* after(const Piece& piece);
  Piece* first_unclaimed();
  void drop(Piece& piece);
  void recycle(Piece& piece, Pieces& from);
  void wake_all();

  Config config_;
  mutable std::mutex mutex_;
  // One signal for all would wake each sleeper at each frame.
  std::condition_variable first_moved_;
  std::condition_variable packet_added_;
  std::condition_variable frame_taken_;
  std::condition_variable line_changed_;

  PacketWindow packets_;
  /// The position of the frame that is due.
  std::int64_t due_ = 0;
  /// The window, or less if memory allows less.
  int reach_;
  int packets_in_a_row_ = 0;
  bool has_all_packets_ = false;

  // Pieces and frames move between these lists, so that nothing is allocated.
  Pieces line_;
  /// Dropped, but not yet released.
  Pieces dropped_;
  Pieces unused_pieces_;
  std::list<Decoded> unused_frames_;
  int frames_held_ = 0;

  int idle_decoders_ = 0;
  bool is_opening_ = false;
  bool has_stopped_ = false;
  Totals totals_;
};

}  // namespace zerohop
