#pragma once

#include <memory>

#include "media/live/coded_frame.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// Copies the packets of one stream's samples into the form that a PacketLog keeps.
class PacketAdopter {
 public:
  /// The first must be a keyframe.
  CodedFrame adopt(const Sample& sample);

 private:
  std::shared_ptr<const CodedTrack> track_;
};

}  // namespace zerohop
