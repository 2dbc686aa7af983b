#include <cerrno>
#include <fstream>
#include <system_error>

#include <fmt/format.h>

#include "choices.hpp"
#include "json_text.hpp"
#include "summary.hpp"
#include "zerohop/json.hpp"
#include "zerohop/version.hpp"

namespace zerohop::cli {
namespace {

Json stages_json(const Summary& summary) {
  Json stages = Json::array();
  for (const StageStats& stage : summary.stats.stages) {
    const StageTimes times = summary.times_of(stage);
    stages.push_back({{"name", stage.name},
                      {"node", stage.node},
                      {"batches", stage.batches},
                      {"frames", stage.frames},
                      {"total_ms", times.total_ms},
                      {"per_batch_ms", times.per_batch_ms},
                      {"per_frame_ms", times.per_frame_ms},
                      {"share", times.share}});
  }
  return stages;
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json edges_json(const Stats& stats) {
  Json edges = Json::array();
  for (const EdgeStats& edge : stats.edges) {
    edges.push_back({{"from", text_or_null(edge.from)},
                     {"to", text_or_null(edge.to)},
                     {"offered", edge.offered},
                     {"delivered", edge.delivered},
                     {"dropped", edge.dropped},
                     {"blocked_ms", 1000 * edge.blocked_seconds}});
  }
  return edges;
}

// An error's own pipeline has the command's counting node in it, which no file can hold.
Json pipeline_json(const Graph& graph) {
  try {
    return Json::parse(graph.to_json());
  } catch (const Error& /*unsaveable*/) {
    return {};
  }
}

Json errors_json(const Stats& stats) {
  Json errors = Json::array();
  for (const Error& error : stats.errors) {
    errors.push_back({{"code", error.code()},
                      {"cause", error.cause()},
                      {"remedy", error.remedy()},
                      {"node", text_or_null(error.node())},
                      {"seen", text_or_null(error.seen())},
                      {"expected", text_or_null(error.expected())}});
  }
  return errors;
}

template <class Item>
Json list_json(const std::vector<Item>& items) {
  Json list = Json::array();
  for (const Item& item : items) {
    list.push_back(Json::parse(zerohop::to_json(item)));
  }
  return list;
}

Json to_json(const Summary& summary, const Graph& graph) {
  const Stats& stats = summary.stats;
  const Latency& latency = stats.latency;
  const HotAllocations& hot = stats.hot_allocations;
  return {{"zerohop", version()},
          {"device", to_string(stats.device)},
          {"frames", stats.frames},
          {"dropped_frames", stats.dropped_frames},
          {"objects", summary.objects},
          {"interrupted", summary.interrupted},
          {"startup_seconds", stats.startup_seconds},
          {"run_seconds", stats.run_seconds},
          {"fps", summary.fps()},
          {"latency_ms",
           {{"p50", 1000 * latency.p50},
            {"p90", 1000 * latency.p90},
            {"p99", 1000 * latency.p99},
            {"max", 1000 * latency.max}}},
          {"streams", list_json(stats.streams)},
          {"counts", list_json(stats.counts)},
          {"deliveries", list_json(stats.deliveries)},
          {"stages", stages_json(summary)},
          {"edges", edges_json(stats)},
          {"choices", choices_json(stats.choices)},
          {"bytes_to_device", stats.bytes_to_device},
          {"bytes_to_host", stats.bytes_to_host},
          {"hot_allocations", {{"device", hot.device}, {"pinned", hot.pinned}, {"host", hot.host}}},
          {"warm_ups", stats.warm_ups},
          {"outputs", stats.outputs},
          {"warnings", stats.warnings},
          {"errors", errors_json(stats)},
          {"pipeline", pipeline_json(graph)}};
}

}  // namespace

void write_summary_json(const Summary& summary, const Graph& graph,
                        const std::filesystem::path& path) {
  std::error_code reported_below;
  std::filesystem::create_directories(path.parent_path(), reported_below);
  std::ofstream file(path);
  file << json_text(to_json(summary, graph));
  file.close();
  if (!file) {
    throw Error("io.unwritable",
                fmt::format("cannot write '{}' ({})", path.string(),
                            std::generic_category().message(errno)),
                "choose a place that you may write to");
  }
}

}  // namespace zerohop::cli
