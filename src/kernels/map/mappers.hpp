#pragma once

#include <memory>
#include <tuple>

#include "core/implementations.hpp"
#include "kernels/map/mapper.hpp"

namespace zerohop {

/// For work that is a series of jobs of several kinds.
template <class... Jobs>
class Mappers {
 public:
  explicit Mappers(Queue& queue) : mappers_(make_on<Mapper<Jobs>>(queue)...) {}

  template <class Job>
  void enqueue(const Job& job) const {
    std::get<std::unique_ptr<Mapper<Job>>>(mappers_)->enqueue({&job, 1});
  }

 private:
  std::tuple<std::unique_ptr<Mapper<Jobs>>...> mappers_;
};

}  // namespace zerohop
