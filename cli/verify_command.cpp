#include "verify_command.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "choices.hpp"
#include "json_text.hpp"
#include "terminal.hpp"

namespace zerohop::cli {
namespace {

/// Rounded down, so that a share that falls short never reads as enough.
std::string percent(double share) {
  constexpr double kRoundingError = 1e-9;
  return fmt::format("{:.1f}%", std::floor(1000 * share + kRoundingError) / 10);
}

std::string as_text(const Verification& result) {
  std::string text;
  const auto add_line = [&text](const std::string& line) { text += printable(line) + "\n"; };
  const auto add_side = [&](std::string_view title, const Verification::Side& side) {
    add_line(fmt::format("{}: {}, {} with no match", title, counted(side.objects, "object"),
                         side.unmatched));
    std::ranges::for_each(lines_of(side.run.choices), add_line);
    add_line("");
  };
  add_side("Fast path", result.fast);
  add_side("Reference", result.reference);
  if (result.agreement) {
    add_line(fmt::format("They agree on {} of the objects in {}", percent(*result.agreement),
                         counted(result.frames, "frame")));
    const std::string overlap =
        result.mean_iou > 0 ? fmt::format("a mean IoU of {:.4f}, and ", result.mean_iou) : "";
    add_line(fmt::format("Matches have {}scores within {:.4f}", overlap,
                         result.largest_score_difference));
  }
  if (const auto& worst = result.worst_frame) {
    add_line(fmt::format("The worst is frame {} of '{}', with {} unmatched", worst->frame,
                         worst->source, worst->unmatched));
  }
  return text;
}

Json as_json(const Verification& result) {
  const auto side_json = [](const Verification::Side& side) -> Json {
    return {{"objects", side.objects},
            {"unmatched", side.unmatched},
            {"choices", choices_json(side.run.choices)}};
  };
  Json worst_frame;
  if (const auto& worst = result.worst_frame) {
    worst_frame = {
        {"source", worst->source}, {"frame", worst->frame}, {"unmatched", worst->unmatched}};
  }
  return {{"frames", result.frames},
          {"agreement", or_null(result.agreement)},
          {"mean_iou", result.mean_iou},
          {"largest_score_difference", result.largest_score_difference},
          {"worst_frame", worst_frame},
          {"fast", side_json(result.fast)},
          {"reference", side_json(result.reference)}};
}

bool has_one_path(const Verification& result) {
  const auto backend = [](const Stats& run) {
    const auto found = std::ranges::find(run.choices, "backend", &Choice::subject);
    return found == run.choices.end() ? "" : found->choice;
  };
  return result.fast.run.device.kind() == DeviceKind::Cpu &&
         backend(result.fast.run) == backend(result.reference.run);
}

void require_agreement(const Verification& result, double least) {
  if (!result.agreement) {
    throw Error("model.unverified", "neither path finds an object, so there is nothing to compare",
                "use footage that has some, or a lower --conf");
  }
  if (*result.agreement < least) {
    const std::string seen = percent(*result.agreement);
    const std::string expected = fmt::format("{:.6g}%", 100 * least);
    throw Error(
        "model.unverified",
        fmt::format("the paths agree on {} of the objects, and {} is asked for", seen, expected),
        "try --decode software, and then another --precision or --backend, to find the "
        "cause")
        .with_values(seen, expected);
  }
}

}  // namespace

void verify(const VerifyArguments& arguments) {
  if (!(arguments.least_agreement >= 0 && arguments.least_agreement <= 1)) {
    throw Error("misconfig.option",
                fmt::format("--min-agreement cannot be {}", arguments.least_agreement),
                "use a share from 0 to 1");
  }
  VerifyOptions options = arguments.options;
  options.on_progress = [](const Stats& stats) { show_status(progress_of(stats)); };
  const Verification result =
      Model(arguments.model, arguments.model_options).verify(arguments.inputs, options);
  clear_status();
  print(arguments.json ? json_text(as_json(result)) : as_text(result));
  if (has_one_path(result)) {
    say("warning: the fast path is the reference here, so this shows only that runs repeat");
  }
  require_agreement(result, arguments.least_agreement);
}

}  // namespace zerohop::cli
