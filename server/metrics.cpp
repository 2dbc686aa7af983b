#include "server/metrics.hpp"

#include <initializer_list>
#include <map>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "server/documents.hpp"

namespace zerohop::server {
namespace {

using Labelling = std::initializer_list<std::pair<const char*, std::string_view>>;

std::string escaped(std::string_view value) {
  // By way of JSON, which mends bytes that are not UTF-8.
  const std::string text = Json::parse(json_text(Json(value)));
  std::string out;
  for (const char letter : text) {
    out += letter == '\\' || letter == '"' || letter == '\n' ? "\\" : "";
    out += letter == '\n' ? 'n' : letter;
  }
  return out;
}

/// Takes values in any order, and gives each metric's together. Those of the same labels add up.
class Exposition {
 public:
  template <class Number>
  void add(const std::string& name, const char* help, Labelling labels, Number value) {
    std::string text;
    for (const auto& [label, words] : labels) {
      text += fmt::format("{}{}=\"{}\"", text.empty() ? "{" : ",", label, escaped(words));
    }
    Metric& metric = metrics_["zerohop_" + name];
    metric.help = help;
    metric.values[text.empty() ? text : text + "}"] += static_cast<double>(value);
  }

  std::string text() const {
    std::string out;
    for (const auto& [name, metric] : metrics_) {
      out += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, metric.help,
                         name.ends_with("_total") ? "counter" : "gauge");
      for (const auto& [labels, value] : metric.values) {
        out += fmt::format("{}{} {}\n", name, labels, value);
      }
    }
    return out;
  }

 private:
  struct Metric {
    const char* help = "";
    std::map<std::string, double> values;
  };

  std::map<std::string, Metric> metrics_;
};

void add_stream(Exposition& out, const StreamStats& stream, const Monitor::Pulse& pulse) {
  const Labelling own{{"stream", stream.name}};
  out.add("stream_up", "1 while its frames are decoded.", own,
          stream.state == StreamState::Running);
  out.add("stream_frames_total", "Frames analysed.", own, stream.frames);
  out.add("stream_dropped_frames_total", "Frames that gave way.", own, stream.dropped_frames);
  out.add("stream_damaged_frames_total", "Frames that came with holes.", own,
          stream.damaged_frames);
  out.add("stream_connections_total", "Connections made.", own, stream.connections);
  out.add("stream_latency_seconds", "From packet to result: the median of the last two seconds.",
          own, pulse.median_latency);
  out.add("stream_worst_latency_seconds", "The most of the last two seconds.", own,
          pulse.worst_latency);
}

void add_count(Exposition& out, const RegionCount& count) {
  for (const ClassTotals& one : count.by_class) {
    const Totals& totals = one.totals;
    if (count.kind == RegionKind::Line) {
      for (const auto& [direction, value] : {std::pair{"in", totals.in}, {"out", totals.out}}) {
        out.add("line_crossings_total", "Objects that crossed.",
                {{"stream", count.stream_name},
                 {"line", count.name},
                 {"class", one.label},
                 {"direction", direction}},
                value);
      }
      continue;
    }
    const Labelling own{{"stream", count.stream_name}, {"zone", count.name}, {"class", one.label}};
    out.add("zone_entries_total", "Objects that came in.", own, totals.in);
    out.add("zone_exits_total", "Objects that left.", own, totals.out);
    out.add("zone_occupancy", "Objects in it now.", own, totals.in - totals.out);
    out.add("zone_dwell_seconds_total", "The stays of those that left.", own, totals.dwell_seconds);
  }
}

void add_delivery(Exposition& out, const DeliveryStats& delivery) {
  const Labelling own{{"target", delivery.target}};
  out.add("delivery_up", "1 while connected.", own, delivery.is_connected);
  out.add("delivery_sent_total", "Messages or frames sent.", own, delivery.sent);
  out.add("delivery_waiting", "Messages that wait.", own, delivery.waiting);
  out.add("delivery_lost_total", "Messages or frames lost.", own, delivery.lost);
  out.add("delivery_lost_events_total", "Events among those.", own, delivery.lost_events);
}

}  // namespace

std::string metrics_text(const Station& station) {
  const Stats stats = station.site.stats();
  Exposition out;
  out.add("frames_total", "Frames analysed, of all streams.", {}, stats.frames);
  out.add("dropped_frames_total", "Frames left out, of all streams.", {}, stats.dropped_frames);
  out.add("pictures_encoded_total", "Previews and snapshots made.", {},
          station.previews.encoded() + station.snapshots.encoded());
  for (const StageStats& stage : stats.stages) {
    out.add("stage_seconds_total", "Time at work.", {{"node", stage.node}, {"stage", stage.name}},
            stage.seconds);
  }
  for (const StreamStats& stream : stats.streams) {
    add_stream(out, stream, station.monitor.pulse_of(stream.id));
  }
  for (const RegionCount& count : stats.counts) {
    add_count(out, count);
  }
  for (const DeliveryStats& delivery : stats.deliveries) {
    add_delivery(out, delivery);
  }
  return out.text();
}

}  // namespace zerohop::server
