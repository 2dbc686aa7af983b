#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace zerohop {

/// A first-in, first-out list of fixed capacity.
template <class T>
class Ring {
 public:
  explicit Ring(std::size_t capacity) : items_(capacity) {}

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool full() const { return size_ == items_.size(); }

  const T& front() const { return items_[first_]; }

  void push(T item) { items_[(first_ + size_++) % items_.size()] = std::move(item); }

  T pop() {
    T item = std::move(items_[first_]);
    first_ = (first_ + 1) % items_.size();
    --size_;
    return item;
  }

 private:
  std::vector<T> items_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace zerohop
