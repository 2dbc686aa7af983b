#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace zerohop {

/// The one exception type of the library. `what()` reads `error[code]: cause; remedy`.
class Error : public std::runtime_error {
 public:
  Error(std::string code, std::string cause, std::string remedy);

  /// A stable `domain.reason` name. docs/errors.md lists them.
  const std::string& code() const noexcept;
  /// What went wrong, with what was seen and what was expected.
  const std::string& cause() const noexcept;
  /// What to do about it.
  const std::string& remedy() const noexcept;

 private:
  struct Details;
  std::shared_ptr<const Details> details_;
};

}  // namespace zerohop
