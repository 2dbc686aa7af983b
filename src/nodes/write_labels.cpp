#include <climits>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"
#include "nodes/stream_paths.hpp"
#include "outputs/stream_names.hpp"
#include "outputs/yolo_syntax.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<WriteLabels> kSaveable([](Fields& fields, WriteLabels& writer) {
  fields.required("folder", writer.folder);
  fields("scores", writer.scores);
});

class WriteLabelsNode final : public Node {
 public:
  explicit WriteLabelsNode(const WriteLabels& options)
      : syntax_(options.scores), folders_(options.folder) {}

  Contract contract() const override {
    return {.name = "write labels", .needs_objects = Need::IfPresent, .writes = {folders_.root()}};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    folders_.open(stage);
    path_.reserve(PATH_MAX);
    text_.reserve(kLongestRow * stage.facts().max_objects);
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    folders_.make(first.stream(), StageContext::of(context));
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      name_file(sample);
      if (sample.stream_info().is_stills && !written_stills_.insert(path_).second) {
        context.defer_error({"io.would_overwrite",
                             fmt::format("'{}' would share the label file '{}' with another image",
                                         sample.source(), path_),
                             "rename one of them"});
      } else {
        text_.clear();
        syntax_.append(text_, sample);
        StageContext::of(context).paths().refuse_input(path_.c_str());
        OutputFile(path_.c_str()).write(text_);
      }
      context.emit(std::move(sample));
    }
  }

 private:
  static constexpr std::size_t kLongestRow = 64;

  /// Training looks for `a.txt` beside `a.png`, so the name cannot keep the image's extension.
  void name_file(const Sample& sample) {
    path_ = folders_[sample.stream()].native();
    if (sample.stream_info().is_stills) {
      path_ += std::filesystem::path(sample.source()).stem().native();
    } else {
      append_frame_name(path_, sample.frame());
    }
    path_ += ".txt";
  }

  YoloSyntax syntax_;
  StreamFolders folders_;
  std::string path_;
  std::string text_;
  std::set<std::string> written_stills_;
};

}  // namespace

std::unique_ptr<Node> WriteLabels::make() const {
  return std::make_unique<WriteLabelsNode>(*this);
}

}  // namespace zerohop::nodes
