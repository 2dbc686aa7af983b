#include "outputs/json_members.hpp"
#include "zerohop/json.hpp"

namespace zerohop {

std::string to_json(const StreamStats& stream) {
  std::string out = R"({"id":)";
  append_integer(out, stream.id);
  Members members(out);
  members.text("name", stream.name);
  members.text("source", stream.source);
  members.text("device", to_string(stream.device));
  members.text("state", to_string(stream.state));
  members.text_or_null("problem", stream.problem);
  members.text_or_null("codec", stream.codec);
  members.whole("width", stream.size.width);
  members.whole("height", stream.size.height);
  members.whole("frames", stream.frames);
  members.whole("dropped_frames", stream.dropped_frames);
  members.whole("damaged_frames", stream.damaged_frames);
  members.whole("connections", stream.connections);
  return out += '}';
}

std::string to_json(const DeliveryStats& delivery) {
  std::string out = R"({"target":)";
  append_json_string(out, delivery.target);
  Members members(out);
  members.flag("connected", delivery.is_connected);
  members.text_or_null("problem", delivery.problem);
  members.whole("sent", delivery.sent);
  members.whole("waiting", delivery.waiting);
  members.whole("lost", delivery.lost);
  members.whole("lost_events", delivery.lost_events);
  return out += '}';
}

}  // namespace zerohop
