#include <map>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"
#include "nodes/stream_paths.hpp"
#include "outputs/result_formats.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr Words<ResultFormat, 8> kFormats{{{"jsonl", ResultFormat::JsonLines},
                                           {"csv", ResultFormat::Csv},
                                           {"mot", ResultFormat::MotChallenge},
                                           {"coco", ResultFormat::Coco},
                                           {"events", ResultFormat::Events},
                                           {"transcript", ResultFormat::Transcript},
                                           {"srt", ResultFormat::Srt},
                                           {"vtt", ResultFormat::WebVtt}}};

const Saveable<WriteResults> kSaveable([](Fields& fields, WriteResults& writer) {
  fields.required("path", writer.path);
  fields("format", writer.format, kFormats);
  fields("append", writer.append);
});

class WriteResultsNode final : public Node {
 public:
  explicit WriteResultsNode(const WriteResults& options)
      : format_(options.format),
        syntax_(ResultSyntax::of(format_)),
        paths_(StreamPaths::files(options.path)),
        appends_(options.append) {
    if (appends_ && format_ == ResultFormat::Coco) {
      throw Error("misconfig.option", "a COCO file cannot be appended to", "write JSON Lines");
    }
    if (appends_ && has_subtitles()) {
      throw Error("misconfig.option", "subtitles cannot be appended to", "write a transcript");
    }
  }

  Contract contract() const override {
    Contract contract{.name = "write " + std::string(word_for(format_, kFormats)),
                      .needs_objects = Need::IfPresent};
    if (paths_.single() != kStandardStream) {
      contract.writes = {paths_.single()};
    }
    return contract;
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    name_streams(stage);
    if (paths_.single() != kStandardStream && !is_split_) {
      stage.journal().add_output(paths_.single());
    }
    text_.reserve(kRoomForText);
    std::error_code missing;
    if (!is_split_ &&
        (!appends_ || std::filesystem::file_size(paths_.single(), missing) == 0 || missing)) {
      syntax_->begin(text_);
    }
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    name_streams(stage);
    if (is_split_) {
      stage.journal().add_output(paths_[first.stream()]);
      syntax_->begin(text_);
      flush(file_of(first.stream()));
    }
    file_of(first.stream());
  }

  // Each batch is written at once and in whole lines, so a reader never waits for a buffer to fill
  // and a killed process leaves no half line.
  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      syntax_->append(text_, sample);
      if (is_split_ || &sample == &batch.back() || text_.size() > kRoomForText / 2) {
        flush(file_of(sample.stream()));
      }
      context.emit(std::move(sample));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override {
    if (is_split_) {
      files_.erase(paths_[stream]);
    }
  }

  void close(NodeContext& context) override {
    if (!is_split_) {
      syntax_->end(text_, context.streams());
      flush(file_at(paths_.single()));
    }
  }

 private:
  static constexpr std::size_t kRoomForText = 1 << 20;

  bool has_subtitles() const {
    return format_ == ResultFormat::Srt || format_ == ResultFormat::WebVtt;
  }

  /// MOTChallenge rows and subtitles do not say which stream they belong to, so each needs a file.
  void name_streams(const StageContext& stage) {
    if (format_ != ResultFormat::MotChallenge && !has_subtitles()) {
      return;
    }
    is_split_ = stage.has_several_streams();
    if (is_split_ && paths_.single() == kStandardStream) {
      throw Error("misconfig.option",
                  fmt::format("{} cannot tell several streams apart",
                              has_subtitles() ? "subtitles" : "MOTChallenge text"),
                  "give one input, or write files");
    }
    paths_.update(stage);
  }

  OutputFile& file_of(int stream) { return file_at(is_split_ ? paths_[stream] : paths_.single()); }

  // Not in open, because a run that then fails to start must leave earlier results as they were.
  OutputFile& file_at(const std::filesystem::path& path) {
    std::unique_ptr<OutputFile>& file = files_[path];
    if (!file) {
      make_folders(path.parent_path());
      file = std::make_unique<OutputFile>(path.c_str(), appends_);
    }
    return *file;
  }

  void flush(OutputFile& file) {
    file.write(text_);
    text_.clear();
  }

  ResultFormat format_;
  std::unique_ptr<ResultSyntax> syntax_;
  StreamPaths paths_;
  bool appends_;
  bool is_split_ = false;
  std::map<std::filesystem::path, std::unique_ptr<OutputFile>> files_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Node> WriteResults::make() const {
  return std::make_unique<WriteResultsNode>(*this);
}

}  // namespace zerohop::nodes
