// Measures the JPEG encoder alone, on an image that is already on the device, and prints one JSON
// object.

#include <atomic>
#include <iostream>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "core/open_device.hpp"
#include "core/stopwatch.hpp"
#include "core/worker_pool.hpp"
#include "media/jpeg_compressor.hpp"
#include "media/stills/still_file.hpp"

namespace {

using namespace zerohop;

struct Options {
  std::filesystem::path image;
  std::string device = "auto";
  int threads = 16;
  double seconds = 2;
};

/// As drawing leaves a frame.
Image in_jpeg_colours(Queue& queue, const Image& source) {
  const Size size = source.size();
  Image image =
      yuv420_image(queue.device().allocate(yuv420_bytes(size), Purpose::Device), size, kJpegColor);
  const ConvertJob job = ConvertJob::of(source.view(), image.view());
  make_on<Converter>(queue)->enqueue({&job, 1});
  queue.synchronize();
  return image;
}

nlohmann::ordered_json measure(const Options& options) {
  const auto device = open_device(Device::parse(options.device), MemoryMode::Auto).context;
  const auto queue = device->make_queue(Priority::Normal);
  const Image image = in_jpeg_colours(*queue, read_still(options.image, *queue));

  std::vector<JpegCompressor> compressors;
  std::size_t bytes = 0;
  for (int index = 0; index < options.threads; ++index) {
    compressors.emplace_back(*device, JpegEncoder::Config().quality);
    bytes = compressors.back().compress(image.view()).size();
  }
  std::atomic<int> files = 0;
  const Stopwatch clock;
  WorkerPool(options.threads).for_each(options.threads, [&](int index, int /*worker*/) {
    device->bind_thread();
    for (; clock.seconds() < options.seconds; ++files) {
      compressors[index].compress(image.view());
    }
  });
  return {{"fps", files / clock.seconds()},
          {"encoder", compressors.front().name()},
          {"file_bytes", bytes}};
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Measures the rate of the JPEG encoder alone");
  Options options;
  app.add_option("image", options.image)->required();
  app.add_option("--device", options.device, "auto, cpu or cuda[:N]");
  app.add_option("--threads", options.threads)->check(CLI::PositiveNumber);
  app.add_option("--seconds", options.seconds, "How long to measure")->check(CLI::PositiveNumber);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  std::cout << measure(options).dump(2) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
