#pragma once

#include <condition_variable>
#include <filesystem>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "media/live/packet_log.hpp"
#include "zerohop/live_nodes.hpp"

namespace zerohop::nodes {

/// Gathers the packets around events, and writes each clip on a thread of its own once it is whole.
class ClipRecorder {
 public:
  ClipRecorder(WriteClips options, NodeContext& context);

  /// Makes sure that a clip covers the sample's time, and returns its path. The sample's stream
  /// must have its packets.
  std::filesystem::path record(const Sample& sample);
  /// After each batch. It takes the packets that have come, before their logs let them go.
  void follow(std::span<const Sample> batch);
  void end_stream(int stream);
  /// Writes what is left.
  void finish();

 private:
  struct Clip {
    std::filesystem::path path;
    int stream = 0;
    std::shared_ptr<const PacketLog> log;
    PacketLog::Place place = 0;
    /// In the stream's time: its first and its last event.
    double first = 0;
    double last = 0;
    /// For a camera, which may go away: when to stop waiting for more.
    std::optional<std::chrono::steady_clock::time_point> deadline;
    std::vector<CodedFrame> frames;
    /// No later event can join it.
    bool is_settled = false;
    bool is_whole = false;
  };

  std::filesystem::path path_for(const Sample& sample) const;
  void gather(Clip& clip) const;
  void keep_writing(const std::stop_token& stop);
  void write(const Clip& clip);

  WriteClips options_;
  NodeContext& context_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Clip> clips_;
  std::string last_failure_;
  std::jthread thread_;
};

}  // namespace zerohop::nodes
