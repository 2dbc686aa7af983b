#include "media/stills/still_file.hpp"

#include <optional>

#include "core/files.hpp"
#include "media/frame_reader.hpp"

namespace zerohop {
namespace {

class StillHost final : public ReaderHost {
 public:
  explicit StillHost(Queue& queue) : queue_(queue) {}

  Queue& queue() override { return queue_; }
  Buffer acquire(std::size_t size) override {
    return queue_.device().allocate(size, Purpose::Device);
  }
  void chose_decoder(std::string /*decoder*/, std::string /*detail*/) override {}
  void defer_error(const Error& error) override { throw error; }

 private:
  Queue& queue_;
};

}  // namespace

Image read_still(const std::filesystem::path& path, Queue& queue) {
  StillHost host(queue);
  const auto reader = open_reader(path, host, {.decode = DecodeMode::Software});
  const Stream stream = reader->describe();
  const bool is_one_image = stream.is_stills && stream.expected_frames == 1;
  const std::optional<Frame> frame = is_one_image ? reader->read() : std::nullopt;
  if (!frame) {
    throw Error("codec.unrecognised", quoted(path) + " is not one image",
                "read videos and folders with VideoInput");
  }
  return frame->image;
}

}  // namespace zerohop
