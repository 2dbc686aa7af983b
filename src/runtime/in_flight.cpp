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

InFlight::InFlight(Queue& queue, Journal& journal, Config config)
    : queue_(queue),
      journal_(journal),
      config_(std::move(config)),
      asynchronous_(queue.device().is_asynchronous()),
      fences_(
          make_fences(queue.device(), kDepth + (asynchronous_ ? config_.fences_downstream : 0))),
      batches_(make_batches(queue.device(), config_.batch_size)),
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
  ++submitted_count_;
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
    unfinished->scratch.clear();
  }
}

void InFlight::record_times(const Batch& batch) {
  double later_seconds = 0;
  const Fence* end = batch.done.get();
  for (std::size_t index = batch.steps.size(); index-- > 0; end = batch.marks[index].get()) {
    const double seconds = end->seconds_since(*batch.marks[index]);
    journal_.add_work(batch.steps[index], seconds, batch.frames, later_seconds);
    later_seconds += seconds;
  }
  if (!batch.entered_at.empty()) {
    journal_.add_finished(batch.entered_at);
  }
}

void InFlight::retire(Batch& batch) {
  try {
    queue_.device().bind_thread();
    batch.done->wait();
    record_times(batch);
  } catch (const Error& error) {
    // A failed device fails the stage's next call too, which ends the run.
    journal_.fail(error.with_node(config_.node));
  }
  batch.held.clear();
  batch.scratch.clear();
  batch.entered_at.clear();
  batch.steps.clear();
  batch.done = nullptr;
}

void InFlight::retire_in_order() {
  std::vector<std::shared_ptr<Batch>> next;
  while (submitted_.pop(next, 1)) {
    retire(*next.front());
    next.clear();
    --submitted_count_;
  }
}

}  // namespace zerohop
