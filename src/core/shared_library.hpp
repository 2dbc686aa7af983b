#pragma once

#include <filesystem>
#include <string>

namespace zerohop {

/// A library that is loaded when first needed, and stays loaded: GPU runtimes do not survive
/// being unloaded.
class SharedLibrary {
 public:
  /// A bare name is searched for as this library's own dependencies are.
  explicit SharedLibrary(const std::filesystem::path& name);

  bool is_loaded() const { return handle_ != nullptr; }
  /// The loader's words for why it is not.
  const std::string& failure() const { return failure_; }

  template <class Function>
  Function function(const char* name) const {
    return reinterpret_cast<Function>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  void* handle_;
  std::string failure_;
};

/// The folder that holds libzerohop.
std::filesystem::path own_library_folder();

}  // namespace zerohop
