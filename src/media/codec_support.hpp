#pragma once

#include <string>

#include "core/queue.hpp"

// Which codecs this machine has. A codec goes by FFmpeg's name for it, such as "h264". Each probe
// says what would do the work, or throws an Error that says why nothing can and what to install.

struct AVCodecParameters;

namespace zerohop {

std::string ffmpeg_version();

std::string probe_software_decoder(const std::string& codec);
std::string probe_software_encoder(const std::string& codec);

// These take a queue on a GPU, which the calling thread is bound to.
std::string probe_nvdec(const std::string& codec, Queue& queue);
std::string probe_nvenc(const std::string& codec, Queue& queue);

/// The units of the calling thread's GPU that can decode the track: 0 if none can, and 1 if their
/// number is not known.
int count_nvdec_units(const AVCodecParameters& track);

}  // namespace zerohop
