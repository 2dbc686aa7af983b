#include "model/model_file.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include <fmt/format.h>

#include "core/files.hpp"
#include "model/archive.hpp"
#include "model/hub/cache.hpp"
#include "model/resize/resize.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifestName = "manifest.json";
constexpr const char* kNetworkName = "network.onnx";
constexpr std::int64_t kLargestManifest = std::int64_t{4} << 20;

/// Quoted so that a shell takes it as one word.
std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) {
    return text;
  }
  std::string word = "'";
  for (const char character : text) {
    word += character == '\'' ? "'\\''" : std::string(1, character);
  }
  return word + "'";
}

void refuse_checkpoint(const fs::path& path) {
  if (path.extension() == ".pt" || path.extension() == ".pth") {
    throw Error("model.not_onnx", quoted(path) + " is a PyTorch checkpoint, not an ONNX file",
                fmt::format("export it first; for an Ultralytics model run: yolo export model={} "
                            "format=onnx",
                            shell_word(path)));
  }
}

ModelFile open_package(std::string_view bytes, const fs::path& path) {
  const auto files = read_archive(
      bytes, {{kManifestName, kLargestManifest}, {kNetworkName, OnnxFile::kMostBytes}}, path);
  const auto contents_of = [&](const char* name) -> std::string_view {
    if (!files.contains(name)) {
      throw Error("model.package", fmt::format("{} holds no {}", quoted(path), name),
                  fmt::format("make it with zerohop pack, or with tar from {} and {}",
                              kManifestName, kNetworkName));
    }
    return files.at(name);
  };
  // The manifest comes first, since a later version may hold other files.
  Manifest manifest = parse_manifest(contents_of(kManifestName), path);
  auto network = OnnxFile::parse(contents_of(kNetworkName), path, OnnxFile::Origin::Package);
  require_fit(manifest.layout, {*network, manifest.input, network->outputs});
  return {std::move(network), std::move(manifest)};
}

/// Nothing for a network of no known family.
std::optional<Layout> layout_of(const ModelFile& model, Size input) {
  try {
    return model.manifest ? model.manifest->layout
                          : recognise({*model.network, input, model.network->outputs});
  } catch (const Error& error) {
    if (error.code() != "model.unknown_layout") {
      throw;
    }
    return std::nullopt;
  }
}

/// Rewrites a detector that was exported for another size. Recipe::of judges all other cases.
void fit_to_size(ModelFile& model, const std::optional<Size>& wanted) {
  const std::optional<Size> exported = wanted ? exported_size(*model.network) : std::nullopt;
  if (!wanted || !exported || exported == wanted) {
    return;
  }
  const Size size = *wanted;
  const std::optional<Layout> layout = layout_of(model, *exported);
  if (!layout || layout->objects() == nullptr) {
    return;
  }
  if (layout->objects()->box_rule == BoxRule::Fractions) {
    throw fixed_size(*model.network, *exported, size, "its boxes are fractions of that size");
  }
  require_multiples(size, layout->size_multiple);
  model.network = resize::resized(*model.network, *exported, size);
  if (model.manifest) {
    model.manifest->input = size;
  }
}

void refuse_to_overwrite(const fs::path& input, const fs::path& output) {
  if (std::error_code ignored; fs::equivalent(input, output, ignored)) {
    throw Error("io.would_overwrite", fmt::format("the output {} is also an input", quoted(output)),
                "choose another output");
  }
}

}  // namespace

ModelFile ModelFile::load(const fs::path& name, const ModelOptions& options) {
  const fs::path path = hub::local_file(name, options);
  refuse_checkpoint(path);
  ModelFile model = parse(read_file(path, kMostNetworkBytes), path);
  model.name = name;
  fit_to_size(model, options.size);
  return model;
}

ModelFile ModelFile::from_bytes(std::string_view bytes, const ModelOptions& options) {
  ModelFile model = parse(bytes, OnnxFile::kInMemory);
  model.name = OnnxFile::kInMemory;
  fit_to_size(model, options.size);
  return model;
}

ModelFile ModelFile::parse(std::string_view bytes, const fs::path& path) {
  if (is_gzip(bytes) || has_package_name(path)) {
    return open_package(bytes, path);
  }
  using Origin = OnnxFile::Origin;
  auto network =
      OnnxFile::parse(bytes, path, path == OnnxFile::kInMemory ? Origin::Package : Origin::File);
  std::optional<Trimmed> adopted = adopt(network);
  if (!adopted) {
    return {.network = std::move(network)};
  }
  const Manifest& manifest = adopted->manifest;
  require_fit(manifest.layout, {*adopted->network, manifest.input, adopted->network->outputs});
  return {adopted->network, manifest};
}

bool has_package_name(const fs::path& path) {
  return path.native().ends_with(".tar.gz") || path.native().ends_with(".tgz");
}

void save_package(const OnnxFile& network, const Manifest& manifest, const fs::path& path) {
  refuse_to_overwrite(network.path, path);
  for (const fs::path& weights : network.weight_files) {
    refuse_to_overwrite(weights, path);
  }
  if (!has_package_name(path)) {
    throw Error("misconfig.option", fmt::format("{} is no name for a package", quoted(path)),
                "end it in .tar.gz");
  }
  const std::array files{ArchiveFile{kManifestName, to_json(manifest)},
                         ArchiveFile{kNetworkName, network.self_contained()}};
  const std::string& text = files[0].contents;
  if (std::ssize(text) > kLargestManifest) {
    throw Error("model.too_large",
                fmt::format("the manifest would have {} bytes, and the limit is {}", text.size(),
                            kLargestManifest),
                "use shorter labels")
        .with_values(std::to_string(text.size()), fmt::format("at most {}", kLargestManifest));
  }
  // What is written must open again.
  require_fit(parse_manifest(text, path).layout, {network, manifest.input, network.outputs});
  write_file_atomically(path, write_archive(files));
}

}  // namespace zerohop
