#pragma once

#include "job.hpp"

namespace zerohop::cli {

/// The nodes that the outputs ask for. Pictures go first, while the objects are on the device.
struct Writers {
  Graph pictures;
  Graph text;
  /// Some video goes to the network, where it must not come faster than it plays.
  bool publishes = false;

  bool has_pictures() const { return !pictures.nodes().empty(); }
};

Writers writers_for(Job& job, const RunArguments& arguments);

/// In lower case.
std::string extension_of(const std::filesystem::path& path);
/// Notes it among the job's outputs.
std::filesystem::path add_folder(Job& job, const std::string& folder);

}  // namespace zerohop::cli
