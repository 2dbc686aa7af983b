#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "zerohop/sample.hpp"

// Pictures and packets for the codec tests, with FFmpeg's programs as the oracle.

namespace zerohop::testing {

/// What make-streams makes: the folder ZEROHOP_TEST_STREAMS, or else a new one.
const std::filesystem::path& streams_folder();

/// One of the streams of make-streams.
struct Recording {
  struct Entry {
    Packet packet;
    /// Its frame's place in the order of showing.
    int shown = 0;
  };

  /// In the order of decoding.
  std::vector<Entry> entries;
  /// In the order of showing.
  std::vector<Image> frames;

  static Recording named(const std::string& name, Size size = {256, 160}, int chroma_shift = 1);
};

/// Waves that drift, under a grain that costs bits, in planar 4:2:0. Each `seed` has other waves.
Image waves(Size size, Color color, std::int64_t frame, int seed = 0);

/// Of the channels' values, whatever they mean, in decibels. The images are of one size.
double psnr(const Image& first, const Image& second);

/// A copy in packed RGB.
Image in_rgb(const Image& image);

/// What FFmpeg makes of the packets of `samples`, whose frames are all of `size`.
struct Playback {
  std::vector<Image> frames;
  std::vector<bool> keyframes;

  static Playback of(std::span<const Sample> samples, Size size);
};

}  // namespace zerohop::testing
