#include "nodes/stream_paths.hpp"

#include <utility>

#include "outputs/stream_names.hpp"

namespace zerohop::nodes {

StreamPaths::StreamPaths(std::filesystem::path single, Namer namer)
    : single_(std::move(single)), namer_(std::move(namer)) {}

void StreamPaths::update(const StageContext& stage) {
  const auto streams = stage.streams();
  if (streams.size() == 1) {
    paths_ = {single_};
  }
  if (streams.size() == paths_.size()) {
    return;
  }
  const std::vector<std::string> names = stream_names(streams);
  while (paths_.size() < streams.size()) {
    stage.paths().claim(paths_.emplace_back(namer_(names[paths_.size()])));
  }
}

}  // namespace zerohop::nodes
