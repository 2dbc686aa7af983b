#include <memory>
#include <utility>

#include "core/files.hpp"
#include "outputs/result_formats.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr Words<ResultFormat, 3> kFormats{{{"jsonl", ResultFormat::JsonLines},
                                           {"csv", ResultFormat::Csv},
                                           {"mot", ResultFormat::MotChallenge}}};

const Saveable<WriteResults> kSaveable([](Fields& fields, WriteResults& writer) {
  fields.required("path", writer.path);
  fields("format", writer.format, kFormats);
});

class WriteResultsNode final : public Node {
 public:
  explicit WriteResultsNode(WriteResults options)
      : options_(std::move(options)), syntax_(ResultSyntax::of(options_.format)) {}

  Contract contract() const override {
    Contract contract{.name = "write " + std::string(syntax_.name),
                      .needs_objects = Need::IfPresent};
    if (options_.path != "-") {
      contract.writes = {options_.path};
    }
    return contract;
  }

  void open(NodeContext& context) override {
    if (options_.format == ResultFormat::MotChallenge && context.streams().size() > 1) {
      throw Error("misconfig.option", "MOTChallenge text cannot tell several streams apart",
                  "give one input, or write JSON Lines");
    }
    if (options_.path != "-") {
      StageContext::of(context).journal().add_output(options_.path);
    }
    text_.reserve(kRoomForText);
    text_ = syntax_.header;
  }

  // Each batch is written at once and in whole lines, so a reader never waits for a buffer to fill
  // and a killed process leaves no half line.
  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      syntax_.append(text_, sample);
      if (text_.size() > kRoomForText / 2) {
        flush();
      }
      context.emit(std::move(sample));
    }
    flush();
  }

  void close(NodeContext& /*context*/) override { flush(); }

 private:
  static constexpr std::size_t kRoomForText = 1 << 20;

  void flush() {
    // Not in open, because a run that then fails to start must leave earlier results as they were.
    if (!file_) {
      make_folders(options_.path.parent_path());
      file_ = std::make_unique<OutputFile>(options_.path.c_str());
    }
    file_->write(text_);
    text_.clear();
  }

  WriteResults options_;
  ResultSyntax syntax_;
  std::unique_ptr<OutputFile> file_;
  std::string text_;
};

}  // namespace

std::unique_ptr<Node> WriteResults::make() const {
  return std::make_unique<WriteResultsNode>(*this);
}

}  // namespace zerohop::nodes
