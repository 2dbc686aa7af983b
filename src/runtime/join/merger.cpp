#include "runtime/join/merger.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/object_list.hpp"

namespace zerohop {

Merger::Merger(const JoinSetting& setting, StageContext& stage)
    : takes_(setting.takes), max_objects_(setting.max_objects) {
  const auto objects = takes_.find({Item::Kind::Objects});
  if (objects != takes_.end() && objects->second.size() > 1) {
    const int batch = stage.batch_size();
    lists_ = &stage.add_pool(Purpose::Boundary, {.least = batch, .wanted = 4 * batch});
    lists_->reserve(ObjectList::bytes_for(max_objects_));
    details_ = std::make_unique<DetailMerger>(stage);
  }
}

void Merger::merge(Sample& first, std::span<const Sample* const> parts) {
  for (const auto& [item, ports] : takes_) {
    if (ports.size() > 1) {
      gather_objects(first, parts, ports);
    } else if (ports.front() != 0) {
      take(first, item, *parts[ports.front()]);
    }
  }
  for (const Sample* const part : parts.subspan(1)) {
    // Branches that part after a Count node both bring what it found.
    if (SampleInternals::counts(*part) != SampleInternals::counts(first)) {
      SampleInternals::add_counts(first, SampleInternals::counts(*part));
    }
    if (part->events().data() != first.events().data()) {
      first.add_events(part->events());
    }
    SampleInternals::adopt_descriptions(first, *part);
    for (const auto& [name, value] : part->attributes()) {
      if (!first.attributes().contains(name)) {
        first.set_attribute(name, value);
      }
    }
  }
}

void Merger::take(Sample& first, const Item& item, const Sample& part) {
  switch (item.kind) {
    case Item::Kind::Image:
      // A frame that began without an image has no size of its own to keep.
      if (first.size() == Size()) {
        SampleInternals::set_size(first, part.size());
      }
      part.size() == first.size() && part.image() ? first.set_image(part.image(), part.region())
                                                  : first.set_image(part.image());
      break;
    case Item::Kind::Objects:
      SampleInternals::objects(first) = SampleInternals::objects(part);
      SampleInternals::details(first) = SampleInternals::details(part);
      SampleInternals::class_names(first) = SampleInternals::class_names(part);
      first.set_labels(part.labels());
      break;
    case Item::Kind::Packet:
      first.set_packet(part.packet());
      break;
    case Item::Kind::Tensor:
      first.set_tensor(item.name, part.tensor(item.name));
      break;
  }
}

void Merger::gather_objects(Sample& first, std::span<const Sample* const> parts,
                            std::span<const int> ports) {
  unite_labels(parts, ports);
  const Buffer buffer = lists_->acquire(ObjectList::bytes_for(max_objects_));
  const ObjectList list = ObjectList::in(buffer);
  *list.header = {.is_skipped = true};
  details_->merge(first, parts, ports);
  for (std::size_t place = 0; place < ports.size(); ++place) {
    const Buffer& given = SampleInternals::objects(*parts[ports[place]]);
    list.header->is_skipped &= given && ObjectList::in(given).header->is_skipped;
    for (Object object : parts[ports[place]]->objects()) {
      if (list.header->count == max_objects_) {
        throw Error("misconfig.sample",
                    fmt::format("a frame has more than the {} objects that its nodes promised",
                                max_objects_),
                    "raise max_objects in their Contracts");
      }
      object.class_id += first_classes_[place];
      object.details = details_->moved(place, object.details);
      list.items[list.header->count++] = object;
    }
  }
  SampleInternals::objects(first) = buffer;
  first.set_labels(united_labels_);
}

// Detectors that know other classes each get a range of IDs, so that every object keeps its label.
void Merger::unite_labels(std::span<const Sample* const> parts, std::span<const int> ports) {
  const auto labels_of = [&](int port) -> const auto& { return parts[port]->labels(); };
  if (std::ranges::equal(labels_, ports, {}, {}, labels_of)) {
    return;
  }
  labels_.clear();
  first_classes_.clear();
  Labels united;
  for (const int port : ports) {
    const std::shared_ptr<const Labels>& labels = labels_of(port);
    const auto same = std::ranges::find_if(
        labels_, [&](const auto& other) { return labels && other && *other == *labels; });
    if (same != labels_.end()) {
      first_classes_.push_back(first_classes_[same - labels_.begin()]);
    } else if (labels) {
      first_classes_.push_back(static_cast<int>(united.size()));
      united.insert(united.end(), labels->begin(), labels->end());
    } else {
      first_classes_.push_back(-1);
    }
    labels_.push_back(labels);
  }
  // Classes without names come last, so that they take no other's.
  std::ranges::replace(first_classes_, -1, static_cast<int>(united.size()));
  united_labels_ = std::make_shared<Labels>(std::move(united));
}

}  // namespace zerohop
