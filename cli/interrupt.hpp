#pragma once

namespace zerohop::cli {

/// From now on Ctrl-C and SIGTERM only ask the program to finish. Another, over a second after the
/// first, ends it at once.
void catch_interrupts();

/// The first signal that arrived, or 0.
int interrupting_signal();

/// Ends the program with this status. Whoever throws it has said why.
struct Exit {
  int status = 0;
};

/// The status that a shell expects after that signal, or 0.
int interrupted_status();
void exit_if_interrupted();

}  // namespace zerohop::cli
