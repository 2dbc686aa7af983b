#include "zerohop/error.hpp"

#include <utility>

#include "zerohop/live.hpp"

namespace zerohop {

// Shared, so that copying the exception cannot throw.
struct Error::Details {
  std::string code;
  std::string cause;
  std::string remedy;
  std::string node;
  std::string seen;
  std::string expected;
  std::string pipeline;
};

// Any path that a cause quotes may have been a camera's address.
Error::Error(std::string code, std::string cause, std::string remedy)
    : std::runtime_error("error[" + code + "]: " + (cause = without_passwords(cause)) + "; " +
                         remedy),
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

const std::string& Error::node() const noexcept {
  return details_->node;
}

const std::string& Error::seen() const noexcept {
  return details_->seen;
}

const std::string& Error::expected() const noexcept {
  return details_->expected;
}

const std::string& Error::pipeline() const noexcept {
  return details_->pipeline;
}

Error Error::with_values(std::string seen, std::string expected) const {
  Error copy = *this;
  Details& details = copy.own_details();
  details.seen = std::move(seen);
  details.expected = std::move(expected);
  return copy;
}

Error Error::with_node(const std::string& node) const {
  Error copy = *this;
  if (details_->node.empty()) {
    copy.own_details().node = node;
  }
  return copy;
}

Error Error::with_pipeline(const std::string& pipeline) const {
  Error copy = *this;
  if (details_->pipeline.empty()) {
    copy.own_details().pipeline = pipeline;
  }
  return copy;
}

Error::Details& Error::own_details() {
  const auto own = std::make_shared<Details>(*details_);
  details_ = own;
  return *own;
}

}  // namespace zerohop
