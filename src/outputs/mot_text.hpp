#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/object.hpp"

namespace zerohop {

struct MotRow {
  /// Counted from 1.
  std::int64_t frame = 0;
  Object object;
};

/// Reads `frame,id,left,top,width,height,score[,...]` rows, and returns them in order of frame.
/// It takes what editors and spreadsheets do to such a file. `source` names it in errors.
std::vector<MotRow> parse_mot_text(std::string_view text, const std::string& source);

}  // namespace zerohop
