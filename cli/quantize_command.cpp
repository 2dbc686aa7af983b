#include "quantize_command.hpp"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "terminal.hpp"

namespace zerohop::cli {
namespace {

/// Scores near the threshold fall either way, so even a good model misses a few.
constexpr double kPoorAgreement = 0.8;

std::string_view title_of(QuantizeProgress::Step step) {
  switch (step) {
    case QuantizeProgress::Step::Reading:
      return "Reading frames";
    case QuantizeProgress::Step::Calibrating:
      return "Calibrating";
    case QuantizeProgress::Step::Searching:
      return "Trying each layer";
    case QuantizeProgress::Step::Comparing:
      break;
  }
  return "Comparing with the original";
}

void tell(const QuantizeReport& report) {
  say(fmt::format("{} of {} convolutions are INT8, with {:.0f}% of the multiplications",
                  report.int8_convolutions, report.convolutions, 100 * report.int8_share));
  const std::string frames = counted(report.frames, "frame");
  if (report.original_objects == 0) {
    say(
        fmt::format("warning: the original finds no object in the {}, so INT8 may miss some; "
                    "calibrate on footage that has them",
                    frames));
    return;
  }
  say(
      fmt::format("In the {} it finds {} of the original's {} objects, with a mean IoU of {:.2f}, "
                  "and {} more",
                  frames, report.matched_objects, report.original_objects, report.mean_iou,
                  report.quantized_objects - report.matched_objects));
  const std::int64_t most = std::max(report.original_objects, report.quantized_objects);
  if (static_cast<double>(report.matched_objects) < kPoorAgreement * static_cast<double>(most)) {
    say("warning: the two models often disagree; check the results before you rely on them");
  }
}

}  // namespace

void quantize(const QuantizeArguments& arguments) {
  QuantizeOptions options = arguments.options;
  options.on_progress = [shown = std::string()](const QuantizeProgress& progress) mutable {
    const std::string status =
        fmt::format("{}  {}", progress_bar(progress.fraction), title_of(progress.step));
    if (status != shown) {
      show_status(shown = status);
    }
  };
  const QuantizeReport report = Model(arguments.model, arguments.model_options)
                                    .quantize(arguments.inputs, arguments.output, options);
  clear_status();
  tell(report);
  say("Saved " + arguments.output.string());
}

}  // namespace zerohop::cli
