#pragma once

namespace zerohop::cli {

/// Prints what this machine has and lacks to standard output.
void doctor(bool json);

}  // namespace zerohop::cli
