#pragma once

#include <cstddef>

#include "core/arithmetic.hpp"
#include "zerohop/buffer.hpp"
#include "zerohop/details.hpp"

namespace zerohop {

/// The most classes that one classifier reports.
inline constexpr int kBestClasses = 5;

/// A joint that scores less is hidden, or outside the frame.
inline constexpr float kLeastVisibleScore = 0.5F;

struct StoredClass {
  int class_id = 0;
  float score = 0;
  int classifier = 0;
};

/// One thing that is known of an object or a frame. Its values follow it in memory. All its links
/// are distances, so details that are copied together stay whole.
struct alignas(16) Detail {
  enum class Kind {
    /// A MaskGrid.
    Mask,
    RotatedBox,
    Keypoints,
    /// Floats, as many for each keypoint.
    Descriptors,
    /// Each a StoredClass.
    Classes,
    /// Floats.
    Embedding,
    /// The cells that several masks share.
    ClassMap,
  };

  Kind kind = Kind::Mask;
  /// Of its values.
  int count = 0;
  /// The distance to the next detail in memory.
  int bytes = 0;
  /// The distance to its owner's next detail, or 0.
  int link = 0;
  /// Nothing of it is drawn outside this.
  Box reach;

  template <class T>
  static constexpr std::size_t bytes_for(std::size_t count) {
    return sizeof(Detail) + round_up(count * sizeof(T), alignof(Detail));
  }

  template <class T>
  ZEROHOP_SHARED static Detail of(Kind kind, int count) {
    return {kind, count, static_cast<int>(bytes_for<T>(count))};
  }

  template <class T>
  ZEROHOP_SHARED T* values() {
    return reinterpret_cast<T*>(this + 1);
  }

  template <class T>
  ZEROHOP_SHARED const T* values() const {
    return reinterpret_cast<const T*>(this + 1);
  }

  ZEROHOP_SHARED const Detail* next() const {
    const auto* const own = reinterpret_cast<const std::byte*>(this);
    return link == 0 ? nullptr : reinterpret_cast<const Detail*>(own + link);
  }
};

/// The first of that kind from `detail` on, which is the newest; or null.
ZEROHOP_SHARED const Detail* find_detail(const Detail* detail, Detail::Kind kind) {
  while (detail != nullptr && detail->kind != kind) {
    detail = detail->next();
  }
  return detail;
}

struct alignas(16) DetailListHeader {
  /// Those in use, this header's included.
  int bytes = sizeof(DetailListHeader);
  /// Where the whole frame's first detail lies, as Object::details says for an object; or 0.
  int of_frame = 0;
};

/// A frame's details, one after another in a buffer. They are apart from its ObjectList so that a
/// node which changes the objects need not copy them. A frame that has none has no buffer.
struct DetailList {
  std::byte* data = nullptr;

  static DetailList in(const Buffer& buffer) { return {buffer.data()}; }

  ZEROHOP_SHARED DetailListHeader& header() const {
    return *reinterpret_cast<DetailListHeader*>(data);
  }

  /// Null for a place of 0.
  ZEROHOP_SHARED Detail* at(int place) const {
    return data == nullptr || place == 0 ? nullptr : reinterpret_cast<Detail*>(data + place);
  }

  ZEROHOP_SHARED Detail* of_frame() const {
    return data == nullptr ? nullptr : at(header().of_frame);
  }

  /// Whether a detail starts there. Users can set an object's place to anything.
  bool has(int place) const {
    if (data == nullptr || place >= header().bytes) {
      return false;
    }
    int start = sizeof(DetailListHeader);
    while (start < place) {
      start += at(start)->bytes;
    }
    return start == place;
  }
};

}  // namespace zerohop
