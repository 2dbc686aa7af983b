#include "zerohop/sample.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "core/detail_list.hpp"
#include "core/image_layout.hpp"
#include "core/object_list.hpp"
#include "core/recycled_memory.hpp"
#include "core/sample_internals.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

/// Where a range of the source falls among `pixels` that show `shown`, as whole pixels.
struct Cut {
  int first = 0;
  int end = 0;
};

Cut cut(double from, double to, double shown_from, double shown_to, int pixels) {
  const auto pixel = [&](double at) {
    return std::clamp((at - shown_from) * pixels / (shown_to - shown_from), 0.0, 1.0 * pixels);
  };
  if (!(pixel(from) < pixel(to))) {
    return {};
  }
  return {static_cast<int>(std::floor(pixel(from))), static_cast<int>(std::ceil(pixel(to)))};
}

void require_on_host(const Buffer& results) {
  if (!results.host_readable()) {
    throw Error("misconfig.sample", "the host read objects that are on the GPU",
                "give the node's Contract Place::Host and needs_objects");
  }
}

template <class T>
std::shared_ptr<const std::vector<T>> joined(std::span<const T> first, std::span<const T> second) {
  const auto both = std::make_shared<std::vector<T>>(first.begin(), first.end());
  both->insert(both->end(), second.begin(), second.end());
  return both;
}

}  // namespace

// Never changed once it is shared, so that copies of a sample need not copy it.
struct Sample::TensorList {
  std::pmr::vector<NamedTensor> items{&recycled_memory()};
};

std::span<const NamedTensor> SampleInternals::tensors(const Sample& sample) {
  return sample.tensors_ ? std::span(sample.tensors_->items) : std::span<const NamedTensor>();
}

Sample::Sample(std::shared_ptr<const Stream> stream, std::int64_t frame, double time, Size size)
    : stream_(std::move(stream)),
      frame_(frame),
      time_(time),
      size_(size),
      region_{0, 0, static_cast<float>(size.width), static_cast<float>(size.height)} {}

const Stream& Sample::stream_info() const {
  if (!stream_) {
    throw Error("misconfig.sample", "a sample belongs to no stream",
                "make it with a stream from NodeContext::add_stream");
  }
  return *stream_;
}

void Sample::set_source(std::shared_ptr<const std::string> source) {
  source_ = std::move(source);
}

void Sample::set_image(Image image) {
  image_ = std::move(image);
}

void Sample::set_image(Image image, Box region) {
  const auto is_length = [](float length) { return std::isfinite(length) && length > 0; };
  if (!is_length(region.width()) || !is_length(region.height())) {
    throw Error("misconfig.bounds", fmt::format("the region {} is empty", to_string(region)),
                "put x2 beyond x1, and y2 beyond y1");
  }
  image_ = std::move(image);
  region_ = region;
}

void Sample::crop(Box region) {
  const Size size = image_.size();
  Cut across = cut(region.x1, region.x2, region_.x1, region_.x2, size.width);
  Cut down = cut(region.y1, region.y2, region_.y1, region_.y2, size.height);
  if (across.end == 0 || down.end == 0) {
    throw Error("misconfig.bounds",
                fmt::format("the region {} covers no pixel of the image", to_string(region)),
                "give a region within the frame, to a sample that has its image")
        .with_values(to_string(region), "part of " + to_string(region_));
  }
  const Size grain = grain_of(image_.view());
  across.first -= across.first % grain.width;
  down.first -= down.first % grain.height;

  const auto x = [&](int at) { return region_.x1 + 1.0 * at * region_.width() / size.width; };
  const auto y = [&](int at) { return region_.y1 + 1.0 * at * region_.height() / size.height; };
  region_ = {static_cast<float>(x(across.first)), static_cast<float>(y(down.first)),
             static_cast<float>(x(across.end)), static_cast<float>(y(down.end))};
  image_ =
      cropped(image_, across.first, down.first, {across.end - across.first, down.end - down.first});
}

ObjectsView Sample::objects_view() const {
  if (!objects_) {
    return {};
  }
  const ObjectList list = ObjectList::in(objects_);
  return {&list.header->count, list.items};
}

std::span<const Object> Sample::objects() const {
  if (!objects_) {
    return {};
  }
  require_on_host(objects_);
  return ObjectList::in(objects_).objects();
}

void Sample::set_objects(std::span<const Object> objects) {
  const int count = static_cast<int>(objects.size());
  // Filled before it is stored, because `objects` may be this sample's own.
  Buffer copy = Buffer::allocate(ObjectList::bytes_for(count));
  const ObjectList list = ObjectList::in(copy);
  const bool has_header = objects_ && objects_.host_readable();
  *list.header = has_header ? *ObjectList::in(objects_).header : ObjectListHeader();
  list.header->count = count;
  std::uninitialized_copy(objects.begin(), objects.end(), list.items);

  if (!details_.host_readable()) {
    details_ = {};
  }
  for (Object& object : list.objects()) {
    object.details = DetailList::in(details_).has(object.details) ? object.details : 0;
  }
  objects_ = std::move(copy);
}

Details Sample::details() const {
  require_on_host(details_);
  return {DetailList::in(details_).of_frame(), class_names_.get(), size_};
}

Details Sample::details(const Object& object) const {
  require_on_host(details_);
  const DetailList list = DetailList::in(details_);
  return {list.has(object.details) ? list.at(object.details) : nullptr, class_names_.get(), size_};
}

std::string_view Sample::label(const Object& object) const {
  if (!labels_ || object.class_id < 0 || object.class_id >= std::ssize(*labels_)) {
    return {};
  }
  return (*labels_)[object.class_id];
}

void Sample::set_labels(std::shared_ptr<const Labels> labels) {
  labels_ = std::move(labels);
}

const Tensor& Sample::tensor(std::string_view name) const {
  static const Tensor none;
  for (const NamedTensor& item : SampleInternals::tensors(*this)) {
    if (item.name == name) {
      return item.tensor;
    }
  }
  return none;
}

Tensors Sample::tensors() const {
  Tensors tensors;
  for (const NamedTensor& item : SampleInternals::tensors(*this)) {
    tensors.emplace(item.name, item.tensor);
  }
  return tensors;
}

void Sample::set_tensor(std::string_view name, Tensor tensor) {
  const std::pmr::polymorphic_allocator<> memory(&recycled_memory());
  const std::span<const NamedTensor> old = SampleInternals::tensors(*this);
  const auto list = std::allocate_shared<TensorList>(memory);
  list->items.reserve(old.size() + 1);
  for (const NamedTensor& item : old) {
    if (item.name != name) {
      list->items.push_back({std::pmr::string(item.name, memory), item.tensor});
    }
  }
  if (tensor) {
    list->items.push_back({std::pmr::string(name, memory), std::move(tensor)});
  }
  tensors_ = list->items.empty() ? nullptr : list;
}

void Sample::set_packet(Packet packet) {
  packet_ = std::move(packet);
}

double Sample::age() const {
  const bool has_entered = entered_at_.time_since_epoch().count() != 0;
  const std::chrono::duration<double> age = std::chrono::steady_clock::now() - entered_at_;
  return has_entered ? age.count() : 0;
}

std::span<const Event> Sample::events() const {
  return events_ ? *events_ : std::span<const Event>();
}

void Sample::add_events(std::span<const Event> events) {
  if (!events.empty()) {
    events_ = joined(this->events(), events);
  }
}

std::span<const RegionCount> Sample::counts() const {
  return counts_ ? *counts_ : std::span<const RegionCount>();
}

void SampleInternals::add_counts(Sample& sample,
                                 const std::shared_ptr<const std::vector<RegionCount>>& counts) {
  if (counts) {
    sample.counts_ = sample.counts_ ? joined<RegionCount>(*sample.counts_, *counts) : counts;
  }
}

std::span<const Description> Sample::descriptions() const {
  return descriptions_ ? *descriptions_ : std::span<const Description>();
}

std::string_view Sample::description(const Object& object) const {
  if (!track_texts_) {
    return {};
  }
  const auto found = track_texts_->find(object.track);
  return found == track_texts_->end() ? std::string_view() : found->second;
}

const Attributes& Sample::attributes() const {
  static const Attributes none;
  return attributes_ ? *attributes_ : none;
}

void Sample::set_attribute(const std::string& name, Attribute value) {
  const auto changed = std::make_shared<Attributes>(attributes());
  changed->insert_or_assign(name, std::move(value));
  attributes_ = changed;
}

}  // namespace zerohop
