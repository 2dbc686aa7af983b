#include "cuda_streams.hpp"

#include <map>
#include <mutex>
#include <string>

#include <dlfcn.h>

#include "zerohop/error.hpp"

namespace zerohop::python {
namespace {

// These are cuda.h's, which a build without CUDA lacks.
constexpr unsigned kBlockingSync = 1;
constexpr unsigned kDisableTiming = 2;

template <class... Arguments>
int attempt(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  void* const function = driver != nullptr ? dlsym(driver, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  if (const int status = attempt(name, arguments...); status != 0) {
    throw Error(
        "runtime.cuda",
        "the driver's " + std::string(name) + " failed (status " + std::to_string(status) + ")",
        "check that the tensor's stream still exists, and is of its GPU");
  }
}

/// The one that zerohop, PyTorch and CuPy share. It is kept for as long as the process.
void* primary_context(Device gpu) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, void*>;
  const std::scoped_lock lock(mutex);
  void*& context = contexts[gpu.index];
  if (context == nullptr) {
    int handle = 0;
    call("cuDeviceGet", &handle, gpu.index);
    call("cuDevicePrimaryCtxRetain", &context, handle);
  }
  return context;
}

/// The point that a stream has been given work up to. Its GPU is current while it lives.
class Mark {
 public:
  explicit Mark(Device gpu) { call("cuCtxPushCurrent_v2", primary_context(gpu)); }
  ~Mark() {
    if (event_ != nullptr) {
      attempt("cuEventDestroy_v2", event_);
    }
    void* popped = nullptr;
    attempt("cuCtxPopCurrent_v2", &popped);
  }
  Mark(const Mark&) = delete;
  Mark& operator=(const Mark&) = delete;

  void* put_on(StreamHandle stream) {
    call("cuEventCreate", &event_, kBlockingSync | kDisableTiming);
    call("cuEventRecord", event_, stream);
    return event_;
  }

 private:
  void* event_ = nullptr;
};

}  // namespace

void order_streams(Device gpu, StreamHandle earlier, StreamHandle later) {
  if (earlier != later) {
    Mark mark(gpu);
    call("cuStreamWaitEvent", later, mark.put_on(earlier), 0U);
  }
}

void await_stream(Device gpu, StreamHandle stream) {
  Mark mark(gpu);
  call("cuEventSynchronize", mark.put_on(stream));
}

}  // namespace zerohop::python
