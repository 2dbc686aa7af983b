#pragma once

namespace zerohop::cli {

/// From now on Ctrl-C and SIGTERM only ask the program to finish. Another, over a second after the
/// first, ends it at once.
void catch_interrupts();

/// The first signal that arrived, or 0.
int interrupting_signal();

}  // namespace zerohop::cli
