#pragma once

#include "core/json_field.hpp"
#include "model/layout.hpp"

// A manifest's `head`, whose keys depend on its task.

namespace zerohop {

void read_head(const JsonField& head, Task task, Layout& layout);
Json head_json(const Layout& layout);

}  // namespace zerohop
