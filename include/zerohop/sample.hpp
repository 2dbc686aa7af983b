#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "zerohop/description.hpp"
#include "zerohop/details.hpp"
#include "zerohop/image.hpp"
#include "zerohop/object.hpp"
#include "zerohop/packet.hpp"
#include "zerohop/regions.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

class PacketLog;
class SoundTrack;

/// One camera, video, image or folder of images within a run.
struct Stream {
  /// The path or the address that it is read from, without its password.
  std::string source;
  /// What regions, events and outputs know it by. When empty, its source stands in.
  std::string name;
  /// The nominal rate. Each sample carries its true time.
  double fps = 25;
  /// Every time in the stream is a whole number of these ticks.
  std::int64_t ticks_per_second = 90000;
  /// 0 when unknown.
  std::int64_t expected_frames = 0;
  /// Each frame comes from an image file of its own.
  bool is_stills = false;
  /// How much wider than high a player shows each pixel. Boxes count pixels, whatever their shape.
  double pixel_aspect = 1;
  /// Carries a video's sound to the WriteVideo nodes. Null when there is none of either.
  std::shared_ptr<SoundTrack> sound;
  /// Carries what was read, still encoded, to the nodes that pass it on. Null when there are none.
  std::shared_ptr<PacketLog> packets;

  // The run assigns the rest.

  /// Counted from 0, across all the run's sources.
  int id = 0;
  /// The source node that added it, and its place among that node's streams.
  std::string node;
  int index = 0;
  /// The device that it stays on, and that one's place among the run's.
  Device device;
  int lane = 0;
};

/// What you attach to a frame, such as a sensor's reading. It stays with the frame at every node.
using Attribute = std::variant<bool, std::int64_t, double, std::string>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// A frame's objects where they lie. It can be passed to a CUDA kernel.
struct ObjectsView {
  /// Null before a detector.
  const int* count = nullptr;
  const Object* items = nullptr;
};

/// One frame, and what the nodes so far have added to it. Copying it copies none of its data.
class Sample {
 public:
  Sample() = default;
  /// `stream` comes from NodeContext::add_stream.
  Sample(std::shared_ptr<const Stream> stream, std::int64_t frame, double time, Size size);

  int stream() const { return stream_info().id; }
  const Stream& stream_info() const;
  /// Counted from 0 within the stream.
  std::int64_t frame() const { return frame_; }
  /// Seconds from the stream's first frame.
  double time() const { return time_; }
  /// For a frame from a camera, or from a file that stands in for one: when it was taken, if the
  /// camera tells and its clock is right, and else when its packet came.
  std::optional<std::chrono::system_clock::time_point> capture_time() const {
    return capture_time_;
  }
  /// The seconds since it entered the run. A camera's frame does so when its packet comes.
  double age() const;
  /// Of the upright source image. It stays when the image is resized, cropped or released.
  Size size() const { return size_; }

  /// The file that this frame came from: the stream's source, unless it was set.
  const std::string& source() const { return source_ ? *source_ : stream_info().source; }
  void set_source(std::shared_ptr<const std::string> source);

  /// Empty once the last node that needs it is done. Its pixels may be shared: only read them.
  const Image& image() const { return image_; }
  /// The rectangle of the source image that `image` shows: at first all of it. It reaches beyond
  /// the source where the image has bars. Objects stay in the source's pixels, whatever the region.
  Box region() const { return region_; }
  /// The first keeps the region.
  void set_image(Image image);
  void set_image(Image image, Box region);
  /// Narrows the image to the pixels that cover `region` of the source, and copies none. The edges
  /// move outwards to where the image can be cut; `region()` says where.
  void crop(Box region);

  /// Empty before a detector. A node that reads them says so in its Contract.
  std::span<const Object> objects() const;
  /// The same, for a node with Place::Device.
  ObjectsView objects_view() const;
  /// Stores a copy. Those that came from this sample keep their details.
  void set_objects(std::span<const Object> objects);

  /// What models found of the whole frame, and of one of its objects. They come with the objects.
  Details details() const;
  Details details(const Object& object) const;

  /// Empty when the object's class has no name.
  std::string_view label(const Object& object) const;
  const std::shared_ptr<const Labels>& labels() const { return labels_; }
  void set_labels(std::shared_ptr<const Labels> labels);

  /// Empty when it has none of that name. Its elements may be shared: only read them.
  const Tensor& tensor(std::string_view name) const;
  Tensors tensors() const;
  /// An empty tensor removes the name.
  void set_tensor(std::string_view name, Tensor tensor);

  /// What happened at this frame at a Count node's regions, and their totals after it.
  std::span<const Event> events() const;
  void add_events(std::span<const Event> events);
  std::span<const RegionCount> counts() const;

  /// The answers that have come from a language model since the stream's frame before. Those for a
  /// stream that has ended come with another's frame.
  std::span<const Description> descriptions() const;
  /// What it has said of the object's track. Empty until then.
  std::string_view description(const Object& object) const;

  const Packet& packet() const { return packet_; }
  void set_packet(Packet packet);

  const Attributes& attributes() const;
  void set_attribute(const std::string& name, Attribute value);

 private:
  friend struct SampleInternals;
  struct TensorList;

  std::shared_ptr<const Stream> stream_;
  std::shared_ptr<const std::string> source_;
  std::int64_t frame_ = 0;
  double time_ = 0;
  Size size_;
  Image image_;
  Box region_;
  Buffer objects_;
  Buffer details_;
  std::shared_ptr<const Labels> labels_;
  std::shared_ptr<const std::vector<Labels>> class_names_;
  std::shared_ptr<const TensorList> tensors_;
  Packet packet_;
  std::shared_ptr<const Attributes> attributes_;
  std::shared_ptr<const std::vector<Event>> events_;
  std::shared_ptr<const std::vector<RegionCount>> counts_;
  std::shared_ptr<const std::vector<Description>> descriptions_;
  std::shared_ptr<const std::map<int, std::string>> track_texts_;
  std::optional<std::chrono::system_clock::time_point> capture_time_;
  std::chrono::steady_clock::time_point entered_at_;
};

}  // namespace zerohop
