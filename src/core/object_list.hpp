#pragma once

#include <cstddef>
#include <span>

#include "zerohop/buffer.hpp"
#include "zerohop/object.hpp"

namespace zerohop {

struct alignas(16) ObjectListHeader {
  int count = 0;
  /// Objects that score less are weak: they are in the list only for a tracker to use.
  float confidence = 0;
  /// No detector looked at the frame, so an object that the list lacks was not missed.
  bool is_skipped = false;
};

/// A frame's objects, laid out in one buffer so that kernels can fill it and one copy moves it.
struct ObjectList {
  ObjectListHeader* header = nullptr;
  Object* items = nullptr;
  int capacity = 0;

  static constexpr std::size_t bytes_for(int capacity) {
    return sizeof(ObjectListHeader) + static_cast<std::size_t>(capacity) * sizeof(Object);
  }

  static ObjectList in(const Buffer& buffer) {
    return {buffer.as<ObjectListHeader>(),
            reinterpret_cast<Object*>(buffer.data() + sizeof(ObjectListHeader)),
            static_cast<int>((buffer.size() - sizeof(ObjectListHeader)) / sizeof(Object))};
  }

  std::span<Object> objects() const { return {items, static_cast<std::size_t>(header->count)}; }
};

}  // namespace zerohop
