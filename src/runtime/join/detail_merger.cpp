#include "runtime/join/detail_merger.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/detail_list.hpp"
#include "core/sample_internals.hpp"

namespace zerohop {
namespace {

void renumber_classifiers(const DetailList& list, int from, int earlier) {
  for (int place = from; place < list.header().bytes; place += list.at(place)->bytes) {
    if (Detail& detail = *list.at(place); detail.kind == Detail::Kind::Classes) {
      for (StoredClass& one : std::span(detail.values<StoredClass>(), detail.count)) {
        one.classifier += earlier;
      }
    }
  }
}

/// The frame's details from `place` on go before those that it has.
void add_to_frame(const DetailList& list, int place) {
  int last = place;
  while (list.at(last)->link != 0) {
    last += list.at(last)->link;
  }
  const int earlier = std::exchange(list.header().of_frame, place);
  list.at(last)->link = earlier == 0 ? 0 : earlier - last;
}

/// Gives how far the part's details have moved.
int append(const DetailList& list, const DetailList& part, int earlier_classifiers) {
  constexpr int kFirst = sizeof(DetailListHeader);
  const int start = list.header().bytes;
  std::memcpy(list.data + start, part.data + kFirst, part.header().bytes - kFirst);
  list.header().bytes += part.header().bytes - kFirst;
  renumber_classifiers(list, start, earlier_classifiers);
  if (part.header().of_frame != 0) {
    add_to_frame(list, part.header().of_frame + start - kFirst);
  }
  return start - kFirst;
}

}  // namespace

DetailMerger::DetailMerger(StageContext& stage)
    : lists_(&stage.add_pool(Purpose::Boundary,
                             {.least = stage.batch_size(), .wanted = 4 * stage.batch_size()})) {}

void DetailMerger::merge(Sample& merged, std::span<const Sample* const> parts,
                         std::span<const int> ports) {
  std::size_t room = 0;
  for (const int port : ports) {
    room += SampleInternals::details(*parts[port]).size();
  }
  shifts_.assign(ports.size(), 0);
  if (room == 0) {
    return;
  }
  const Buffer buffer = lists_->acquire(room);
  const DetailList list = DetailList::in(buffer);
  list.header() = {};
  int classifiers = 0;
  for (std::size_t place = 0; place < ports.size(); ++place) {
    const Sample& part = *parts[ports[place]];
    if (const Buffer& details = SampleInternals::details(part)) {
      shifts_[place] = append(list, DetailList::in(details), classifiers);
    }
    const ClassNames& names = SampleInternals::class_names(part);
    classifiers += names ? static_cast<int>(names->size()) : 0;
  }
  unite_class_names(parts, ports);
  SampleInternals::details(merged) = buffer;
  SampleInternals::class_names(merged) = united_;
}

void DetailMerger::unite_class_names(std::span<const Sample* const> parts,
                                     std::span<const int> ports) {
  const auto names_of = [&](int port) -> const ClassNames& {
    return SampleInternals::class_names(*parts[port]);
  };
  if (std::ranges::equal(class_names_, ports, {}, {}, names_of)) {
    return;
  }
  class_names_.clear();
  std::vector<Labels> united;
  for (const int port : ports) {
    if (const ClassNames& names = class_names_.emplace_back(names_of(port))) {
      united.insert(united.end(), names->begin(), names->end());
    }
  }
  united_ = std::make_shared<const std::vector<Labels>>(std::move(united));
}

}  // namespace zerohop
