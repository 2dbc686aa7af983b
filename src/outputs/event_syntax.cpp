#include "outputs/event_syntax.hpp"

#include <algorithm>
#include <utility>

#include "outputs/json_members.hpp"
#include "outputs/result_formats.hpp"
#include "outputs/text.hpp"
#include "zerohop/json.hpp"

namespace zerohop {
namespace {

constexpr int kDwellDecimals = 3;

const char* name_of(const Event& event) {
  if (event.kind == RegionKind::Line) {
    return "cross";
  }
  return event.direction == Direction::In ? "enter" : "leave";
}

/// From its first key on, with no braces.
void append_event(std::string& out, const Event& event) {
  append_json_string(out.append(R"("event":)"), name_of(event));
  Members members(out);
  members.text("region", event.region);
  if (event.kind == RegionKind::Line) {
    members.text("direction", event.direction == Direction::In ? "in" : "out");
  } else {
    members.whole("occupancy", event.occupancy);
    if (event.direction == Direction::Out) {
      members.real("dwell_seconds", event.dwell_seconds, kDwellDecimals);
    }
  }
  members.whole("track", event.track);
  members.whole("class", event.class_id);
  members.text("label", event.label);
  append_pixels(members.key("box") += '[',
                {event.box.x1, event.box.y1, event.box.x2, event.box.y2});
  out += ']';
  if (!event.clip.empty()) {
    members.text("clip", event.clip);
  }
}

void append_whole_event(std::string& out, const Sample& sample, const Event& event) {
  append_json_origin(out, sample, /*always_named=*/true);
  append_event(out += ',', event);
  out += '}';
}

void append_capture_time(Members& members,
                         std::optional<std::chrono::system_clock::time_point> captured) {
  if (captured) {
    const std::chrono::duration<double> since_1970 = captured->time_since_epoch();
    members.real("capture_time", since_1970.count(), 3);
  }
}

void append_description(std::string& out, const Description& description) {
  append_integer(out.append(R"({"stream":)"), description.stream);
  Members members(out);
  members.text("name", description.stream_name);
  members.whole("frame", description.frame);
  members.real("time", description.time, kTimeDecimals);
  append_capture_time(members, description.capture_time);
  members.text("event", "description");
  members.whole("track", description.track);
  members.whole("class", description.class_id);
  members.text("label", description.label);
  if (description.event) {
    append_event(members.key("of") += '{', *description.event);
    out += '}';
  }
  members.text("text", description.text);
  out += '}';
}

void append_totals(Members& members, const Totals& totals, RegionKind kind) {
  members.whole("in", totals.in);
  members.whole("out", totals.out);
  if (kind == RegionKind::Zone) {
    members.whole("occupancy", totals.in - totals.out);
    members.real("dwell_seconds", totals.dwell_seconds, kDwellDecimals);
    members.real("longest_dwell_seconds", totals.longest_dwell_seconds, kDwellDecimals);
  }
}

}  // namespace

void append_json_origin(std::string& out, const Sample& sample, bool always_named) {
  append_integer(out.append(R"({"stream":)"), sample.stream());
  Members members(out);
  const auto captured = sample.capture_time();
  if (always_named || captured) {
    members.text("name", sample.stream_info().name);
  }
  members.text("source", sample.source());
  members.whole("frame", sample.frame());
  members.real("time", sample.time(), kTimeDecimals);
  append_capture_time(members, captured);
}

void append_json_events(std::string& out, const Sample& sample) {
  Members members(out);
  if (!sample.events().empty()) {
    members.list("events", sample.events(), [&](const Event& event) {
      append_event(out += '{', event);
      out += '}';
    });
  }
  if (!sample.descriptions().empty()) {
    members.list("descriptions", sample.descriptions(),
                 [&](const Description& description) { append_description(out, description); });
  }
  const char* separator = R"(,"occupancy":{)";
  for (const RegionCount& count : sample.counts()) {
    if (count.kind == RegionKind::Zone) {
      append_json_string(out += std::exchange(separator, ","), count.name);
      append_integer(out += ':', std::ssize(count.occupants));
    }
  }
  out += separator[1] == '\0' ? "}" : "";
}

void append_event_lines(std::string& out, const Sample& sample) {
  for (const Event& event : sample.events()) {
    append_whole_event(out, sample, event);
    out += '\n';
  }
  for (const Description& description : sample.descriptions()) {
    append_description(out, description);
    out += '\n';
  }
}

std::string to_json(const Description& description) {
  std::string text;
  append_description(text, description);
  return text;
}

std::string to_json(const Sample& sample, const Event& event) {
  std::string text;
  append_whole_event(text, sample, event);
  return text;
}

std::string to_json(const RegionCount& count) {
  std::string out = R"({"stream":)";
  append_integer(out, count.stream);
  Members members(out);
  members.text("name", count.stream_name);
  members.text("region", count.name);
  members.text("kind", count.kind == RegionKind::Line ? "line" : "zone");
  append_totals(members, count.totals, count.kind);
  members.list("classes", count.by_class, [&](const ClassTotals& one) {
    append_integer(out.append(R"({"class":)"), one.class_id);
    members.text("label", one.label);
    append_totals(members, one.totals, count.kind);
    out += '}';
  });
  if (count.kind == RegionKind::Zone) {
    members.list("occupants", count.occupants, [&](const Occupant& one) {
      append_integer(out.append(R"({"track":)"), one.track);
      members.whole("class", one.class_id);
      members.text("label", one.label);
      members.real("dwell_seconds", count.time - one.since, kDwellDecimals);
      out += '}';
    });
  }
  return out += '}';
}

}  // namespace zerohop
