// Allocates in four ways for each of N "frames", to show that the heap counter sees them all.

#include <cstdlib>
#include <string>

#include <fmt/format.h>

namespace {

// Storing an address here stops the compiler from removing its allocation.
const void* volatile escaped = nullptr;

void use_and_free(void* memory) {
  escaped = memory;
  std::free(memory);
}

void process_frame(int frame) {
  use_and_free(std::malloc(100));
  use_and_free(std::aligned_alloc(64, 128));

  const std::string through_libstdcxx(100, 'x');
  escaped = through_libstdcxx.data();

  const std::string through_fmt = fmt::format("{:100}", frame);
  escaped = through_fmt.data();
}

}  // namespace

int main(int argc, char** argv) {
  const long frames = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0;
  for (int frame = 0; frame < frames; ++frame) {
    process_frame(frame);
  }
}
