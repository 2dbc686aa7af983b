// What is measured of a model, and of the machine.

#include "bindings.hpp"
#include "fields.hpp"
#include "gil.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;

void bind_benchmark(nb::module_& module) {
  bind_record<BenchmarkPass>(
      module, "BenchmarkPass", "One way of timing a network.",
      field("backend", &BenchmarkPass::backend), field("detail", &BenchmarkPass::detail),
      field("batch", &BenchmarkPass::batch),
      field("startup_seconds", &BenchmarkPass::startup_seconds),
      field("frames", &BenchmarkPass::frames), field("seconds", &BenchmarkPass::seconds),
      field("latency", &BenchmarkPass::latency, "Of a batch."))
      .def_prop_ro("fps", &BenchmarkPass::fps);
  bind_record<LayerTime>(module, "LayerTime", "What one layer takes.",
                         field("name", &LayerTime::name), field("operation", &LayerTime::operation),
                         field("kernel", &LayerTime::kernel),
                         field("seconds", &LayerTime::seconds, "For each frame."));
  bind_record<Telemetry>(
      module, "Telemetry", "The whole GPU's. A value is None where the card has no such sensor.",
      field("status", &Telemetry::status, "'measured', or why nothing was."),
      field("mean_watts", &Telemetry::mean_watts), field("max_celsius", &Telemetry::max_celsius),
      field("mean_utilisation", &Telemetry::mean_utilisation),
      field("joules_per_frame", &Telemetry::joules_per_frame));
  bind_record<Benchmark>(
      module, "Benchmark",
      "How fast a network runs alone, on inputs that are already on the device.",
      field("model", &Benchmark::model), field("hash", &Benchmark::hash),
      field("device", &Benchmark::device), field("device_name", &Benchmark::device_name),
      field("inputs", &Benchmark::inputs, "Of one frame."),
      field("latency", &Benchmark::latency, "One frame at a time, each awaited."),
      field("throughput", &Benchmark::throughput,
            "Full batches, with the next one always enqueued."),
      field("telemetry", &Benchmark::telemetry),
      field("layers_status", &Benchmark::layers_status, "'measured', or why `layers` is empty."),
      field("layers", &Benchmark::layers))
      .def("to_json", &Benchmark::to_json)
      .def("to_yaml", &Benchmark::to_yaml)
      .def("save", &Benchmark::save, "path"_a, "As JSON or YAML, by the name's ending.");
}

void bind_accuracy(nb::module_& module) {
  bind_record<ClassAccuracy>(module, "ClassAccuracy", "One class's average precision.",
                             field("class_id", &ClassAccuracy::class_id),
                             field("label", &ClassAccuracy::label),
                             field("objects", &ClassAccuracy::objects),
                             field("ap", &ClassAccuracy::ap), field("ap50", &ClassAccuracy::ap50));
  bind_record<Evaluation>(
      module, "Evaluation", "COCO's measures of boxes, each from 0 to 1.",
      field("images", &Evaluation::images), field("objects", &Evaluation::objects),
      field("map", &Evaluation::map), field("map50", &Evaluation::map50),
      field("map75", &Evaluation::map75), field("map_small", &Evaluation::map_small),
      field("map_medium", &Evaluation::map_medium), field("map_large", &Evaluation::map_large),
      field("recall", &Evaluation::recall), field("classes", &Evaluation::classes),
      field("warnings", &Evaluation::warnings), field("run", &Evaluation::run));

  using Side = Verification::Side;
  using Frame = Verification::Frame;
  bind_record<Side>(module, "VerifiedPath", "What one of the two paths found.",
                    field("objects", &Side::objects),
                    field("unmatched", &Side::unmatched, "Those that the other has no match for."),
                    field("run", &Side::run));
  bind_record<Frame>(module, "VerifiedFrame", "A frame on which the two paths differ.",
                     field("source", &Frame::source), field("frame", &Frame::frame),
                     field("unmatched", &Frame::unmatched));
  bind_record<Verification>(
      module, "Verification", "How far the fast path agrees with ONNX Runtime on the CPU.",
      field("frames", &Verification::frames), field("fast", &Verification::fast),
      field("reference", &Verification::reference),
      field("agreement", &Verification::agreement,
            "The lower of the two shares of objects that have a match."),
      field("mean_iou", &Verification::mean_iou),
      field("largest_score_difference", &Verification::largest_score_difference),
      field("worst_frame", &Verification::worst_frame));

  bind_record<QuantizeProgress>(module, "QuantizeProgress", "How far Model.quantize has come.",
                                field("step", &QuantizeProgress::step),
                                field("fraction", &QuantizeProgress::fraction, "Of this step."));
  bind_record<QuantizeReport>(module, "QuantizeReport",
                              "What was quantised, and how the two models compare.",
                              field("frames", &QuantizeReport::frames),
                              field("convolutions", &QuantizeReport::convolutions),
                              field("int8_convolutions", &QuantizeReport::int8_convolutions),
                              field("int8_share", &QuantizeReport::int8_share,
                                    "Of the multiplications in all convolutions."),
                              field("original_objects", &QuantizeReport::original_objects),
                              field("quantized_objects", &QuantizeReport::quantized_objects),
                              field("matched_objects", &QuantizeReport::matched_objects),
                              field("mean_iou", &QuantizeReport::mean_iou));
}

void bind_system(nb::module_& module) {
  bind_record<GpuInfo>(module, "GpuInfo", "One card.", field("device", &GpuInfo::device),
                       field("name", &GpuInfo::name),
                       field("capability_major", &GpuInfo::capability_major),
                       field("capability_minor", &GpuInfo::capability_minor),
                       field("memory_bytes", &GpuInfo::memory_bytes));
  bind_record<Component>(
      module, "Component", "Something that zerohop uses where a machine has it.",
      field("name", &Component::name), field("available", &Component::available),
      field("detail", &Component::detail, "Its version, or why it is not available."),
      field("remedy", &Component::remedy));
  bind_record<SystemInfo>(
      module, "SystemInfo", "What this machine offers.", field("gpus", &SystemInfo::gpus),
      field("libraries", &SystemInfo::libraries), field("decoders", &SystemInfo::decoders),
      field("encoders", &SystemInfo::encoders), field("backends", &SystemInfo::backends));
  module.def(
      "system_info", [] { return without_gil(system_info); },
      "Loads and tries each part, as `zerohop doctor` does. That starts the GPU.");
}

}  // namespace

void bind_reports(nb::module_& module) {
  bind_benchmark(module);
  bind_accuracy(module);
  bind_system(module);
}

}  // namespace zerohop::python
