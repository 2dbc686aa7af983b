#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "engine/onnx_file.hpp"
#include "support/checks.hpp"

namespace zerohop::testing {

using Integers = std::vector<std::int64_t>;
using Names = std::vector<std::string>;
using Attributes = std::map<std::string, std::variant<int, float, Integers, std::string>>;

/// Writes small ONNX files with seeded weights. Values are known by their names.
class ModelBuilder {
 public:
  /// `type` is that of inputs, outputs and weights.
  explicit ModelBuilder(int opset = 17, DataType type = DataType::Float32, unsigned seed = 1);

  std::string input(const Shape& shape) { return input(shape, type_); }
  std::string input(const Shape& shape, DataType type);
  /// Its extents are left open.
  void output(const std::string& name, int rank);
  void output(const std::string& name, const Shape& shape, DataType type);
  /// These declare no shape at all.
  std::string unranked_input();
  void unranked_output(const std::string& name);
  void metadata(const std::string& key, const std::string& value);

  std::string constant(DataType type, const Shape& shape, const void* data);
  std::string integers(const Integers& values);
  std::string integer(std::int64_t value);
  std::string floats(const Shape& shape, const std::vector<float>& values);
  /// Float32 whatever the model's type, as Resize wants.
  std::string scales(const std::vector<float>& values);
  std::string noise(const Shape& shape, float deviation = 1);

  std::string node(const std::string& type, const Names& inputs, const Attributes& attributes = {});
  Names node_with_outputs(int count, const std::string& type, const Names& inputs,
                          const Attributes& attributes);

  /// Padded so that only the stride shrinks the image, unless `attributes` says otherwise.
  std::string conv(const std::string& image, int channels, int filters, int size = 1,
                   int stride = 1, int groups = 1, Attributes attributes = {});
  /// From now on, convolutions store their weights as int8, with a scale for each filter.
  void quantize_weights() { quantizes_weights_ = true; }
  /// A QuantizeLinear and its DequantizeLinear. `type` is Int8 or UInt8.
  std::string rounded(const std::string& value, float scale, int zero_point = 0,
                      DataType type = DataType::Int8);
  std::string silu(const std::string& value);

  void reverse_nodes();
  /// Moves the floating-point weights into `file`, and has the model look for them at `location`.
  void move_weights(const std::filesystem::path& file, const std::string& location);

  /// The file lasts as long as this builder.
  std::filesystem::path save() const;
  std::shared_ptr<const OnnxFile> load() const { return OnnxFile::load(save()); }
  const ScratchFolder& folder() const { return folder_; }

 private:
  std::string fresh_name() { return "v" + std::to_string(names_++); }
  std::string integer_noise(const Shape& shape, float deviation);

  ScratchFolder folder_;
  std::shared_ptr<onnx::ModelProto> model_;
  DataType type_;
  std::mt19937 random_;
  int names_ = 0;
  bool quantizes_weights_ = false;
};

}  // namespace zerohop::testing
