#pragma once

#include "core/detail_list.hpp"
#include "core/object_list.hpp"

namespace zerohop {

/// The two lists that hold a frame's results.
struct ResultLists {
  ObjectList objects;
  DetailList details;
};

/// Equal slots in one block of memory, each with both lists. They are numbered as in a ring.
struct ResultSlots {
  std::byte* data = nullptr;
  int slots = 0;
  int objects = 0;
  std::size_t detail_bytes = 0;

  ZEROHOP_SHARED std::size_t list_bytes() const {
    return round_up(ObjectList::bytes_for(objects), alignof(Detail));
  }

  ZEROHOP_SHARED std::size_t slot_bytes() const { return list_bytes() + detail_bytes; }

  ZEROHOP_SHARED ResultLists operator[](int slot) const {
    std::byte* const start = data + slot % slots * slot_bytes();
    return {{reinterpret_cast<ObjectListHeader*>(start),
             reinterpret_cast<Object*>(start + sizeof(ObjectListHeader)), objects},
            {detail_bytes == 0 ? nullptr : start + list_bytes()}};
  }
};

}  // namespace zerohop
