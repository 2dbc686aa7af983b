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
  /// What went wrong.
  const std::string& cause() const noexcept;
  /// What to do about it.
  const std::string& remedy() const noexcept;

  // Each of these is empty where it does not apply.

  /// The node that it concerns.
  const std::string& node() const noexcept;
  /// The two sides of the check that failed.
  const std::string& seen() const noexcept;
  const std::string& expected() const noexcept;
  /// The graph and options that it arose in, as the text of a pipeline file.
  const std::string& pipeline() const noexcept;

  /// Each gives a copy that says more. A node or a pipeline that is set already stays.
  [[nodiscard]] Error with_values(std::string seen, std::string expected) const;
  [[nodiscard]] Error with_node(const std::string& node) const;
  [[nodiscard]] Error with_pipeline(const std::string& pipeline) const;

 private:
  struct Details;
  Details& own_details();

  std::shared_ptr<const Details> details_;
};

}  // namespace zerohop
