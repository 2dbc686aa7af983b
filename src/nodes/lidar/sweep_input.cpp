#include <algorithm>
#include <cstring>
#include <deque>

#include "core/files.hpp"
#include "core/lower_case.hpp"
#include "core/options.hpp"
#include "media/frame_reader.hpp"
#include "media/stills/image_files.hpp"
#include "nodes/lidar/grid.hpp"
#include "nodes/video_input.hpp"

namespace zerohop::nodes {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSweep = "sweep";

const Saveable<SweepInput> kSaveable([](Fields& fields, SweepInput& input) {
  fields.required("sources", input.sources);
  fields("features", input.features);
  fields("fps", input.fps);
});

std::vector<std::string> sweeps_in(const fs::path& source) {
  if (!is_folder(source)) {
    require_readable(source);
    return {source};
  }
  std::error_code failure;
  std::vector<std::string> files;
  for (const fs::path& file : fs::directory_iterator(source, failure)) {
    if (lower_case(file.extension().native()) == ".bin" &&
        !file.filename().native().starts_with('.')) {
      files.push_back(file);
    }
  }
  if (failure) {
    throw read_error(source, failure.value());
  }
  if (files.empty()) {
    throw Error("io.empty", fmt::format("the folder {} holds no sweep", quoted(source)),
                "name a folder of .bin files");
  }
  std::ranges::sort(files, naturally_before);
  return files;
}

class SweepInputNode final : public Node {
 public:
  explicit SweepInputNode(const SweepInput& options) : options_(options) {
    require_within<std::size_t>("the number of sources", options.sources.size(), 1, 1 << 16);
    require_within("a point's features", options.features, 3, kMostFeatures);
    require_within("the rate of sweeps", options.fps, 0.001, 100000.0);
  }

  Contract contract() const override {
    return {.name = "read sweeps",
            .role = Role::Source,
            .gives_tensors = {{kSweep, DataType::Float32, {kAny, options_.features}}},
            .reads = files_read_for(options_.sources)};
  }

  void open(NodeContext& context) override {
    std::vector<std::vector<std::string>> lists(options_.sources.size());
    const auto failures = open_sources(static_cast<int>(lists.size()), false, [&](int index) {
      lists[index] = sweeps_in(options_.sources[index]);
    });
    for (std::size_t index = 0; index < lists.size(); ++index) {
      if (const std::optional<Error>& failure = failures[index]) {
        context.defer_error(*failure);
      }
      auto stream = context.add_stream({.source = options_.sources[index],
                                        .fps = options_.fps,
                                        .expected_frames = std::ssize(lists[index])});
      turns_.push_back({std::move(stream), std::move(lists[index])});
    }
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    for (int count = 0; count < context.batch_size() && !turns_.empty(); ++count) {
      Reading reading = std::move(turns_.front());
      turns_.pop_front();
      if (reading.next == reading.files.size()) {
        context.end_stream(reading.stream->id);
        continue;
      }
      try {
        context.emit(read_next(reading, context));
      } catch (const Error& error) {
        if (!is_fault_of_input(error)) {
          throw;
        }
        context.defer_error(error);
      }
      turns_.push_back(std::move(reading));
    }
    if (turns_.empty()) {
      context.finish();
    }
  }

 private:
  struct Reading {
    std::shared_ptr<const Stream> stream;
    std::vector<std::string> files;
    std::size_t next = 0;
  };

  /// A bad file keeps its number, so that the others still pair with a camera's frames.
  Sample read_next(Reading& reading, NodeContext& context) {
    const auto frame = static_cast<std::int64_t>(reading.next++);
    const std::string& path = reading.files[frame];
    read_file(path.c_str(), contents_, kMostDataBytes);
    if (contents_.empty()) {
      throw empty_file(path);
    }
    const std::int64_t point_bytes = options_.features * std::int64_t{sizeof(float)};
    if (std::ssize(contents_) % point_bytes != 0) {
      throw Error("codec.damaged",
                  fmt::format("{} has {} bytes, which is no whole number of points of {} floats",
                              quoted(fs::path(path)), contents_.size(), options_.features),
                  "check that it is complete, and the number of features");
    }
    // Sweeps differ in size, and the pool grows to the largest in a few steps.
    const WarmUp warm_up;
    const Tensor sweep(context.acquire(contents_.size()), DataType::Float32,
                       {std::ssize(contents_) / point_bytes, options_.features});
    std::memcpy(sweep.data<float>(), contents_.data(), contents_.size());
    Sample sample(reading.stream, frame, static_cast<double>(frame) / options_.fps, {});
    sample.set_source(std::make_shared<const std::string>(path));
    sample.set_tensor(kSweep, sweep);
    return sample;
  }

  SweepInput options_;
  std::deque<Reading> turns_;
  std::string contents_;
};

}  // namespace

std::unique_ptr<Node> SweepInput::make() const {
  return std::make_unique<SweepInputNode>(*this);
}

}  // namespace zerohop::nodes
