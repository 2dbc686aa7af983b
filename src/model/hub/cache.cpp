#include "model/hub/cache.hpp"

#include <cerrno>
#include <cstdio>
#include <optional>
#include <sstream>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/scope_exit.hpp"
#include "engine/onnx_file.hpp"
#include "model/config_files.hpp"
#include "model/hub/client.hpp"
#include "model/hub/obvious_model.hpp"

// A repository's folder, CACHE/hub/OWNER/REPOSITORY, holds:
//   COMMIT/FILE   files that passed their checksums
//   names/DIGEST  for a revision and a file as they were asked for, the COMMIT/FILE that they gave,
//                 and then its weights' and configuration files, one a line. It is written last
//   lock          held while downloading, so that programs which start together download once
//   partial       the download in progress. The next one overwrites what a killed one left

namespace zerohop::hub {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// Where the model `file` keeps weights, as a path in the repository.
std::string weights_file(const Name& name, const std::string& file, const std::string& location) {
  const fs::path relative = fs::path(location).lexically_normal();
  if (!is_plain_path(relative.native())) {
    throw Error(
        "model.external_data",
        fmt::format("'{}' keeps weights in '{}', which is outside its folder", name.text, location),
        "use a model whose weights lie beside it");
  }
  return fs::path(file).parent_path() / relative;
}

class Repository {
 public:
  Repository(const Name& name, const ModelOptions& options)
      : name_(name),
        options_(options),
        folder_((options.cache_folder.empty() ? default_cache_folder() : options.cache_folder) /
                "hub" / name.repository),
        record_(folder_ / "names" / digest(name.revision + '\n' + name.file)) {}

  fs::path fetch() const {
    if (const std::optional<fs::path> model = recorded()) {
      return *model;
    }
    if (environment_.offline) {
      throw Error(
          "io.offline",
          fmt::format("'{}' is not in {}, and HF_HUB_OFFLINE is set", name_.text, quoted(folder_)),
          "unset it once, or copy that folder from a machine that has the model");
    }
    make_folders(folder_);
    const fs::path lock = folder_ / "lock";
    const int descriptor = open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) {
      throw write_error(lock, errno);
    }
    const ScopeExit unlocker([descriptor] { close(descriptor); });
    while (flock(descriptor, LOCK_EX) != 0) {
      if (errno != EINTR) {
        throw write_error(lock, errno);
      }
    }
    const std::optional<fs::path> fetched_meanwhile = recorded();
    return fetched_meanwhile ? *fetched_meanwhile : download_all();
  }

 private:
  /// Nothing, if the name is new or one of its files has been deleted.
  std::optional<fs::path> recorded() const {
    if (!is_file(record_)) {
      return std::nullopt;
    }
    std::istringstream lines(read_file(record_));
    std::optional<fs::path> model;
    for (std::string line; std::getline(lines, line);) {
      if (!is_plain_path(line) || !is_file(folder_ / line)) {
        return std::nullopt;
      }
      model = model.value_or(folder_ / line);
    }
    return model;
  }

  fs::path download_all() const {
    Name wanted = name_;
    if (wanted.file.empty()) {
      wanted.file = obvious_model(name_, list_files(environment_, name_));
    }
    const std::string file = wanted.file;
    // The weights come from the same commit, even if the branch moves on meanwhile.
    const std::string commit = store(wanted);
    wanted.revision = commit;
    const fs::path model = folder_ / commit / file;

    std::string record = fmt::format("{}/{}\n", commit, file);
    // Those of llama.cpp and whisper.cpp hold all that they need.
    if (!file.ends_with(".gguf") && !file.ends_with(".bin")) {
      record += store_companions(wanted, model);
    }
    write_file_atomically(record_, record);
    return model;
  }

  /// The weights and configuration files of `wanted`, which is at `model`. Returns their records.
  std::string store_companions(Name wanted, const fs::path& model) const {
    const std::string file = wanted.file;
    const std::string commit = wanted.revision;
    std::string record;
    for (const std::string& location : OnnxFile::weight_locations(read_file(model))) {
      wanted.file = weights_file(name_, file, location);
      record += fmt::format("{}/{}\n", store(wanted), wanted.file);
    }
    for (const char* const config : {kConfigName, kPreprocessorName}) {
      for (const fs::path& folder : config_folders(file)) {
        wanted.file = folder / config;
        if (store_if_there(wanted)) {
          record += fmt::format("{}/{}\n", commit, wanted.file);
          break;
        }
      }
    }
    return record;
  }

  /// A mirror may refuse a file that it lacks.
  bool store_if_there(const Name& wanted) const {
    try {
      store(wanted);
      return true;
    } catch (const Error& error) {
      if (error.code() != "io.not_found" && error.code() != "io.denied") {
        throw;
      }
      return false;
    }
  }

  /// Puts one file under its commit, unless it is there, and returns the commit.
  std::string store(const Name& wanted) const {
    const Version version = find_version(environment_, wanted);
    const fs::path target = folder_ / version.commit / wanted.file;
    if (!is_file(target)) {
      const fs::path partial = folder_ / "partial";
      const ScopeExit remover([&partial] { unlink(partial.c_str()); });
      download(environment_, wanted, version, partial, options_.on_download);
      make_folders(target.parent_path());
      if (std::rename(partial.c_str(), target.c_str()) != 0) {
        throw write_error(target, errno);
      }
    }
    return version.commit;
  }

  const Name& name_;
  const ModelOptions& options_;
  Environment environment_ = Environment::read();
  fs::path folder_;
  fs::path record_;
};

}  // namespace

fs::path local_file(const fs::path& name, const ModelOptions& options) {
  fs::path path =
      is_name(name.native()) ? Repository(Name::parse(name.native()), options).fetch() : name;
  require_readable(path);
  return path;
}

}  // namespace zerohop::hub
