#include "nodes/video_input.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <limits>
#include <set>
#include <utility>

#include "core/address.hpp"
#include "core/cpu_device.hpp"
#include "core/files.hpp"
#include "core/given_names.hpp"
#include "core/options.hpp"
#include "core/worker_pool.hpp"
#include "media/live/live_reader.hpp"
#include "media/stills/image_files.hpp"
#include "outputs/stream_names.hpp"
#include "runtime/node_types.hpp"

namespace zerohop::nodes {
namespace {

constexpr Words<RtspTransport, 2> kTransports{
    {{"tcp", RtspTransport::Tcp}, {"udp", RtspTransport::Udp}}};

const Saveable<VideoInput> kSaveable([](Fields& fields, VideoInput& input) {
  fields.required("sources", input.sources);
  fields("decode", input.decode, kDecodeModes);
  fields("max_frames", input.max_frames);
  fields("decoders", input.decoders);
  fields("names", input.names);
  fields("realtime", input.live.realtime);
  fields("loop", input.live.loop);
  fields("stays_open", input.live.stays_open);
  fields("transport", input.live.transport, kTransports);
  fields("trusts_any_certificate", input.live.trusts_any_certificate);
  fields("timeout_seconds", input.live.timeout_seconds);
  fields("max_lag_seconds", input.live.max_lag_seconds);
});

void check(const VideoInput& options) {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  if (options.sources.empty() && !options.live.stays_open) {
    throw Error("misconfig.option", "there is no input",
                "name a video, a camera, an image or a folder");
  }
  if (std::ranges::count(options.sources, kStandardStream) > 1) {
    throw Error("misconfig.option", "standard input is named twice", "give - once");
  }
  std::ranges::for_each(options.sources, check_source);
  require_within<std::int64_t>("the most frames", options.max_frames.value_or(1), 1, kMost);
  require_within("the most decoders", options.decoders.value_or(1), 1, kMostDecoders);
  require_within("the number of names", options.names.size(), {}, options.sources.size());
  require_within("the timeout in seconds", options.live.timeout_seconds, 0.1, 3600.0);
  require_within("the most lag in seconds", options.live.max_lag_seconds, 0.01, 60.0);
}

}  // namespace

std::vector<std::optional<Error>> open_sources(int count, bool may_all_fail,
                                               const std::function<void(int)>& open) {
  std::vector<std::optional<Error>> failures(count);
  // Probing a file decodes a little of it.
  WorkerPool(std::clamp(count, 1, available_cores()))
      .for_each(count, [&](int index, int /*worker*/) {
        try {
          open(index);
        } catch (const Error& error) {
          if (!is_fault_of_input(error)) {
            throw;
          }
          failures[index] = error;
        }
      });
  if (!may_all_fail && std::ranges::all_of(failures, &std::optional<Error>::has_value)) {
    throw Error(failures.at(0).value());  // NOLINT(bugprone-unchecked-optional-access)
  }
  return failures;
}

void check_source(const std::string& source) {
  if (is_network_source(source)) {
    Address::parse(source);
  } else if (!Address::scheme_of(source).empty() && !is_readable(source)) {
    throw Error("misconfig.address",
                fmt::format("'{}' is no kind of source that can be read", source),
                "use rtsp://, rtsps://, http:// or https://");
  }
}

std::vector<std::string> names_for(const VideoInput& options) {
  std::vector<std::string> names = options.names;
  names.resize(options.sources.size());
  std::set<std::string> given;
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::string& name = names[index];
    if (name.empty()) {
      name = default_name(options.sources[index]);
      continue;
    }
    require_fit_name("a stream", name);
    if (!given.insert(name).second) {
      throw Error("misconfig.name", fmt::format("two streams are named '{}'", name),
                  "give each a name of its own");
    }
  }
  return made_unique(std::move(names));
}

std::vector<std::filesystem::path> files_read_for(
    const std::vector<std::filesystem::path>& sources) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& source : sources) {
    files.push_back(source == kStandardStream ? "/dev/stdin" : source);
    if (std::error_code ignored; is_folder(source)) {
      std::ranges::copy(find_images(source, ignored), std::back_inserter(files));
    }
  }
  std::erase_if(files, std::not_fn(is_readable));
  const auto may_work = [](const std::string& one) {
    return one == kStandardStream || is_camera(one);
  };
  return files.empty() && std::ranges::none_of(sources, may_work) ? sources : files;
}

VideoInput::VideoInput(std::filesystem::path source) : sources{std::move(source)} {}

VideoInput::VideoInput(std::vector<std::filesystem::path> paths) : sources(std::move(paths)) {}

std::unique_ptr<Node> VideoInput::make() const {
  check(*this);
  const bool is_live = live.realtime || live.loop || live.stays_open ||
                       std::ranges::any_of(sources, is_camera, &std::filesystem::path::native);
  return is_live ? make_live_input(*this) : make_file_input(*this);
}

}  // namespace zerohop::nodes
