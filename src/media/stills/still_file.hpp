#pragma once

#include <filesystem>

#include "core/queue.hpp"
#include "zerohop/image.hpp"

namespace zerohop {

/// Decodes one image file into memory of its own on the queue's device, and throws at any damage.
/// It allocates and waits, so it is for warm-up alone.
Image read_still(const std::filesystem::path& path, Queue& queue);

}  // namespace zerohop
