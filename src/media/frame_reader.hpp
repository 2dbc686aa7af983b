#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "core/device_context.hpp"
#include "media/live/coded_frame.hpp"
#include "zerohop/decode_mode.hpp"
#include "zerohop/error.hpp"
#include "zerohop/sample.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

inline constexpr Size kLargestFrame{16384, 16384};
inline constexpr int kMostDecoders = 64;

struct Frame {
  /// Upright, on the device, and complete: no work on it is pending.
  Image image;
  double time = 0;
  /// Set for a frame that has a file of its own.
  std::shared_ptr<const std::string> source;
  /// Set for a frame whose source does not wait for it to be taken.
  std::optional<Arrival> arrival;
  /// What decoding it took, from a reader that spends most of its time waiting.
  double seconds = 0;
};

/// What a reader needs from the node that runs it. One that cuts a file calls from many threads.
class ReaderHost {
 public:
  /// The reader's own.
  virtual Queue& queue() = 0;
  /// Device memory for a frame. It may sleep, and throw Cancelled.
  virtual Buffer acquire(std::size_t size) = 0;
  /// How many of Holding::spare the reader gets, when frames are of this size.
  virtual int spare_buffers(std::size_t /*size*/) { return 0; }
  /// Ends a wait for a pipe.
  virtual std::stop_token stopping() const { return {}; }
  virtual void report(const Choice& /*choice*/) {}
  virtual void warn(const std::string& /*message*/) {}
  virtual void chose_decoder(std::string decoder, std::string detail) = 0;
  /// For input that was lost, while reading goes on.
  virtual void defer_error(const Error& error) = 0;

 protected:
  ~ReaderHost() = default;
};

bool is_fault_of_input(const Error& error);

/// Calls `work`. If that fails through a fault of the input, it defers the error and returns false.
template <class Work>
bool survives_bad_input(ReaderHost& host, const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (!is_fault_of_input(error)) {
      throw;
    }
    host.defer_error(error);
    return false;
  }
}

/// How a video file may be shared among decoders.
struct Cutting {
  /// The most. Empty takes a fair share of the idle ones.
  std::optional<int> decoders = 1;
  /// The videos that are read at once.
  int videos = 1;
  /// For frames that are decoded before they are due.
  std::size_t bytes = 0;
  /// No more than these will be read.
  std::int64_t max_frames = std::numeric_limits<std::int64_t>::max();
};

struct ReaderOptions {
  DecodeMode decode = DecodeMode::Auto;
  /// The folders that are read at once.
  int folders = 1;
  Cutting cutting;
  /// The nodes that will each take all of a video's sound.
  int sound_listeners = 0;
  /// When set, Stream::packets keeps so many seconds of a video.
  std::optional<double> replay_seconds;
};

/// Gives the frames of one video, image or folder of images, in order.
class FrameReader {
 public:
  /// The buffers that it holds beyond that of the frame in hand.
  struct Holding {
    int needed = 0;
    /// It is faster with these, and works without.
    int spare = 0;
  };

  virtual ~FrameReader() = default;

  virtual Stream describe() const = 0;
  /// Empty at the end.
  virtual std::optional<Frame> read() = 0;

  virtual Holding holding() const { return {}; }
  /// How many of its spare buffers may wait for the consumer, as frames, while it reads on.
  virtual int spares_to_queue() const { return 0; }
  /// For the report, after the last call of `read`.
  virtual std::optional<Choice> conclusion() const { return std::nullopt; }
};

bool is_folder(const std::filesystem::path& path);
/// False for a pipe, and for standard input, which can be read only once.
bool is_plain_file(const std::filesystem::path& path);
/// Whether `open_reader` would take it for a video. It opens nothing but a regular file.
bool is_video(const std::filesystem::path& path);

/// Finds out what `path` holds, and throws if that is nothing to read. It decodes nothing yet.
std::unique_ptr<FrameReader> open_reader(const std::filesystem::path& path, ReaderHost& host,
                                         const ReaderOptions& options);

/// Throws for DecodeMode::Hardware on the CPU.
void require_decoder(DecodeMode mode, const std::string& source, const Queue& queue);

/// Throws for a frame too large to take.
void require_sane_size(Size size, const std::string& source, Size max_size = kLargestFrame);

/// The error for DecodeMode::Hardware. `reason` says why the GPU cannot decode `source`.
Error no_hardware_decoder(const std::string& source, const std::string& reason);

}  // namespace zerohop
