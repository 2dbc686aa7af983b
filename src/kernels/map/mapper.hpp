#pragma once

#include <cstdint>
#include <span>

namespace zerohop {

/// The cells of a job. None depends on another, so they may be worked in any order.
struct Grid {
  std::int64_t rows = 0;
  std::int64_t columns = 0;

  constexpr std::int64_t cells() const { return rows * columns; }
};

/// Calls `job.run(row, column)` for each cell of `job.grid`. A job is plain data that holds its own
/// formula; jobs.hpp lists those that are provided.
template <class Job>
class Mapper {
 public:
  struct Config {};

  virtual ~Mapper() = default;
  virtual void enqueue(std::span<const Job> jobs) = 0;
};

}  // namespace zerohop
