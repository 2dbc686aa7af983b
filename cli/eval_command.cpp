#include "eval_command.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "choices.hpp"
#include "json_text.hpp"
#include "terminal.hpp"

namespace zerohop::cli {
namespace {

std::string as_text(const Evaluation& result) {
  std::size_t width = std::string_view("class").size();
  for (const ClassAccuracy& row : result.classes) {
    width = std::max(width, printable(row.label).size());
  }
  std::string text =
      fmt::format("{:<{}} {:>8} {:>8} {:>8}\n", "class", width, "objects", "AP50-95", "AP50");
  for (const ClassAccuracy& row : result.classes) {
    text += fmt::format("{:<{}} {:>8} {:>8.4f} {:>8.4f}\n", printable(row.label), width,
                        row.objects, row.ap, row.ap50);
  }
  const auto shown = [](const std::optional<double>& value) {
    return value ? fmt::format("{:.4f}", *value) : "none";
  };
  text += fmt::format("\n{} with {}\n", counted(result.images, "image"),
                      counted(result.objects, "object"));
  text += fmt::format("mAP50-95 {:.4f} (small {}, medium {}, large {})\n", result.map,
                      shown(result.map_small), shown(result.map_medium), shown(result.map_large));
  text += fmt::format("mAP50    {:.4f}\nmAP75    {:.4f}\nrecall   {:.4f}\n", result.map50,
                      result.map75, result.recall);
  return text;
}

Json as_json(const Evaluation& result) {
  Json classes = Json::array();
  for (const ClassAccuracy& row : result.classes) {
    classes.push_back({{"class", row.class_id},
                       {"label", row.label},
                       {"objects", row.objects},
                       {"ap", row.ap},
                       {"ap50", row.ap50}});
  }
  return {{"images", result.images},
          {"objects", result.objects},
          {"map", result.map},
          {"map50", result.map50},
          {"map75", result.map75},
          {"map_small", or_null(result.map_small)},
          {"map_medium", or_null(result.map_medium)},
          {"map_large", or_null(result.map_large)},
          {"recall", result.recall},
          {"classes", classes},
          {"choices", choices_json(result.run.choices)},
          {"warnings", result.warnings}};
}

}  // namespace

void evaluate(const EvalArguments& arguments) {
  EvaluateOptions options = arguments.options;
  options.on_progress = [](const Stats& stats) { show_status(progress_of(stats)); };
  const Evaluation result = Model(arguments.model, arguments.model_options)
                                .evaluate(arguments.images, arguments.labels, options);
  clear_status();
  print(arguments.json ? json_text(as_json(result)) : as_text(result));
  for (const std::string& warning : result.warnings) {
    say("warning: " + warning);
  }
}

}  // namespace zerohop::cli
