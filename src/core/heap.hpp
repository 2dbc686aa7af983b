#pragma once

namespace zerohop {

/// Gives the memory that the process has freed back to the system, and has glibc go on doing so.
void release_free_memory();

}  // namespace zerohop
