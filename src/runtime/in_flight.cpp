#include "runtime/in_flight.hpp"

#include <utility>

#include "core/invariant.hpp"
#include "core/sample_internals.hpp"

namespace zerohop {
namespace {

// One batch runs while the next is enqueued, so the device never waits for the host.
constexpr int kDepth = 2;
constexpr int kMostMarks = 4;

std::vector<std::unique_ptr<Fence>> make_fences(DeviceContext& device, int count) {
  std::vector<std::unique_ptr<Fence>> fences(count);
  for (auto& fence : fences) {
    fence = device.make_fence();
  }
  return fences;
}

}  // namespace

InFlight::InFlight(Queue& queue, Journal& journal, const Config& config)
    : queue_(queue),
      journal_(journal),
      config_(config),
      asynchronous_(queue.device().is_asynchronous()),
      fences_(make_fences(queue.device(), kDepth + (asynchronous_ ? config.fences_downstream : 0))),
      batches_(make_batches(queue.device(), config.batch_size)),
      submitted_(kDepth) {
  if (asynchronous_) {
    retirer_ = std::jthread([this] { retire_in_order(); });
  }
}

InFlight::~InFlight() {
  submitted_.close();
}

std::vector<InFlight::Batch> InFlight::make_batches(DeviceContext& device, int batch_size) {
  std::vector<Batch> batches(kDepth);
  for (Batch& batch : batches) {
    batch.held.reserve(2 * batch_size);
    batch.entered_at.reserve(batch_size);
    batch.marks = make_fences(device, kMostMarks);
    batch.steps.reserve(kMostMarks);
  }
  return batches;
}

void InFlight::begin() {
  // Not cancellable: giving up early would not make the device any less busy.
  if (!current_) {
    current_ = batches_.acquire({});
  }
}

void InFlight::mark(int step) {
  ensure(current_->steps.size() < kMostMarks, "a node timed too many steps");
  queue_.record(*current_->marks[current_->steps.size()]);
  current_->steps.push_back(step);
}

void InFlight::hold_input(Sample& sample) {
  hold_output(sample);
  if (config_.is_last) {
    current_->entered_at.push_back(SampleInternals::entered_at(sample));
  }
}

void InFlight::hold_output(const Sample& sample) {
  current_->held.push_back(sample);
}

std::shared_ptr<const Fence> InFlight::end(int frames) {
  const auto loan = fences_.acquire({});
  queue_.record(**loan);
  std::shared_ptr<const Fence> done(loan, loan->get());
  current_->done = done;
  current_->frames = frames;

  std::shared_ptr<Batch> batch = std::exchange(current_, nullptr);
  if (!asynchronous_) {
    retire(*batch);
    return nullptr;
  }
  submitted_.push({&batch, 1});
  return done;
}

void InFlight::drain() {
  submitted_.close();
  if (retirer_.joinable()) {
    retirer_.join();
  }
  if (const std::shared_ptr<Batch> unfinished = std::exchange(current_, nullptr)) {
    queue_.synchronize();
    unfinished->held.clear();
  }
}

void InFlight::retire(Batch& batch) {
  try {
    queue_.device().bind_thread();
    batch.done->wait();
    for (std::size_t index = 0; index < batch.steps.size(); ++index) {
      const Fence& next = index + 1 < batch.steps.size() ? *batch.marks[index + 1] : *batch.done;
      journal_.add_work(batch.steps[index], next.seconds_since(*batch.marks[index]), batch.frames);
    }
    if (!batch.entered_at.empty()) {
      journal_.add_finished(batch.entered_at);
    }
  } catch (const Error& error) {
    // A failed device fails the stage's next call too, which ends the run.
    journal_.fail(error);
  }
  batch.held.clear();
  batch.entered_at.clear();
  batch.steps.clear();
  batch.done = nullptr;
}

void InFlight::retire_in_order() {
  std::vector<std::shared_ptr<Batch>> next;
  while (submitted_.pop(next, 1)) {
    retire(*next.front());
    next.clear();
  }
}

}  // namespace zerohop
