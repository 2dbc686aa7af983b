#include "gil.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include <unistd.h>

namespace zerohop::python {
namespace {

thread_local int calls_into_python = 0;

struct Releases {
  std::mutex mutex;
  std::vector<std::pair<void (*)(void*), void*>> waiting;
  bool is_announced = false;
  bool has_stopped = false;
};

/// Never destroyed, because threads may outlast the statics.
Releases& releases() {
  static auto* const all = new Releases;
  return *all;
}

void release_now() {
  Releases& all = releases();
  std::unique_lock lock(all.mutex);
  const auto taken = std::exchange(all.waiting, {});
  lock.unlock();
  for (const auto& [release, thing] : taken) {
    release(thing);
  }
}

int release_on_main_thread(void* /*unused*/) {
  {
    const std::scoped_lock lock(releases().mutex);
    releases().is_announced = false;
  }
  release_now();
  return 0;
}

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // While Python ends, it kills a daemon thread that asks for the GIL. Unwinding out of a
    // destructor would abort the process, so the thread sleeps instead, as it does from 3.14 on.
    while (true) {
      pause();
    }
  }
  release_now();
}

WithGil::WithGil() : state_(PyGILState_Ensure()) {
  ++calls_into_python;
}

WithGil::~WithGil() {
  release_now();
  --calls_into_python;
  PyGILState_Release(state_);
}

bool WithGil::is_active() {
  return calls_into_python > 0;
}

void release_later(void (*release)(void*), void* thing) {
  Releases& all = releases();
  const std::scoped_lock lock(all.mutex);
  if (all.has_stopped) {
    return;
  }
  all.waiting.emplace_back(release, thing);
  if (!all.is_announced) {
    all.is_announced = Py_AddPendingCall(release_on_main_thread, nullptr) == 0;
  }
}

Held::Held(nb::object object)
    : object_(object.release().ptr(), [](PyObject* own) {
        release_later([](void* thing) { Py_DecRef(static_cast<PyObject*>(thing)); }, own);
      }) {}

void check_signals() {
  if (PyErr_CheckSignals() != 0) {
    throw nb::python_error();
  }
}

void stop_releasing() {
  {
    const std::scoped_lock lock(releases().mutex);
    releases().has_stopped = true;
  }
  release_now();
}

}  // namespace zerohop::python
