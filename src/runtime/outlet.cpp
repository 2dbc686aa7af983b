#include "runtime/outlet.hpp"

#include <utility>

#include <fmt/format.h>

namespace zerohop {
namespace {

/// Keeps one result's buffers, and is counted until the user has let go of them all.
class Loan {
 public:
  Loan(Sample sample, std::shared_ptr<std::atomic<int>> count)
      : sample_(std::move(sample)), count_(std::move(count)) {
    ++*count_;
  }
  ~Loan() {
    sample_ = {};
    --*count_;
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

 private:
  Sample sample_;
  std::shared_ptr<std::atomic<int>> count_;
};

Buffer under(const std::shared_ptr<Loan>& loan, const Buffer& buffer) {
  return {std::shared_ptr<void>(loan, buffer.data()), buffer.size(), buffer.memory(),
          buffer.device()};
}

}  // namespace

bool lends(nodes::Delivery delivery) {
  return delivery == nodes::Delivery::Loan || delivery == nodes::Delivery::LoanInPlace;
}

Outlet::Outlet(Edge::Config config, const std::optional<nodes::Output>& options, Journal& journal)
    : edge_(inbox_.add_edge(std::move(config), journal)),
      options_(options.value_or(nodes::Output())) {}

bool Outlet::is_pulled_by_another_thread() const {
  const std::thread::id puller = puller_;
  return has_several_pullers_ ||
         (puller != std::thread::id() && puller != std::this_thread::get_id());
}

Pulled Outlet::pull(Run::Timeout timeout) {
  if (std::thread::id first; !puller_.compare_exchange_strong(first, std::this_thread::get_id()) &&
                             first != std::this_thread::get_id()) {
    has_several_pullers_ = true;
  }
  if (*loans_ >= options_.max_loans) {
    // Only if there is a result to refuse: the end and a timeout need no buffer.
    if (!inbox_.await(timeout)) {
      return {edge_.is_finished() ? PullStatus::End : PullStatus::Timeout, {}};
    }
    if (const int held = *loans_; held >= options_.max_loans) {
      throw Error("resource.loans",
                  fmt::format("{} results of '{}' are on loan already", held, name()),
                  "let one go and pull again, raise max_loans, or ask for copies")
          .with_values(std::to_string(held), fmt::format("fewer than {}", options_.max_loans))
          .with_node(name());
    }
  }
  std::vector<Message> next;
  if (!inbox_.take(next, Quota(1), {.timeout = timeout})) {
    return {PullStatus::End, {}};
  }
  if (next.empty()) {
    return {PullStatus::Timeout, {}};
  }
  if (next.front().fence) {
    next.front().fence->wait();
  }
  if (lends(options_.images) || lends(options_.tensors)) {
    lend(next.front().sample);
  }
  return {PullStatus::Sample, std::move(next.front().sample)};
}

void Outlet::lend(Sample& sample) const {
  const auto loan = std::make_shared<Loan>(sample, loans_);
  if (const Image& image = sample.image(); image && lends(options_.images)) {
    sample.set_image({under(loan, image.buffer()), image.view()});
  }
  if (lends(options_.tensors)) {
    for (const auto& [name, tensor] : sample.tensors()) {
      sample.set_tensor(
          name, {under(loan, tensor.buffer()), tensor.type(), tensor.shape(), tensor.strides()});
    }
  }
}

}  // namespace zerohop
