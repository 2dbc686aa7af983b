#include "zerohop/run.hpp"

#include <utility>

#include "runtime/pipeline.hpp"

namespace zerohop {

Run::Run(std::unique_ptr<Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}
Run::Run(Run&&) noexcept = default;
Run& Run::operator=(Run&&) noexcept = default;
Run::~Run() = default;

PushStatus Run::push(Image image, const PushOptions& options) {
  return pipeline_->push(std::move(image), options, /*may_wait=*/true);
}

PushStatus Run::try_push(Image image, const PushOptions& options) {
  return pipeline_->push(std::move(image), options, /*may_wait=*/false);
}

Pulled Run::pull(Timeout timeout) {
  return pipeline_->pull(timeout);
}

Run::Iterator Run::begin() {
  return Iterator(*this);
}

bool Run::wait(Timeout timeout) {
  return pipeline_->wait(timeout);
}

void Run::close_input() {
  pipeline_->close_input();
}

void Run::stop() {
  pipeline_->stop();
}

Stats Run::stats() const {
  return pipeline_->stats();
}

}  // namespace zerohop
