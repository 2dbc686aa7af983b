#include "model_commands.hpp"

#include <system_error>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "json_text.hpp"
#include "labels_file.hpp"
#include "terminal.hpp"
#include "zerohop/error.hpp"

namespace zerohop::cli {
namespace {

namespace fs = std::filesystem;

/// Null for a network of no known family.
Json manifest_of(const Model& model) {
  try {
    return Json::parse(model.manifest());
  } catch (const Error& error) {
    if (error.code() != "model.unknown_layout") {
      throw;
    }
    return nullptr;
  }
}

Json specs_json(const std::vector<TensorSpec>& specs) {
  Json list = Json::array();
  for (const TensorSpec& spec : specs) {
    Json shape = Json::array();
    for (const std::int64_t extent : spec.shape) {
      shape.push_back(extent == Shape::kDynamic ? Json() : Json(extent));
    }
    list.push_back({{"name", spec.name}, {"type", to_string(spec.type)}, {"shape", shape}});
  }
  return list;
}

std::string as_json(const Model& model) {
  const Json json{{"name", model.name().string()},
                  {"inputs", specs_json(model.input_specs())},
                  {"outputs", specs_json(model.output_specs())},
                  {"manifest", manifest_of(model)},
                  {"metadata", model.metadata()}};
  return json_text(json);
}

/// Such as `fit letterbox, mean [0,0,0]`.
std::string settings_of(const Json& object) {
  std::vector<std::string> settings;
  for (const auto& [key, value] : object.items()) {
    settings.push_back(key + " " + (value.is_string() ? value.get<std::string>() : value.dump()));
  }
  return fmt::format("{}", fmt::join(settings, ", "));
}

std::string as_text(const Model& model) {
  std::string text;
  const auto row = [&text](std::string_view title, std::string_view value) {
    text += fmt::format("{:<12}{}\n", title, printable(value));
  };
  const auto spec_rows = [&row](std::string_view title, const std::vector<TensorSpec>& specs) {
    for (const TensorSpec& spec : specs) {
      row(title, fmt::format("{} {} {}", spec.name, to_string(spec.type), to_string(spec.shape)));
    }
  };
  spec_rows("input", model.input_specs());
  spec_rows("output", model.output_specs());

  if (Json manifest = manifest_of(model); manifest.is_null()) {
    row("family", "unknown; a package's manifest can say how to run it");
  } else {
    row("family", model.family());
    row("task", manifest["task"].get<std::string>());
    row("size", fmt::format("{}x{}", model.input_size().width, model.input_size().height));
    for (const char* shown : {"width", "height", "size_multiple"}) {
      manifest["input"].erase(shown);
    }
    row("preprocess", settings_of(manifest["input"]));
    Json others = Json::object();
    for (const auto& [key, value] : manifest["head"].items()) {
      if (value.is_object()) {
        row(key, settings_of(value));
      } else if (value.is_boolean()) {
        row(key, value.get<bool>() ? "yes" : "no");
      } else {
        others[key] = value;
      }
    }
    if (!others.empty()) {
      row("head", settings_of(others));
    }
    if (!model.labels().empty()) {
      row("labels", fmt::format("{}: {}", model.labels().size(), fmt::join(model.labels(), ", ")));
    }
  }
  for (const auto& [key, value] : model.metadata()) {
    row("metadata", fmt::format("{}: {}", key, value));
  }
  return text;
}

}  // namespace

void inspect(const InspectArguments& arguments) {
  const Model model(arguments.model, arguments.options);
  clear_status();
  print(arguments.json ? as_json(model) : as_text(model));
}

void pack(const PackArguments& arguments) {
  ModelOptions options = arguments.options;
  if (arguments.labels) {
    if (std::error_code ignored; fs::equivalent(*arguments.labels, arguments.output, ignored)) {
      throw Error("io.would_overwrite",
                  fmt::format("the output '{}' is also an input", arguments.output.string()),
                  "choose another output");
    }
    options.labels = read_labels(*arguments.labels);
  }
  Model(arguments.model, options).save(arguments.output);
  clear_status();
  say("Saved " + arguments.output.string());
}

}  // namespace zerohop::cli
