// Measures the tracker alone, with its detections already on the device, and prints one JSON
// object.

#include <cmath>
#include <iostream>
#include <random>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "core/arithmetic.hpp"
#include "core/implementations.hpp"
#include "core/open_device.hpp"
#include "core/stopwatch.hpp"
#include "kernels/track/tracker.hpp"

namespace {

using namespace zerohop;

constexpr Size kFrameSize{1920, 1080};
constexpr double kFrameSeconds = 1.0 / 30;

struct Options {
  std::string device = "auto";
  int streams = 32;
  int objects = 100;
  int frames = 600;
  unsigned seed = 1;
};

/// People who walk in ellipses and cross each other. Now and then one scores too little to start a
/// track, as a half-hidden one does.
class Crowd {
 public:
  Crowd(int count, unsigned seed) : random_(seed) {
    for (int index = 0; index < count; ++index) {
      walkers_.push_back({{between(400, 1450), between(250, 700)},
                          {between(50, 350), between(50, 200)},
                          between(0, 6.3F),
                          between(-0.6F, 0.6F)});
    }
  }

  void detect(double time, const ObjectList& list) {
    *list.header = {static_cast<int>(walkers_.size()), 0.25F};
    Object* object = list.items;
    for (const Walker& walker : walkers_) {
      const float angle = walker.phase + walker.pace * static_cast<float>(time);
      const float x = walker.centre.x + walker.reach.x * std::cos(angle) + between(-2, 2);
      const float y = walker.centre.y + walker.reach.y * std::sin(angle) + between(-2, 2);
      const float score = between(0, 1) < 0.1F ? 0.2F : between(0.5F, 0.95F);
      *object++ = {{x, y, x + 50, y + 120}, score, 0};
    }
  }

 private:
  struct Walker {
    Point centre;
    Point reach;
    float phase;
    float pace;
  };

  float between(float least, float most) {
    return std::uniform_real_distribution<float>(least, most)(random_);
  }

  std::mt19937 random_;
  std::vector<Walker> walkers_;
};

/// `count` object lists in one buffer.
struct Lists {
  Buffer memory;
  std::size_t count = 0;

  ObjectList operator[](std::size_t index) const {
    const std::size_t bytes = memory.size() / count;
    return ObjectList::in(memory.slice(index * bytes, bytes));
  }
};

std::size_t bytes_for_lists(std::size_t count, int capacity) {
  return count * round_up(ObjectList::bytes_for(capacity), alignof(ObjectListHeader));
}

/// In order of time, and then of stream.
Lists detections_on(Queue& queue, const Options& options) {
  const std::size_t count = static_cast<std::size_t>(options.frames) * options.streams;
  const Lists host{Buffer::allocate(bytes_for_lists(count, options.objects)), count};
  for (int stream = 0; stream < options.streams; ++stream) {
    Crowd crowd(options.objects, options.seed + stream);
    for (int frame = 0; frame < options.frames; ++frame) {
      crowd.detect(frame * kFrameSeconds, host[frame * options.streams + stream]);
    }
  }
  const Buffer memory = queue.device().allocate(host.memory.size(), Purpose::Device);
  queue.copy(host.memory, memory);
  queue.synchronize();
  return {memory, count};
}

double mean_objects(Queue& queue, const Lists& lists) {
  const Lists host{Buffer::allocate(lists.memory.size()), lists.count};
  queue.copy(lists.memory, host.memory);
  queue.synchronize();
  double objects = 0;
  for (std::size_t index = 0; index < host.count; ++index) {
    objects += host[index].header->count;
  }
  return objects / static_cast<double>(host.count);
}

nlohmann::ordered_json measure(const Options& options) {
  const auto device = open_device(Device::parse(options.device), MemoryMode::Auto).context;
  const auto queue = device->make_queue(Priority::Normal);
  const Lists detections = detections_on(*queue, options);
  const Tracker::Config config{.max_detections = detections[0].capacity};
  const auto streams = static_cast<std::size_t>(options.streams);
  const Lists tracked{
      device->allocate(bytes_for_lists(streams, config.options.max_tracks), Purpose::Device),
      streams};

  const auto tracker = make_on<Tracker>(*queue, config);
  for (int stream = 0; stream < options.streams; ++stream) {
    tracker->start_stream(stream);
  }
  std::vector<TrackJob> jobs(streams);
  const auto track = [&](int first, int end) {
    for (int frame = first; frame < end; ++frame) {
      for (int stream = 0; stream < options.streams; ++stream) {
        jobs[stream] = {stream, frame * kFrameSeconds, kFrameSize,
                        detections[frame * streams + stream], tracked[stream]};
      }
      tracker->enqueue(jobs);
    }
    queue->synchronize();
  };
  // By then the kernel has loaded, and lost tracks have piled up.
  const int warm = options.frames / 3;
  track(0, warm);
  const Stopwatch clock;
  track(warm, options.frames);
  const double microseconds = clock.seconds() * 1e6 / (options.frames - warm);

  return {{"microseconds_per_frame", microseconds / options.streams},
          {"microseconds_per_batch", microseconds},
          {"tracked_per_frame", mean_objects(*queue, tracked)},
          {"device", device->name()}};
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Measures the time that the tracker alone takes for a frame");
  Options options;
  app.add_option("--device", options.device, "auto, cpu or cuda[:N]");
  app.add_option("--streams", options.streams)->check(CLI::Range(1, 1024));
  app.add_option("--objects", options.objects, "In each frame")->check(CLI::Range(1, 1000));
  app.add_option("--frames", options.frames, "In each stream")->check(CLI::Range(1, 2000));
  app.add_option("--seed", options.seed);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  std::cout << measure(options).dump(2) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
