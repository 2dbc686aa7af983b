#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/hub/environment.hpp"
#include "model/hub/name.hpp"
#include "zerohop/model.hpp"

// What the Hub is asked. Its answers have been checked, and are safe to use as paths.

namespace zerohop::hub {

/// The files of the name's repository at its revision.
std::vector<std::string> list_files(const Environment& environment, const Name& name);

/// One version of a file.
struct Version {
  std::string commit;
  std::string checksum;
};

/// What the name's file is at its revision.
Version find_version(const Environment& environment, const Name& name);

/// Writes that version of the name's file to `target`. Throws io.checksum if other bytes came.
void download(const Environment& environment, const Name& name, const Version& version,
              const std::filesystem::path& target,
              const decltype(ModelOptions::on_download)& on_progress);

}  // namespace zerohop::hub
