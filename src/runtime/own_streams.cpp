#include "runtime/own_streams.hpp"

#include <utility>

#include <fmt/format.h>

namespace zerohop {

void OwnStreams::open() {
  if (!run_.pairs_sources) {
    first_lane_ = static_cast<int>(run_.journal->stream_count()) % run_.lanes();
  }
}

std::shared_ptr<const Stream> OwnStreams::add(Stream stream, int lane) {
  require_source("added");
  stream.node = node_.name;
  stream.index = added_++;
  stream.name = stream.name.empty() ? stream.source : stream.name;
  const bool is_on_device = node_.contract.place == Place::Device;
  stream.lane = is_on_device ? lane : (first_lane_ + stream.index) % run_.lanes();
  stream.device = run_.devices[stream.lane]->device();
  if (node_.contract.role == Role::Source) {
    run_.journal->expect_frames(stream.expected_frames);
  }
  auto added = run_.journal->add_stream(std::move(stream));
  open_.emplace(added->id, added);
  return added;
}

void OwnStreams::end(int stream, std::vector<Message>& into) {
  require_source("ended");
  if (const auto ended = open_.extract(stream)) {
    into.push_back({Message::Kind::StreamEnd, Sample(ended.mapped(), 0, 0, {})});
  }
}

void OwnStreams::end_all(std::vector<Message>& into) {
  while (!open_.empty()) {
    end(open_.begin()->first, into);
  }
}

void OwnStreams::finish(std::vector<Message>& into) {
  require_source("finished");
  end_all(into);
  is_finished_ = true;
}

void OwnStreams::require_source(const char* action) const {
  if (node_.contract.role != Role::Source && !node_.contract.makes_streams) {
    throw Error("misconfig.node",
                fmt::format("'{}' {} a stream, but is no source", node_.name, action),
                "give its Contract the role Source");
  }
}

}  // namespace zerohop
