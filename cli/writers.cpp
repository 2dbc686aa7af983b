#include "writers.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "server/lower_case.hpp"

namespace zerohop::cli {
namespace {

namespace fs = std::filesystem;

/// A viewer waits for a keyframe: about a second.
constexpr int kPublishedGop = 25;

void add_file_writer(Writers& writers, const std::string& output, bool appends) {
  const std::string extension = extension_of(output);
  std::error_code ignored;
  if (output == "-" || extension == ".jsonl") {
    writers.text.add(nodes::WriteResults{output, nodes::ResultFormat::JsonLines, appends});
  } else if (extension == ".csv") {
    writers.text.add(nodes::WriteResults{output, nodes::ResultFormat::Csv, appends});
  } else if (extension == ".json") {
    writers.text.add(nodes::WriteResults{output, nodes::ResultFormat::Coco, appends});
  } else if (extension == ".txt") {
    writers.text.add(nodes::WriteResults{output, nodes::ResultFormat::MotChallenge, appends});
  } else if (extension == ".mp4") {
    writers.pictures.add(nodes::WriteVideo{output});
  } else if (output.ends_with('/') || fs::is_directory(output, ignored)) {
    writers.pictures.add(nodes::WriteImages{output});
  } else {
    throw usage_error(fmt::format("cannot tell what to write to '{}'", output),
                      "end it in .jsonl, .csv, .json, .txt or .mp4, or in / for a folder of "
                      "JPEGs; - is standard output");
  }
}

void add_publishers(Writers& writers, const std::vector<std::string>& addresses,
                    const WatchArguments& watch) {
  writers.publishes = !addresses.empty();
  if (watch.passes_video_through && !writers.publishes) {
    throw usage_error("--passthrough has nowhere to send the video",
                      "add -o rtsp://..., -o rtp://... or --serve-rtsp");
  }
  if (watch.passes_video_through &&
      (!watch.blurred.empty() || watch.has_mosaic || watch.bit_rate)) {
    throw usage_error("--passthrough leaves the video as it came",
                      "leave it out to use --blur, --mosaic or --bit-rate");
  }
  if (writers.publishes && !watch.passes_video_through) {
    writers.pictures.add(nodes::Encode{.bit_rate = watch.bit_rate, .gop = kPublishedGop});
  }
  for (const std::string& address : addresses) {
    (watch.passes_video_through ? writers.text : writers.pictures)
        .add(nodes::PublishVideo{address, watch.passes_video_through, watch.sdp});
  }
}

}  // namespace

Writers writers_for(Job& job, const RunArguments& arguments) {
  const WatchArguments& watch = arguments.watch;
  // A service is started again and again, with nobody there to move its files away.
  const bool appends = job.is_service;
  Writers writers;
  std::vector<std::string> published;
  for (const std::string& output : job.outputs) {
    const std::size_t mark = output.find("://");
    const std::string scheme =
        mark == std::string::npos ? "" : server::lower_case(output.substr(0, mark));
    if (const std::optional<std::string> launch = gstreamer_launch(output)) {
      writers.pictures.add(nodes::WriteGstreamer{*launch});
    } else if (scheme.empty()) {
      add_file_writer(writers, output, appends);
    } else if (scheme == "rtsp" || scheme == "rtsps" || scheme == "rtp") {
      published.push_back(output);
    } else if (scheme == "udp" || scheme == "mqtt" || scheme == "mqtts" || scheme == "kafka") {
      writers.text.add(nodes::SendMessages{output, watch.sending != Sending::Events,
                                           watch.sending != Sending::Results});
    } else {
      throw usage_error(
          fmt::format("cannot tell what to send to '{}'", output),
          "use rtsp:// or rtp:// for video, and udp://, mqtt:// or kafka:// for results");
    }
  }
  if (job.rtsp) {
    published.push_back(job.rtsp->publishing_address());
  }
  add_publishers(writers, published, watch);

  if (watch.events_file) {
    writers.text.add(nodes::WriteResults{job.outputs.emplace_back(*watch.events_file),
                                         nodes::ResultFormat::Events, appends});
  }
  if (arguments.labels_folder) {
    writers.text.add(nodes::WriteLabels{add_folder(job, *arguments.labels_folder),
                                        arguments.labels_have_scores});
  }
  if (std::ranges::count(job.outputs, "-") > 1) {
    throw usage_error("standard output is named twice", "give -o - once");
  }
  return writers;
}

std::string extension_of(const fs::path& path) {
  return server::lower_case(path.extension().native());
}

fs::path add_folder(Job& job, const std::string& folder) {
  if (folder.empty()) {
    throw usage_error("a folder's name is empty", "name one, or give . for the current one");
  }
  return job.outputs.emplace_back(folder);
}

}  // namespace zerohop::cli
