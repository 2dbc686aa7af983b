#pragma once

#include <string>
#include <string_view>

#include "zerohop/nodes.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// One text format for results. docs/outputs.md describes them.
struct ResultSyntax {
  std::string_view name;
  std::string_view header;
  /// Appends whole lines.
  void (*append)(std::string& out, const Sample& sample);

  static ResultSyntax of(nodes::ResultFormat format);
};

}  // namespace zerohop
