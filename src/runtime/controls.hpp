#pragma once

#include <string>
#include <string_view>

#include "zerohop/live.hpp"
#include "zerohop/regions.hpp"
#include "zerohop/stats.hpp"

// What a built-in node may derive from, beside Node, so that its Run can reach it. Any thread may
// call these, at any time after the node has opened.

namespace zerohop {

class Reporting {
 public:
  virtual void report(Stats& stats) const = 0;

 protected:
  ~Reporting() = default;
};

/// As Run::add_stream and Run::remove_stream.
class StreamControl {
 public:
  virtual std::string add(const LiveStream& stream) = 0;
  virtual void remove(std::string_view name) = 0;

 protected:
  ~StreamControl() = default;
};

/// As Run::set_regions.
class RegionControl {
 public:
  virtual void set(const Regions& regions) = 0;

 protected:
  ~RegionControl() = default;
};

}  // namespace zerohop
