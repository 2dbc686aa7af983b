#include "core/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/invariant.hpp"

namespace zerohop {

SharedLibrary::SharedLibrary(const std::filesystem::path& name)
    : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) {
    failure_ = dlerror();
  }
}

void* SharedLibrary::symbol(const char* name) const {
  void* const address = dlsym(handle_, name);
  if (address == nullptr) {
    throw Error("resource.library", dlerror(), "reinstall zerohop and its dependencies");
  }
  return address;
}

std::filesystem::path own_library_folder() {
  Dl_info info{};
  ensure(dladdr(reinterpret_cast<void*>(&own_library_folder), &info) != 0,
         "the library cannot find its own file");
  return std::filesystem::absolute(info.dli_fname).parent_path();
}

}  // namespace zerohop
