#include "zerohop/sample.hpp"

#include <memory>
#include <utility>

#include "core/object_list.hpp"
#include "zerohop/error.hpp"

namespace zerohop {

Sample::Sample(std::shared_ptr<const Stream> stream, std::int64_t frame, double time, Size size)
    : stream_(std::move(stream)), frame_(frame), time_(time), size_(size) {}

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

std::span<const Object> Sample::objects() const {
  if (!objects_) {
    return {};
  }
  if (!objects_.host_readable()) {
    throw Error("misconfig.sample", "the host read objects that are on the GPU",
                "give the node's Contract Place::Host and needs_objects");
  }
  return ObjectList::in(objects_).objects();
}

void Sample::set_objects(std::span<const Object> objects) {
  const int count = static_cast<int>(objects.size());
  // Filled before it is stored, because `objects` may be this sample's own.
  Buffer copy = Buffer::allocate(ObjectList::bytes_for(count));
  const ObjectList list = ObjectList::in(copy);
  const bool knows_confidence = objects_ && objects_.host_readable();
  *list.header = {count, knows_confidence ? ObjectList::in(objects_).header->confidence : 0};
  std::uninitialized_copy(objects.begin(), objects.end(), list.items);
  objects_ = std::move(copy);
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

}  // namespace zerohop
