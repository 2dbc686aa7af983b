#pragma once

#include "zerohop/regions.hpp"

namespace zerohop::analytics {

/// As `validate`, for all but the classes.
void validate_shapes(const Regions& regions);

}  // namespace zerohop::analytics
