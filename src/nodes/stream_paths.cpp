#include "nodes/stream_paths.hpp"

#include <utility>

#include "core/files.hpp"
#include "outputs/stream_names.hpp"

namespace zerohop::nodes {

StreamPaths::StreamPaths(std::filesystem::path single, Namer namer)
    : single_(std::move(single)), namer_(std::move(namer)) {}

StreamPaths StreamPaths::files(const std::filesystem::path& single) {
  return {single, [single](const std::string& name) {
            return single.parent_path() /
                   (single.stem().string() + "-" + name + single.extension().string());
          }};
}

StreamPaths StreamPaths::folders(const std::filesystem::path& single) {
  return {single / "", [single](const std::string& name) { return single / name / ""; }};
}

void StreamPaths::update(const StageContext& stage) {
  const auto streams = stage.streams();
  if (streams.size() == 1 && !stage.has_several_streams()) {
    paths_.emplace(streams.front()->id, single_);
  }
  if (streams.size() == paths_.size()) {
    return;
  }
  const std::vector<std::string> names = stream_names(streams);
  for (std::size_t index = paths_.size(); index < streams.size(); ++index) {
    const std::filesystem::path& path = paths_[streams[index]->id] = namer_(names[index]);
    if (stage.handles(*streams[index])) {
      stage.paths().claim(path);
    }
  }
}

void StreamFolders::open(const StageContext& stage) {
  paths_.update(stage);
  stage.journal().add_output(root());
}

void StreamFolders::make(int stream, const StageContext& stage) {
  paths_.update(stage);
  make_folders(paths_[stream]);
}

}  // namespace zerohop::nodes
