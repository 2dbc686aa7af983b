#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/device_context.hpp"
#include "media/encoding.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// Gives a packet for each of a stream's images, at once. It has a queue of its own, so that
/// several can work side by side.
class PacketEncoder {
 public:
  struct Encoded {
    /// They last until the next call.
    std::string_view bytes;
    bool is_keyframe = true;
  };

  virtual ~PacketEncoder() = default;

  /// For the report.
  virtual std::string name() const = 0;
  virtual std::string detail() const = 0;

  /// Called before the first image, and before one of another size.
  virtual void prepare(const ImageView& image) = 0;
  /// `image` is on the device, with no work on it pending.
  virtual Encoded encode(const ImageView& image) = 0;
};

std::unique_ptr<PacketEncoder> make_packet_encoder(DeviceContext& device, const Stream& stream,
                                                   const Encoding& encoding);

/// Throws codec.encode unless the device or FFmpeg has an encoder that starts.
void require_encoder(Queue& queue, Codec codec);

}  // namespace zerohop
