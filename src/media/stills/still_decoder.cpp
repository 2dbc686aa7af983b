#include "media/stills/still_decoder.hpp"

#include <cstring>

#include <fmt/format.h>

#include "media/decoder.hpp"

namespace zerohop {

Image StillDecoder::decode(std::string_view file, const StillHeader& header,
                           const std::string& source) {
  require_sane_size(header.size, source);
  if (mode_ == DecodeMode::Hardware) {
    throw no_hardware_decoder(source, "of images, only JPEGs are");
  }
  // FFmpeg reads a little beyond a packet's end, so it needs a padded copy.
  const auto packet = av::own(av_packet_alloc());
  av::require_memory(av_new_packet(packet.get(), static_cast<int>(file.size())));
  std::memcpy(packet->data, file.data(), file.size());

  Decoder decoder(host_, {.source = source, .codec = header.codec, .mode = DecodeMode::Software});
  const auto frame = av::own(av_frame_alloc());
  decoder.send(*packet);
  if (!decoder.receive(*frame)) {
    throw Error("codec.damaged",
                fmt::format("'{}' is a damaged {} file, or of a kind that FFmpeg does not read",
                            source, avcodec_get_name(header.codec)),
                "get an intact copy, or convert it to a plain PNG");
  }
  av_frame_remove_side_data(frame.get(), AV_FRAME_DATA_DISPLAYMATRIX);
  return importer_.import(*frame, {.orientation = header.orientation});
}

}  // namespace zerohop
