#include "server/status.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "server/documents.hpp"
#include "zerohop/json.hpp"
#include "zerohop/version.hpp"

namespace zerohop::server {
namespace {

double to_tenths(double value) {
  return std::round(10 * value) / 10;
}

Json json_of(const StreamStats& stream, const Stats& stats, const Station& station) {
  const Monitor::Pulse pulse = station.monitor.pulse_of(stream.id);
  Json json = Json::parse(to_json(stream));
  json["fps"] = to_tenths(pulse.fps);
  json["latency_ms"] = {{"p50", to_tenths(1000 * pulse.median_latency)},
                        {"max", to_tenths(1000 * pulse.worst_latency)}};
  Json& counts = json["counts"] = Json::array();
  for (const RegionCount& count : stats.counts) {
    if (count.stream == stream.id) {
      counts.push_back(Json::parse(to_json(count)));
    }
  }
  return json;
}

Json all_streams(const Stats& stats, const Station& station) {
  Json streams = Json::array();
  for (const StreamStats& stream : stats.streams) {
    streams.push_back(json_of(stream, stats, station));
  }
  return streams;
}

}  // namespace

std::string status_json(const Station& station) {
  const Stats stats = station.site.stats();
  const Options& options = station.options;
  Json stages = Json::array();
  for (const StageStats& stage : stats.stages) {
    stages.push_back({{"name", stage.name},
                      {"node", stage.node},
                      {"frames", stage.frames},
                      {"seconds", stage.seconds}});
  }
  Json deliveries = Json::array();
  for (const DeliveryStats& delivery : stats.deliveries) {
    deliveries.push_back(Json::parse(to_json(delivery)));
  }
  return json_text({{"zerohop", version()},
                    {"device", to_string(stats.device)},
                    {"model", options.model},
                    {"labels", options.classes.labels},
                    {"takes_streams", options.takes_streams},
                    {"counts", options.counts},
                    {"run_seconds", stats.run_seconds},
                    {"frames", stats.frames},
                    {"dropped_frames", stats.dropped_frames},
                    {"last_event", station.monitor.last_number()},
                    {"streams", all_streams(stats, station)},
                    {"stages", stages},
                    {"deliveries", deliveries}});
}

std::string streams_json(const Station& station) {
  return json_text(all_streams(station.site.stats(), station));
}

std::string stream_json(const Station& station, const std::string& name) {
  return json_text(json_of(station.site.stream(name), station.site.stats(), station));
}

std::string error_json(const Error& error) {
  return json_text({{"code", error.code()}, {"cause", error.cause()}, {"remedy", error.remedy()}});
}

}  // namespace zerohop::server
