#pragma once

#include <string>
#include <string_view>

#include "media/frame_reader.hpp"
#include "media/frames/importer.hpp"
#include "media/stills/still_header.hpp"

namespace zerohop {

/// Decodes PNG, WebP, BMP and TIFF files, in software.
class StillDecoder {
 public:
  StillDecoder(ReaderHost& host, DecodeMode mode) : host_(host), mode_(mode), importer_(host) {}

  /// Upright. `source` names the file in errors.
  Image decode(std::string_view file, const StillHeader& header, const std::string& source);

 private:
  ReaderHost& host_;
  DecodeMode mode_;
  FrameImporter importer_;
};

}  // namespace zerohop
