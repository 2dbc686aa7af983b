#include "engine/openvino/api.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/scope_exit.hpp"
#include "core/shared_library.hpp"
#include "zerohop/error.hpp"

namespace zerohop::vino {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibrary = "libopenvino_c.so";
/// The release whose headers the declarations follow.
constexpr std::pair kOldest{2026, 3};

Error library_error(const std::string& cause) {
  return {"resource.library", cause,
          fmt::format("install OpenVINO {}.{} or later with its CPU plug-in and ONNX front end, "
                      "and put the folder of {} in LD_LIBRARY_PATH",
                      kOldest.first, kOldest.second, kLibrary)};
}

/// Where the loader looks for this library's own dependencies, in its order.
std::vector<fs::path> loaders_path() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&loaders_path), &own);
  void* const handle = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    return {};
  }
  const ScopeExit closer([handle] { dlclose(handle); });
  Dl_serinfo sizes{};
  dlinfo(handle, RTLD_DI_SERINFOSIZE, &sizes);
  std::vector<Dl_serinfo> storage(sizes.dls_size / sizeof(Dl_serinfo) + 1, sizes);
  dlinfo(handle, RTLD_DI_SERINFO, storage.data());
  const Dl_serpath* const entries = storage.front().dls_serpath;
  std::vector<fs::path> folders(sizes.dls_cnt);
  std::transform(entries, entries + sizes.dls_cnt, folders.begin(),
                 [](const Dl_serpath& entry) { return entry.dls_name; });
  return folders;
}

/// The user's folders come first, even where the linker put its own before them.
std::vector<fs::path> search_path() {
  const char* const variable = secure_getenv("LD_LIBRARY_PATH");
  std::istringstream listed(variable == nullptr ? "" : variable);
  std::vector<fs::path> folders;
  for (std::string folder; std::getline(listed, folder, ':');) {
    folders.emplace_back(folder);
  }
  // An empty entry means the working folder, which nobody chose as a source of code.
  std::erase(folders, "");
  std::ranges::copy_if(loaders_path(), std::back_inserter(folders), &fs::path::is_absolute);
  return folders;
}

/// Empty if the folder has none.
fs::path newest_in(const fs::path& folder) {
  fs::path newest;
  std::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; entry != end;
       entry.increment(unreadable)) {
    if (entry->path().filename().string().starts_with(kLibrary)) {
      newest = std::max(newest, entry->path());
    }
  }
  return newest;
}

/// Each release ends the file's name with a number of its own, 2631 for 2026.3.1, so the loader
/// cannot be asked. Other programs bring older ones, as OpenCV does, which must not hide ours.
fs::path find_library() {
  const std::string oldest = fmt::format("{}.{}{}0", kLibrary, kOldest.first % 100, kOldest.second);
  fs::path last_resort = kLibrary;
  for (const fs::path& folder : search_path()) {
    fs::path found = newest_in(folder);
    if (found.filename().string() >= oldest) {
      return found;
    }
    if (!found.empty()) {
      last_resort = std::move(found);
    }
  }
  return last_resort;
}

std::string checked_build(const SharedLibrary& library) {
  struct Version {
    const char* build;
    const char* description;
  } found{};
  library.function<Status (*)(Version*)>("ov_get_openvino_version")(&found);
  std::string build = found.build == nullptr ? "" : found.build;
  library.function<void (*)(Version*)>("ov_version_free")(&found);

  std::pair release{0, 0};
  char dot = 0;
  std::istringstream(build) >> release.first >> dot >> release.second;
  if (release < kOldest) {
    throw library_error(fmt::format("OpenVINO {} is too old", build));
  }
  return build;
}

void find_functions(const SharedLibrary& library, Api& found) {
#define ZEROHOP_FIND(name) found.name = library.function<decltype(found.name)>("ov_" #name)
  ZEROHOP_FIND(get_last_err_msg);
  ZEROHOP_FIND(free);
  ZEROHOP_FIND(core_create);
  ZEROHOP_FIND(core_free);
  ZEROHOP_FIND(core_set_property);
  ZEROHOP_FIND(core_get_property);
  ZEROHOP_FIND(core_read_model_from_memory_buffer);
  ZEROHOP_FIND(core_compile_model);
  ZEROHOP_FIND(core_import_model);
  ZEROHOP_FIND(model_reshape_by_port_indexes);
  ZEROHOP_FIND(model_free);
  ZEROHOP_FIND(compiled_model_get_property);
  ZEROHOP_FIND(compiled_model_export_model);
  ZEROHOP_FIND(compiled_model_create_infer_request);
  ZEROHOP_FIND(compiled_model_free);
  ZEROHOP_FIND(infer_request_set_input_tensor_by_index);
  ZEROHOP_FIND(infer_request_set_output_tensor_by_index);
  ZEROHOP_FIND(infer_request_get_output_tensor_by_index);
  ZEROHOP_FIND(infer_request_start_async);
  ZEROHOP_FIND(infer_request_wait);
  ZEROHOP_FIND(infer_request_get_profiling_info);
  ZEROHOP_FIND(infer_request_free);
  ZEROHOP_FIND(profiling_info_list_free);
  ZEROHOP_FIND(tensor_create_from_host_ptr);
  ZEROHOP_FIND(tensor_get_shape);
  ZEROHOP_FIND(tensor_free);
  ZEROHOP_FIND(shape_free);
#undef ZEROHOP_FIND
}

Api load() {
  const SharedLibrary library(find_library());
  if (!library.is_loaded()) {
    throw library_error(fmt::format("OpenVINO did not load ({})", library.failure()));
  }
  Api loaded{.build = checked_build(library)};
  find_functions(library, loaded);
  // Its warnings would go to standard output, among the results.
  library.function<void (*)(void (*)(const char*))>("ov_util_set_log_callback")([](const char*) {});
  if (loaded.core_create(&loaded.core) != 0) {
    throw library_error("OpenVINO did not start");
  }
  return loaded;
}

}  // namespace

const Api& api() {
  // Never destroyed: networks may outlive this file's statics.
  static const Api* const loaded = new Api(load());
  return *loaded;
}

std::string version() {
  return api().build.substr(0, api().build.find('-'));
}

std::string cpu_property(const char* key) {
  char* value = nullptr;
  if (api().core_get_property(api().core, kCpu, key, &value) != 0) {
    throw library_error(fmt::format("OpenVINO's CPU plug-in did not start ({})", last_failure()));
  }
  return take_string(value);
}

std::string cpu_precisions() {
  std::istringstream capabilities(cpu_property("OPTIMIZATION_CAPABILITIES"));
  std::string precisions;
  for (std::string word; capabilities >> word;) {
    if (word == "FP32" || word == "BF16" || word == "FP16" || word == "INT8") {
      precisions += (precisions.empty() ? "" : ", ") + word;
    }
  }
  return precisions;
}

std::string take_string(const char* text) {
  const Owned<const char> owned(text, api().free);
  return text == nullptr ? "" : text;
}

std::string last_failure() {
  std::istringstream lines(take_string(api().get_last_err_msg()));
  std::string words;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    // The other lines are places in OpenVINO's source.
    if (!line.starts_with("Exception from ") && !line.starts_with("Check '")) {
      words += (words.empty() ? "" : " ") + line;
    }
  }
  return words;
}

}  // namespace zerohop::vino
