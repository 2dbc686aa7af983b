// The C functions: one session at a time, statuses in place of exceptions, and the last error.

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <thread>
#include <utility>

#include "refusal.hpp"
#include "session.hpp"
#include "zerohop/version.hpp"

namespace zerohop::oaax {
namespace {

/// Each thread has its own, so that another's call cannot free what it is reading.
struct Texts {
  std::string error;
  std::string shown;
};

struct State {
  std::mutex mutex;
  std::shared_ptr<Session> session;
  std::string last_error;
  /// A thread_local string would keep this library from being unloaded.
  std::map<std::thread::id, Texts> texts;
};

State state;

OaaxStatus status_of(const Error& error, OaaxStatus otherwise) {
  const std::string& code = error.code();
  if (code == "io.not_found" || code == "io.unreadable") {
    return OaaxFileNotFound;
  }
  if (code.starts_with("model.") || code == "io.empty" || code == "io.too_large") {
    return OaaxInvalidModel;
  }
  if (code == "resource.memory" || code == "resource.gpu_memory") {
    return OaaxOutOfMemory;
  }
  if (code == "resource.no_gpu" || code.starts_with("runtime.cud")) {
    return OaaxDeviceError;
  }
  return code.starts_with("misconfig.") ? otherwise : OaaxError;
}

OaaxStatus fail(OaaxStatus status, const char* words) noexcept {
  try {
    const std::scoped_lock lock(state.mutex);
    state.texts[std::this_thread::get_id()].error = state.last_error = words;
    return status;
  } catch (const std::exception&) {
    return OaaxOutOfMemory;
  }
}

/// `if_misused` is the status for the library's misconfig errors.
template <class Work>
OaaxStatus guarded(const Work& work, OaaxStatus if_misused = OaaxInvalidArgument) noexcept {
  try {
    work();
    return OaaxSuccess;
  } catch (const Refusal& refusal) {
    return fail(refusal.status, refusal.what());
  } catch (const Error& error) {
    return fail(status_of(error, if_misused), error.what());
  } catch (const std::bad_alloc&) {
    return fail(OaaxOutOfMemory, "the host is out of memory");
  } catch (const std::exception& error) {
    return fail(OaaxUnknownError, error.what());
  }
}

std::shared_ptr<Session> session() {
  const std::scoped_lock lock(state.mutex);
  if (!state.session) {
    throw Refusal(OaaxNotInitialized, "call runtime_init first");
  }
  return state.session;
}

const char* show(std::string text) {
  const std::scoped_lock lock(state.mutex);
  return (state.texts[std::this_thread::get_id()].shown = std::move(text)).c_str();
}

}  // namespace
}  // namespace zerohop::oaax

using namespace zerohop::oaax;

OaaxStatus runtime_init(OaaxConfig config) {
  return guarded([&] {
    const std::scoped_lock lock(state.mutex);
    if (state.session) {
      throw Refusal(OaaxAlreadyInitialized, "call runtime_cleanup before runtime_init again");
    }
    state.session = std::make_shared<Session>(config);
  });
}

OaaxStatus runtime_load_models(int count, const OaaxModel* models) {
  return guarded([&] {
    session()->load(count, models);
    // Registered after the back ends have loaded, it runs before they go.
    [[maybe_unused]] static const int registered = std::atexit([] { runtime_cleanup(); });
  });
}

OaaxStatus runtime_enqueue_input(int model, OaaxTensors* inputs) {
  return guarded([&] { session()->enqueue(model, inputs); }, OaaxShapeMismatch);
}

OaaxStatus runtime_retrieve_output(int* model, OaaxTensors** outputs, int timeout_ms) {
  return guarded([&] { session()->retrieve(model, outputs, timeout_ms); });
}

OaaxStatus runtime_cleanup() {
  return guarded([] {
    std::unique_lock lock(state.mutex);
    const std::shared_ptr<Session> ended = std::exchange(state.session, nullptr);
    state.last_error = std::string();
    state.texts.clear();
    lock.unlock();
    if (ended) {
      ended->close();
    }
  });
}

const char* runtime_get_error() {
  const char* words = nullptr;
  guarded([&] {
    std::unique_lock lock(state.mutex);
    const auto own = state.texts.find(std::this_thread::get_id());
    const bool has_own = own != state.texts.end() && !own->second.error.empty();
    std::string text = has_own ? own->second.error : state.last_error;
    lock.unlock();
    words = text.empty() ? nullptr : show(std::move(text));
  });
  return words;
}

const char* runtime_get_version() {
  // It views a whole literal.
  return zerohop::version().data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
}

const char* runtime_get_name() {
  return "zerohop";
}

const char* runtime_get_info() {
  const char* info = nullptr;
  guarded([&] {
    std::unique_lock lock(state.mutex);
    const std::shared_ptr<Session> current = state.session;
    lock.unlock();
    info = current ? show(current->info()) : nullptr;
  });
  return info;
}
