// Runs a pipeline file for tests/cli/pipelines.py, and writes each output's first result into
// FOLDER/OUTPUT/: the files `region` and `image`, and one for each tensor, named by its spec.
// With more arguments it first pushes the tensor "x", whose elements it reads from standard input.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "zerohop/zerohop.hpp"

namespace zerohop {
namespace {

DataType type_named(const std::string& name) {
  for (int index = 0; index <= static_cast<int>(DataType::Float64); ++index) {
    if (to_string(static_cast<DataType>(index)) == name) {
      return static_cast<DataType>(index);
    }
  }
  throw std::runtime_error(name + " is no type");
}

/// `words` are its type, and then its extents.
Tensor read_tensor(std::span<const std::string> words) {
  std::vector<std::int64_t> extents;
  for (const std::string& word : words.subspan(1)) {
    extents.push_back(std::stoll(word));
  }
  Tensor tensor = Tensor::allocate(type_named(words[0]), Shape(extents));
  std::cin.exceptions(std::ios::failbit);
  std::cin.read(tensor.data<char>(), static_cast<std::streamsize>(tensor.buffer().size()));
  return tensor;
}

void write(const std::filesystem::path& path, const Buffer& bytes) {
  std::ofstream(path, std::ios::binary)
      .write(bytes.as<char>(), static_cast<std::streamsize>(bytes.size()));
}

void dump(const Sample& sample, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "region") << to_string(sample.region());
  if (sample.image()) {
    write(folder / "image", sample.image().buffer());
  }
  for (const auto& [name, tensor] : sample.tensors()) {
    write(folder / to_string({name, tensor.type(), tensor.shape()}), tensor.buffer());
  }
}

void run_and_dump(std::span<const std::string> words) {
  const Graph graph = Graph::load(words[0]);
  Run run = graph.build();
  if (words.size() > 2) {
    run.push(Tensors{{"x", read_tensor(words.subspan(2))}});
  }
  for (const NodeInfo& node : graph.nodes()) {
    if (node.type == nodes::Output::kType) {
      dump(run.pull(node.name).sample, std::filesystem::path(words[1]) / node.name);
    }
  }
}

}  // namespace
}  // namespace zerohop

int main(int count, char** arguments) try {
  if (count < 3) {
    std::cerr << "usage: dump_results PIPELINE.json FOLDER [TYPE EXTENT...]\n";
    return 2;
  }
  zerohop::run_and_dump(std::vector<std::string>(arguments + 1, arguments + count));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
