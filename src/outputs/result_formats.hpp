#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "zerohop/nodes.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

inline constexpr int kScoreDecimals = 5;
inline constexpr int kPixelDecimals = 2;
inline constexpr int kTimeDecimals = 6;

/// One text format for results. docs/outputs.md describes them. Each function appends whole lines.
class ResultSyntax {
 public:
  using Streams = std::span<const std::shared_ptr<const Stream>>;

  static std::unique_ptr<ResultSyntax> of(nodes::ResultFormat format);
  virtual ~ResultSyntax() = default;

  virtual void begin(std::string& /*out*/) {}
  virtual void append(std::string& out, const Sample& sample) = 0;
  virtual void end(std::string& /*out*/, Streams /*streams*/) {}
};

/// With commas between.
void append_pixels(std::string& out, std::initializer_list<float> values);
/// The corner, width and height.
void append_rectangle(std::string& out, const Box& box);
/// The start of a JSON object, up to its score.
void append_json_class(std::string& out, int class_id, std::string_view label, float score);

}  // namespace zerohop
