#include "zerohop/run.hpp"

#include <utility>

#include "runtime/pipeline.hpp"

namespace zerohop {

Run::Run(std::unique_ptr<Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}
Run::Run(Run&&) noexcept = default;
Run& Run::operator=(Run&&) noexcept = default;
Run::~Run() = default;

PushStatus Run::push(Payload payload, const PushOptions& options) {
  return pipeline_->push(std::move(payload), options, std::nullopt);
}

PushStatus Run::try_push(Payload payload, const PushOptions& options,
                         std::chrono::nanoseconds patience) {
  return pipeline_->push(std::move(payload), options, patience);
}

Pulled Run::pull(Timeout timeout) {
  return pull("", timeout);
}

Pulled Run::pull(std::string_view output, Timeout timeout) {
  return pipeline_->pull(output, timeout);
}

PulledTensors Run::pull_tensors(Timeout timeout) {
  return pull_tensors("", timeout);
}

PulledTensors Run::pull_tensors(std::string_view output, Timeout timeout) {
  const Pulled pulled = pull(output, timeout);
  return {pulled.status, pulled.sample.tensors()};
}

Run::Iterator Run::begin() {
  return Iterator(*this);
}

bool Run::wait(Timeout timeout) {
  return pipeline_->wait(timeout);
}

std::string Run::add_stream(const LiveStream& stream) {
  return pipeline_->add_stream(stream);
}

void Run::remove_stream(std::string_view name) {
  pipeline_->remove_stream(name);
}

void Run::set_regions(const Regions& regions) {
  pipeline_->set_regions(regions);
}

void Run::close_input() {
  pipeline_->close_input();
}

void Run::close_input(std::string_view source) {
  pipeline_->close_input(source);
}

void Run::stop() {
  pipeline_->stop();
}

Stats Run::stats() const {
  return pipeline_->stats();
}

std::size_t Run::problem_count() const {
  return pipeline_->problem_count();
}

}  // namespace zerohop
