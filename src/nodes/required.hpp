#pragma once

#include <fmt/format.h>

#include "core/object_list.hpp"
#include "core/sample_internals.hpp"
#include "zerohop/error.hpp"

// A user's node can break its contract. These catch that before a kernel reads a null pointer.

namespace zerohop::nodes {

inline Error broken_promise(const Sample& sample, const char* missing) {
  return {"misconfig.sample",
          fmt::format("frame {} of '{}' has no {}", sample.frame(), sample.source(), missing),
          "make the node that promises this in its Contract set it on every sample"};
}

inline const ImageView& required_image(const Sample& sample) {
  if (!sample.image()) {
    throw broken_promise(sample, "image");
  }
  return sample.image().view();
}

inline const Packet& required_packet(const Sample& sample) {
  if (!sample.packet() || !sample.packet().data.host_readable()) {
    throw broken_promise(sample, "packet in host memory");
  }
  return sample.packet();
}

inline ObjectList required_objects(const Sample& sample) {
  if (!SampleInternals::objects(sample)) {
    throw broken_promise(sample, "list of objects");
  }
  return ObjectList::in(SampleInternals::objects(sample));
}

}  // namespace zerohop::nodes
