#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "core/open_device.hpp"
#include "core/options.hpp"
#include "nodes/model_calls.hpp"
#include "runtime/journal.hpp"
#include "zerohop/runtime.hpp"

namespace zerohop {
namespace {

/// A model rests while its responses that nobody has retrieved hold more than this.
constexpr std::size_t kMostReadyBytes = std::size_t{1} << 30;

std::size_t bytes_in(const Response& response) {
  std::size_t bytes = 0;
  for (const auto& [name, tensor] : response.outputs) {
    bytes += tensor.buffer().size();
  }
  return bytes;
}

CallOptions settled(const RuntimeOptions& options) {
  require_within("the depth of a queue", options.queue_depth, 1, 1 << 20);
  require_within("the batch", options.batch, 1, 1024);
  const CallersGpu unchanged;
  return {open_device(options.device, MemoryMode::Auto).context->device(), options.batch};
}

}  // namespace

/// One lock guards all queues. Nothing slow is done under it.
class Runtime::Desk {
 public:
  explicit Desk(const RuntimeOptions& options)
      : calling_(settled(options)), queue_depth_(options.queue_depth) {}

  Device device() const { return calling_.device; }

  std::vector<int> load(std::span<const Model> models) {
    std::vector<std::unique_ptr<Served>> opened;
    for (const Model& model : models) {
      Served& served = *opened.emplace_back(std::make_unique<Served>(model.loaded_));
      served.calls.open(calling_);
      served.thread =
          std::jthread([this, &served](const std::stop_token& stop) { serve(served, stop); });
    }
    const std::scoped_lock lock(mutex_);
    if (is_closed_) {
      throw Error("misconfig.graph", "the runtime has been closed", "make another");
    }
    std::vector<int> numbers;
    for (std::unique_ptr<Served>& served : opened) {
      served->load.model = numbers.emplace_back(next_number_++);
      served_.emplace(numbers.back(), std::move(served));
    }
    return numbers;
  }

  void unload(int model) {
    // It goes after the lock, since its thread needs that to end.
    Models::node_type unloaded;
    const std::scoped_lock lock(mutex_);
    unloaded = served_.extract(find(model));
  }

  PushStatus enqueue(int model, std::int64_t id, const Tensors& inputs) {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) {
      return PushStatus::Closed;
    }
    Served& served = *find(model)->second;
    Request request{id, served.calls.prepare(inputs, calling_)};
    if (served.load.in_flight == queue_depth_) {
      ++served.load.refused;
      return PushStatus::Full;
    }
    served.waiting.push_back(std::move(request));
    ++served.load.in_flight;
    served.has_work.notify_one();
    return PushStatus::Queued;
  }

  Retrieved retrieve(Run::Timeout timeout) {
    std::unique_lock lock(mutex_);
    Served* served = nullptr;
    const auto has_news = [&] { return is_closed_ || (served = next_to_answer()) != nullptr; };
    // A deadline that is too far off would overflow the clock.
    if (timeout && *timeout < std::chrono::years(100)) {
      answered_.wait_for(lock, *timeout, has_news);
    } else {
      answered_.wait(lock, has_news);
    }
    if (served == nullptr) {
      return {is_closed_ ? PullStatus::End : PullStatus::Timeout};
    }
    Retrieved next{PullStatus::Sample, std::move(served->ready.front())};
    served->ready.pop_front();
    served->ready_bytes -= bytes_in(next.response);
    --served->load.in_flight;
    served->has_work.notify_one();
    last_to_answer_ = served->load.model;
    return next;
  }

  std::vector<ModelLoad> loads() const {
    const std::scoped_lock lock(mutex_);
    std::vector<ModelLoad> loads;
    loads.reserve(served_.size());
    for (const auto& [number, served] : served_) {
      loads.push_back(served->load);
    }
    return loads;
  }

  void close() {
    Models unloaded;
    const std::scoped_lock lock(mutex_);
    unloaded.swap(served_);
    for (const auto& [number, served] : unloaded) {
      served->thread.request_stop();
    }
    is_closed_ = true;
    answered_.notify_all();
  }

 private:
  struct Request {
    std::int64_t id = 0;
    ModelCalls::Call call;
  };

  struct Served {
    explicit Served(std::shared_ptr<const LoadedModel> model) : calls(std::move(model)) {}

    /// Its own, and not its Model's, so that unloading frees the network.
    ModelCalls calls;
    ModelLoad load;
    std::deque<Request> waiting;
    std::deque<Response> ready;
    std::size_t ready_bytes = 0;
    std::condition_variable_any has_work;
    std::jthread thread;
  };

  using Models = std::map<int, std::unique_ptr<Served>>;

  Models::iterator find(int model) {
    const auto found = served_.find(model);
    if (found == served_.end()) {
      throw Error("misconfig.name", fmt::format("no model with the number {} is loaded", model),
                  "use a number that Runtime::load gave");
    }
    return found;
  }

  Served* next_to_answer() {
    auto place = served_.upper_bound(last_to_answer_);
    for (std::size_t tried = 0; tried < served_.size(); ++tried, ++place) {
      place = place == served_.end() ? served_.begin() : place;
      if (!place->second->ready.empty()) {
        return place->second.get();
      }
    }
    return nullptr;
  }

  void serve(Served& served, const std::stop_token& stop) {
    const auto may_work = [&] {
      return !served.waiting.empty() && served.ready_bytes <= kMostReadyBytes;
    };
    std::unique_lock lock(mutex_);
    while (served.has_work.wait(lock, stop, may_work) && !stop.stop_requested()) {
      std::vector<Request> batch;
      do {
        batch.push_back(std::move(served.waiting.front()));
        served.waiting.pop_front();
      } while (std::ssize(batch) < calling_.batch && !served.waiting.empty() &&
               served.waiting.front().call.kind == batch.front().call.kind);
      lock.unlock();
      std::vector<Response> responses;
      answer(served.calls, batch, responses);
      batch.clear();
      lock.lock();
      for (Response& response : responses) {
        response.model = served.load.model;
        ++served.load.answered;
        served.load.failed += response.error ? 1 : 0;
        served.ready_bytes += bytes_in(response);
        served.ready.push_back(std::move(response));
      }
      answered_.notify_all();
    }
  }

  /// If a batch fails, each of its requests is tried alone.
  static void answer(ModelCalls& calls, std::span<const Request> batch,
                     std::vector<Response>& out) {
    try {
      std::vector<ModelCalls::Push> pushes;
      for (const Request& request : batch) {
        pushes.push_back(request.call.push);
      }
      const std::vector<Sample> results = calls.exchange(batch.front().call.kind, pushes);
      for (std::size_t index = 0; index < batch.size(); ++index) {
        out.push_back({.id = batch[index].id, .outputs = results[index].tensors()});
      }
    } catch (...) {
      if (batch.size() == 1) {
        out.push_back({.id = batch.front().id, .error = current_error("inference")});
        return;
      }
      for (const Request& request : batch) {
        answer(calls, {&request, 1}, out);
      }
    }
  }

  CallOptions calling_;
  int queue_depth_;
  mutable std::mutex mutex_;
  std::condition_variable answered_;
  Models served_;
  int next_number_ = 0;
  int last_to_answer_ = -1;
  bool is_closed_ = false;
};

Runtime::Runtime(const RuntimeOptions& options) : desk_(std::make_unique<Desk>(options)) {}

Runtime::~Runtime() {
  close();
}

Device Runtime::device() const {
  return desk_->device();
}

std::vector<int> Runtime::load(std::span<const Model> models) {
  return desk_->load(models);
}

int Runtime::load(const Model& model) {
  return desk_->load({&model, 1}).front();
}

void Runtime::unload(int model) {
  desk_->unload(model);
}

PushStatus Runtime::enqueue(int model, std::int64_t id, const Tensors& inputs) {
  return desk_->enqueue(model, id, inputs);
}

Retrieved Runtime::retrieve(Run::Timeout timeout) {
  return desk_->retrieve(timeout);
}

std::vector<ModelLoad> Runtime::loads() const {
  return desk_->loads();
}

void Runtime::close() {
  desk_->close();
}

}  // namespace zerohop
