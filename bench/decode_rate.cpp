// The ceiling for a job that decodes: several threads decode a file through FFmpeg's NVDEC hwaccel,
// and do nothing with the frames. It shares no code with zerohop.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <future>
#include <iostream>
#include <latch>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/hwcontext.h>
}

namespace {

struct Options {
  std::string video;
  int threads = 1;
  double seconds = 3;
  int gpu = 0;
  bool software = false;
};

struct Free {
  void operator()(AVBufferRef* buffer) const { av_buffer_unref(&buffer); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFormatContext* file) const { avformat_close_input(&file); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

int check(int status, const char* action) {
  if (status < 0) {
    std::string reason(AV_ERROR_MAX_STRING_SIZE, '\0');
    av_strerror(status, reason.data(), reason.size());
    throw std::runtime_error(fmt::format("cannot {}: {}", action, reason.c_str()));
  }
  return status;
}

/// FFmpeg sets the primary context to blocking sync, so that a thread that waits sleeps.
Owned<AVBufferRef> open_gpu(int index) {
  AVDictionary* options = nullptr;
  av_dict_set(&options, "primary_ctx", "1", 0);
  AVBufferRef* gpu = nullptr;
  const int status = av_hwdevice_ctx_create(&gpu, AV_HWDEVICE_TYPE_CUDA,
                                            std::to_string(index).c_str(), options, 0);
  av_dict_free(&options);
  check(status, "open the GPU");
  return Owned<AVBufferRef>(gpu);
}

/// Decodes a file over and over. The file must start with a closed GOP.
class Player {
 public:
  Player(const std::string& video, AVBufferRef* gpu) : on_gpu_(gpu != nullptr) {
    AVFormatContext* file = nullptr;
    check(avformat_open_input(&file, video.c_str(), nullptr, nullptr), "open the video");
    file_.reset(file);
    check(avformat_find_stream_info(file, nullptr), "read the video");
    const AVCodec* codec = nullptr;
    track_ = check(av_find_best_stream(file, AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0),
                   "find a video track");

    codec_.reset(avcodec_alloc_context3(codec));
    check(avcodec_parameters_to_context(codec_.get(), file->streams[track_]->codecpar),
          "set the decoder up");
    codec_->thread_count = 1;
    if (on_gpu_) {
      codec_->hw_device_ctx = av_buffer_ref(gpu);
#ifdef AV_HWACCEL_FLAG_UNSAFE_OUTPUT
      // Or FFmpeg 6 and later copy each surface.
      codec_->hwaccel_flags |= AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#endif
    }
    check(avcodec_open2(codec_.get(), codec, nullptr), "open the decoder");
  }

  void decode_frame() {
    int status = 0;
    while ((status = avcodec_receive_frame(codec_.get(), frame_.get())) == AVERROR(EAGAIN)) {
      send_packet();
    }
    check(status, "decode a frame");
    if (on_gpu_ && frame_->format != AV_PIX_FMT_CUDA) {
      throw std::runtime_error("NVDEC does not take this video");
    }
    av_frame_unref(frame_.get());
  }

 private:
  void send_packet() {
    int status = av_read_frame(file_.get(), packet_.get());
    if (status == AVERROR_EOF) {
      check(avformat_seek_file(file_.get(), track_, INT64_MIN, 0, INT64_MAX, 0), "rewind");
      status = av_read_frame(file_.get(), packet_.get());
    }
    check(status, "read a packet");
    if (packet_->stream_index == track_) {
      check(avcodec_send_packet(codec_.get(), packet_.get()), "decode a packet");
    }
    av_packet_unref(packet_.get());
  }

  bool on_gpu_;
  int track_ = 0;
  Owned<AVFormatContext> file_;
  Owned<AVCodecContext> codec_;
  Owned<AVPacket> packet_{av_packet_alloc()};
  Owned<AVFrame> frame_{av_frame_alloc()};
};

/// The threads of one measurement.
class Race {
 public:
  explicit Race(int threads) : opened_(threads) {}

  void run(const std::string& video, AVBufferRef* gpu) {
    std::unique_ptr<Player> player;
    try {
      player = std::make_unique<Player>(video, gpu);
      player->decode_frame();
    } catch (...) {
      opened_.count_down();
      throw;
    }
    opened_.arrive_and_wait();
    while (!has_ended_) {
      player->decode_frame();
      ++frames_;
    }
  }

  void await_first_frames() const { opened_.wait(); }
  std::int64_t frames() const { return frames_; }
  void end() { has_ended_ = true; }

 private:
  std::latch opened_;
  std::atomic<std::int64_t> frames_ = 0;
  std::atomic<bool> has_ended_ = false;
};

struct Moment {
  std::int64_t frames = 0;
  double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  double cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
};

void measure(const Options& options) {
  const Moment launch;
  const Owned<AVBufferRef> gpu = options.software ? nullptr : open_gpu(options.gpu);
  Race race(options.threads);
  std::vector<std::future<void>> threads(options.threads);
  std::ranges::generate(threads, [&] {
    return std::async(std::launch::async, [&] { race.run(options.video, gpu.get()); });
  });

  race.await_first_frames();
  const Moment start{race.frames()};
  std::this_thread::sleep_for(std::chrono::duration<double>(options.seconds));
  const Moment end{race.frames()};
  race.end();
  for (std::future<void>& thread : threads) {
    thread.get();
  }

  const double seconds = end.seconds - start.seconds;
  fmt::print(
      R"({{"decoder": "{}", "threads": {}, "fps": {:.1f}, "host_cores": {:.2f}, "open_seconds": {:.2f}}})"
      "\n",
      options.software ? "software" : "nvdec", options.threads,
      static_cast<double>(end.frames - start.frames) / seconds,
      (end.cpu_seconds - start.cpu_seconds) / seconds, start.seconds - launch.seconds);
}

}  // namespace

int main(int count, char** words) try {
  Options options;
  CLI::App command("Measures bare decoding, once every decoder has given a frame");
  command.add_option("video", options.video)->required();
  command.add_option("--threads", options.threads, "Each has a decoder")
      ->check(CLI::Range(1, 1024));
  command.add_option("--seconds", options.seconds)->check(CLI::PositiveNumber);
  command.add_option("--gpu", options.gpu);
  command.add_flag("--software", options.software,
                   "Decode on the CPU, with a core for each thread");
  CLI11_PARSE(command, count, words);
  av_log_set_level(AV_LOG_ERROR);
  measure(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
