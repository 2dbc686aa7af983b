#pragma once

#include <string>

#include "core/detail_values.hpp"
#include "core/sample_internals.hpp"

// Details as the text formats write them. docs/outputs.md describes each.

namespace zerohop {

/// The first detail of one of the sample's own objects, and of the whole frame. Either may be null.
inline const Detail* details_of(const Sample& sample, const Object& object) {
  return DetailList::in(SampleInternals::details(sample)).at(object.details);
}

inline const Detail* details_of(const Sample& sample) {
  return DetailList::in(SampleInternals::details(sample)).of_frame();
}

/// As COCO and YOLO labels have it: 2 for a keypoint that is seen, and 1 for one that is hidden.
inline int visibility_of(const Keypoint& point) {
  return point.score >= kLeastVisibleScore ? 2 : 1;
}

/// A key with a comma before it, for each kind that there is from `first` on.
void append_json_details(std::string& out, const Sample& sample, const Detail* first);

/// COCO's object of `size` and `counts`. Gives the mask's area.
std::int64_t append_json_mask(std::string& out, const Detail& mask, Size frame);

}  // namespace zerohop
