#pragma once

#include <string>

// The versions of the libraries that the CUDA part uses, asked of each alone, so that the one which
// is missing can be named. Each function throws an Error that says what to install.

namespace zerohop {

std::string cudnn_version();
std::string nvjpeg_version();
std::string nvrtc_version();

}  // namespace zerohop
