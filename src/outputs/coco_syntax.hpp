#pragma once

#include <memory>

#include "outputs/result_formats.hpp"

namespace zerohop {

/// Annotations are written as they come. The images and categories are kept until the end.
std::unique_ptr<ResultSyntax> make_coco_syntax();

}  // namespace zerohop
