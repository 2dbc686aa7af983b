#include "zerohop/version.hpp"

namespace zerohop {

std::string_view version() {
  return ZEROHOP_VERSION;
}

}  // namespace zerohop
