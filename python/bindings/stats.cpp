// What a run has done, and what a graph would do.

#include "bindings.hpp"
#include "errors.hpp"
#include "fields.hpp"

namespace zerohop::python {
namespace {

void bind_parts(nb::module_& module) {
  bind_record<StageStats>(
      module, "StageStats", "One step's work. A node may time several.",
      field("name", &StageStats::name), field("node", &StageStats::node),
      field("batches", &StageStats::batches), field("frames", &StageStats::frames),
      field("seconds", &StageStats::seconds, "Time at work, on the device that did the work."));
  bind_record<EdgeStats>(
      module, "EdgeStats",
      "Samples between two nodes. Always, offered = delivered + dropped + queued.",
      field("sender", &EdgeStats::from, "Empty for frames that are pushed."),
      field("receiver", &EdgeStats::to, "Empty for those that are pulled."),
      field("offered", &EdgeStats::offered), field("delivered", &EdgeStats::delivered),
      field("dropped", &EdgeStats::dropped), field("queued", &EdgeStats::queued),
      field("blocked_seconds", &EdgeStats::blocked_seconds,
            "How long the sender has waited for room."));
  bind_record<Stall>(module, "Stall", "Where frames have stopped.", field("sender", &Stall::from),
                     field("receiver", &Stall::to), field("reason", &Stall::reason));
  bind_record<Choice>(module, "Choice", "Something that was settled, such as a stream's decoder.",
                      field("subject", &Choice::subject), field("choice", &Choice::choice),
                      field("detail", &Choice::detail));
  bind_record<Latency>(module, "Latency", "In seconds, to within 2%.", field("p50", &Latency::p50),
                       field("p90", &Latency::p90), field("p99", &Latency::p99),
                       field("max", &Latency::max));
  bind_record<HotAllocations>(
      module, "HotAllocations", "Buffers allocated while no stream was starting or changing.",
      field("device", &HotAllocations::device), field("pinned", &HotAllocations::pinned),
      field("host", &HotAllocations::host));
  bind_record<StreamStats>(
      module, "StreamStats", "One of a VideoInput node's streams.", field("id", &StreamStats::id),
      field("name", &StreamStats::name), field("source", &StreamStats::source),
      field("device", &StreamStats::device), field("is_camera", &StreamStats::is_camera),
      field("state", &StreamStats::state),
      field("problem", &StreamStats::problem,
            "Why it is not running, if it was tried; or what was lost of a file."),
      field("codec", &StreamStats::codec), field("size", &StreamStats::size),
      field("frames", &StreamStats::frames), field("dropped_frames", &StreamStats::dropped_frames),
      field("damaged_frames", &StreamStats::damaged_frames),
      field("connections", &StreamStats::connections));
  bind_record<DeliveryStats>(
      module, "DeliveryStats", "What goes to one place on the network: frames, or messages.",
      field("target", &DeliveryStats::target), field("is_connected", &DeliveryStats::is_connected),
      field("problem", &DeliveryStats::problem), field("sent", &DeliveryStats::sent),
      field("waiting", &DeliveryStats::waiting), field("lost", &DeliveryStats::lost),
      field("lost_events", &DeliveryStats::lost_events));
}

void bind_plan(nb::module_& module) {
  bind_record<PlanStep>(
      module, "PlanStep", "One node, or a copy that the planner put in.",
      field("node", &PlanStep::node), field("type", &PlanStep::type),
      field("device", &PlanStep::device),
      field("fused", &PlanStep::fused, "The operations that it runs as one."),
      field("choices", &PlanStep::choices),
      field("layers", &PlanStep::layers, "A line for each kernel of the native engine."),
      field("bytes", &PlanStep::bytes,
            "The memory that it holds on a device, as far as is known."));
  bind_record<PlanData>(module, "PlanData", "Something that samples carry over an edge.",
                        field("kind", &PlanData::kind), field("spec", &PlanData::spec),
                        field("on_host", &PlanData::on_host),
                        field("on_device", &PlanData::on_device));
  bind_record<PlanEdge>(module, "PlanEdge", "The way from one step to another.",
                        field("sender", &PlanEdge::from), field("receiver", &PlanEdge::to),
                        field("data", &PlanEdge::data),
                        field("capacity", &PlanEdge::capacity,
                              "The most samples that wait on it. 0 keeps each stream's newest."));
  bind_record<ExecutionPlan>(
      module, "ExecutionPlan", "What a graph would do. `print` shows it.",
      field("device", &ExecutionPlan::device), field("batch", &ExecutionPlan::batch),
      field("steps", &ExecutionPlan::steps), field("edges", &ExecutionPlan::edges))
      .def("digest", &ExecutionPlan::digest, "Equal for equal plans, on any machine.")
      .def("to_json", &ExecutionPlan::to_json)
      .def("__str__", &ExecutionPlan::to_text);
}

}  // namespace

void bind_stats(nb::module_& module) {
  bind_parts(module);
  bind_record<Stats>(
      module, "Stats", "What a run has done so far.", field("device", &Stats::device),
      field("choices", &Stats::choices),
      field("frames", &Stats::frames, "Those that have left the last node."),
      field("dropped_frames", &Stats::dropped_frames),
      field("expected_frames", &Stats::expected_frames, "0 when any stream's length is unknown."),
      field("startup_seconds", &Stats::startup_seconds), field("run_seconds", &Stats::run_seconds),
      field("latency", &Stats::latency, "From the source to the end of the last node."),
      field("stages", &Stats::stages), field("edges", &Stats::edges),
      field("streams", &Stats::streams), field("counts", &Stats::counts),
      field("deliveries", &Stats::deliveries),
      field("stall", &Stats::stall, "Set while frames wait and none moves."),
      field("bytes_to_device", &Stats::bytes_to_device),
      field("bytes_to_host", &Stats::bytes_to_host),
      field("hot_allocations", &Stats::hot_allocations),
      field("warm_ups", &Stats::warm_ups, "How often a stream started or changed its size."),
      field("outputs", &Stats::outputs, "The files and folders that writers have opened."),
      field("warnings", &Stats::warnings),
      field("errors", &Stats::errors,
            "What stopped the run, if anything did, and then those that it went on after."));
  bind_plan(module);
}

}  // namespace zerohop::python
