#pragma once

#include <span>
#include <vector>

#include "core/detail_list.hpp"

// Reading details on the host, with no use of the heap.

namespace zerohop {

template <class T>
std::span<const T> values_of(const Detail* first, Detail::Kind kind) {
  const Detail* const found = find_detail(first, kind);
  return found == nullptr ? std::span<const T>() : std::span(found->values<T>(), found->count);
}

/// In the order of Details::classes. `names` has the labels of each classifier.
template <class Visit>
void for_each_class(const Detail* first, const std::vector<Labels>* names, const Visit& visit) {
  for (int classifier = 0; names != nullptr && classifier < std::ssize(*names); ++classifier) {
    for (const Detail* detail = first; detail != nullptr; detail = detail->next()) {
      for (int index = 0; detail->kind == Detail::Kind::Classes && index < detail->count; ++index) {
        if (const StoredClass& one = detail->values<StoredClass>()[index];
            one.classifier == classifier) {
          visit(
              ClassScore{one.class_id, (*names)[classifier][one.class_id], one.score, classifier});
        }
      }
    }
  }
}

}  // namespace zerohop
