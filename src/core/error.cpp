#include "zerohop/error.hpp"

#include <utility>

namespace zerohop {

// Shared, so that copying the exception cannot throw.
struct Error::Details {
  std::string code;
  std::string cause;
  std::string remedy;
};

Error::Error(std::string code, std::string cause, std::string remedy)
    : std::runtime_error("error[" + code + "]: " + cause + "; " + remedy),
      details_(std::make_shared<Details>(
          Details{std::move(code), std::move(cause), std::move(remedy)})) {}

const std::string& Error::code() const noexcept {
  return details_->code;
}

const std::string& Error::cause() const noexcept {
  return details_->cause;
}

const std::string& Error::remedy() const noexcept {
  return details_->remedy;
}

}  // namespace zerohop
