#include "nodes/stream_paths.hpp"

#include <utility>

#include "outputs/stream_names.hpp"
#include "runtime/check_paths.hpp"

namespace zerohop::nodes {

StreamPaths::StreamPaths(std::filesystem::path single, Namer namer)
    : single_(std::move(single)), namer_(std::move(namer)) {}

void StreamPaths::update(const NodeContext& context) {
  const auto streams = context.streams();
  if (streams.size() == paths_.size()) {
    return;
  }
  const std::vector<std::string> names = stream_names(streams);
  while (paths_.size() < streams.size()) {
    paths_.push_back(streams.size() == 1 ? single_ : namer_(names[paths_.size()]));
  }

  // A user's source may name a stream after something that is no file.
  std::vector<std::filesystem::path> inputs;
  for (const auto& stream : streams) {
    if (std::error_code ignored; std::filesystem::exists(stream->source, ignored)) {
      inputs.emplace_back(stream->source);
      // A single image is written under its own name, so its folder is taken too.
      if (stream->is_stills && !single_.has_filename() &&
          !std::filesystem::is_directory(stream->source, ignored)) {
        inputs.push_back(std::filesystem::absolute(stream->source).parent_path());
      }
    }
  }
  check_paths(inputs, paths_);
}

}  // namespace zerohop::nodes
