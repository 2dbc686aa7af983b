#include <fmt/format.h>

#include "media/container/demuxer.hpp"
#include "media/live/feed.hpp"

namespace zerohop {
namespace {

class FileFeed final : public Feed {
 public:
  FileFeed(const std::string& path, const std::stop_token& stop)
      : demuxer_(path, stop),
        facts_{Kind::Recording,
               std::make_shared<CodedTrack>(demuxer_.parameters(), demuxer_.framing()),
               demuxer_.time_base(), demuxer_.describe()} {}

  const Facts& facts() const override { return facts_; }

  bool read(AVPacket& packet) override {
    if (demuxer_.read(packet)) {
      return true;
    }
    if (const std::string& early_end = demuxer_.early_end(); !early_end.empty()) {
      throw Error("codec.damaged",
                  fmt::format("'{}' cannot be read to its end ({})", demuxer_.source(), early_end),
                  "the frames that decoded were kept; get an intact copy for the rest");
    }
    return false;
  }

  bool rewind() override { return demuxer_.rewind(); }

 private:
  Demuxer demuxer_;
  Facts facts_;
};

}  // namespace

std::unique_ptr<Feed> open_file_feed(const std::string& path, const std::stop_token& stop) {
  return std::make_unique<FileFeed>(path, stop);
}

}  // namespace zerohop
