#include "server/pictures.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "zerohop/codec_nodes.hpp"
#include "zerohop/image_nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::server {
namespace {

constexpr int kMostFps = 15;
/// Few enough that a slow encoder never holds the analysis up.
constexpr int kMostUnderWay = 6;
constexpr int kQuality = 80;

/// Of all streams together. On the CPU they take their time from the network.
int most_pictures_a_second(const Device& device) {
  constexpr int kOnGpu = 240;
  constexpr int kForEachCore = 12;
  constexpr int kMostCores = 4;
  static const int cores = static_cast<int>(std::thread::hardware_concurrency());
  return device.kind == DeviceKind::Cuda ? kOnGpu : kForEachCore * std::clamp(cores, 1, kMostCores);
}

}  // namespace

Graph Pictures::branch(std::optional<Size> largest, bool has_objects) {
  Graph graph({.name = "pick", .place = Place::Device},
              [this](const Sample& sample, const NodeContext& context) {
                return is_wanted(sample, most_pictures_a_second(context.device()));
              });
  if (largest) {
    graph.add(nodes::Resize{*largest, nodes::ResizeFit::Shrink});
  }
  if (has_objects) {
    graph.add(nodes::Draw());
  }
  graph.add(nodes::Encode{.codec = Codec::Mjpeg, .quality = kQuality});
  return graph.add({.name = "keep", .needs_packet = Need::Yes},
                   [this](const Sample& sample) { store(sample); });
}

bool Pictures::is_wanted(const Sample& sample, int most_a_second) {
  const std::scoped_lock lock(mutex_);
  const auto found = streams_.find(sample.stream());
  const Clock::time_point now = Clock::now();
  if (found == streams_.end() || now < found->second.due || under_way_ >= kMostUnderWay) {
    return false;
  }
  const Clock::duration second = std::chrono::seconds(1);
  const Clock::duration interval =
      std::max(second / kMostFps, second * std::ssize(streams_) / most_a_second);
  found->second.due = std::max(found->second.due + interval, now + interval / 2);
  ++under_way_;
  return true;
}

void Pictures::store(const Sample& sample) {
  const Buffer& data = sample.packet().data;
  auto jpeg = std::make_shared<const std::string>(data.as<char>(), data.size());
  const std::scoped_lock lock(mutex_);
  --under_way_;
  ++encoded_;
  if (const auto found = streams_.find(sample.stream()); found != streams_.end()) {
    found->second.jpeg = std::move(jpeg);
    found->second.number = encoded_;
    stored_.notify_all();
  }
}

std::uint64_t Pictures::encoded() const {
  const std::scoped_lock lock(mutex_);
  return encoded_;
}

Pictures::Watch::Watch(Pictures& pictures, std::vector<int> streams)
    : pictures_(pictures), streams_(std::move(streams)), seen_(pictures.encoded()) {
  const std::scoped_lock lock(pictures_.mutex_);
  for (const int stream : streams_) {
    ++pictures_.streams_[stream].watchers;
  }
}

Pictures::Watch::~Watch() {
  const std::scoped_lock lock(pictures_.mutex_);
  for (const int stream : streams_) {
    if (--pictures_.streams_[stream].watchers == 0) {
      pictures_.streams_.erase(stream);
    }
  }
}

std::vector<Pictures::Picture> Pictures::Watch::next(std::chrono::milliseconds timeout) {
  std::unique_lock lock(pictures_.mutex_);
  const auto is_new = [this](int stream) { return pictures_.streams_[stream].number > seen_; };
  pictures_.stored_.wait_for(lock, timeout, [&] { return std::ranges::any_of(streams_, is_new); });
  std::vector<Picture> found;
  for (const int stream : streams_) {
    if (is_new(stream)) {
      found.push_back({stream, pictures_.streams_[stream].jpeg});
    }
  }
  seen_ = pictures_.encoded_;
  return found;
}

}  // namespace zerohop::server
