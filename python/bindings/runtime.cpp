#include <set>

#include "bindings.hpp"
#include "data.hpp"
#include "errors.hpp"
#include "gil.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;

/// A Runtime as Python holds it. It is closed without the GIL, and before Python ends.
class OpenRuntime : public Runtime {
 public:
  explicit OpenRuntime(const RuntimeOptions& options) : Runtime(options) { all().insert(this); }

  ~OpenRuntime() {
    all().erase(this);
    without_gil([this] { close(); });
  }

  OpenRuntime(const OpenRuntime&) = delete;
  OpenRuntime& operator=(const OpenRuntime&) = delete;

  /// Its threads never ask for the GIL, so holding that keeps each from being destroyed meanwhile.
  static void close_all() { std::ranges::for_each(all(), &Runtime::close); }

 private:
  /// The GIL guards it.
  static std::set<OpenRuntime*>& all() {
    static auto* const runtimes = new std::set<OpenRuntime*>;
    return *runtimes;
  }
};

std::optional<Response> retrieve(OpenRuntime& runtime, std::optional<double> timeout) {
  Retrieved next;
  keep_trying(timeout, [&](std::chrono::nanoseconds patience) {
    next = without_gil([&] { return runtime.retrieve(patience); });
    return next.status != PullStatus::Timeout;
  });
  if (next.status == PullStatus::Timeout) {
    PyErr_SetString(PyExc_TimeoutError, "no response came in time");
    throw nb::python_error();
  }
  return next.status == PullStatus::End ? std::nullopt : std::optional(std::move(next.response));
}

void bind_records(nb::module_& module) {
  nb::class_<Response>(module, "Response", "What a model made of one request.")
      .def_ro("model", &Response::model)
      .def_ro("id", &Response::id, "The request's, unchanged.")
      .def_prop_ro(
          "outputs", [](const Response& response) { return lent(response.outputs); },
          "By name. They are on the host, and yours to keep.")
      .def_ro("error", &Response::error, "Why there are none, if the network failed.");
  bind_record<ModelLoad>(module, "ModelLoad", "What one of a runtime's models has to do.",
                         field("model", &ModelLoad::model),
                         field("in_flight", &ModelLoad::in_flight, "Taken and not yet retrieved."),
                         field("answered", &ModelLoad::answered),
                         field("failed", &ModelLoad::failed),
                         field("refused", &ModelLoad::refused, "Those that found the queue full."));
}

}  // namespace

void bind_runtime(nb::module_& module) {
  bind_records(module);
  nb::class_<OpenRuntime> type(
      module, "Runtime",
      "Serves requests for several networks on one device. A busy one holds up no other.\n\n"
      "A `with` block closes it. Any thread may use it.");
  Keywords<RuntimeOptions, OpenRuntime*>::define(
      type, "__init__", "It has no model yet.",
      [](OpenRuntime* place, const RuntimeOptions& options) { new (place) OpenRuntime(options); },
      std::tuple(nb::kw_only()), field("device", &RuntimeOptions::device),
      field("queue_depth", &RuntimeOptions::queue_depth,
            "The most requests of one model that have been taken and not yet retrieved."),
      field("batch", &RuntimeOptions::batch, "The most that go through a network together."));
  type.def_prop_ro("device", [](const OpenRuntime& runtime) { return runtime.device(); });
  type.def(
      "load",
      [](OpenRuntime& runtime, const std::vector<Model>& models) {
        return without_gil([&] { return runtime.load(models); });
      },
      "models"_a, "Opens all of them, or raises and keeps none. Returns their numbers.");
  type.def(
      "unload",
      [](OpenRuntime& runtime, int model) { without_gil([&] { runtime.unload(model); }); },
      "model"_a, "Drops its requests and its responses, and frees it.");
  type.def(
      "enqueue",
      [](OpenRuntime& runtime, int model, std::int64_t id, GivenInputs inputs) {
        return runtime.enqueue(model, id, inputs_from(inputs.source));
      },
      "model"_a, "id"_a, "inputs"_a,
      "Never waits: it returns 'queued', 'full' or 'closed'.\n\n"
      "The inputs are one array, or arrays by name. They are shared and not copied, so leave them "
      "as they are.");
  type.def("retrieve", retrieve, "timeout"_a = nb::none(),
           "The next response of any model. None means that the runtime is closed.\n\n"
           "It raises TimeoutError after `timeout` seconds.");
  type.def("loads", [](const OpenRuntime& runtime) { return runtime.loads(); }, "Of each model.");
  const auto close = [](OpenRuntime& runtime) { without_gil([&] { runtime.close(); }); };
  type.def("close", close, "Unloads all. It may be called again.");
  type.def(
      "__enter__", [](nb::handle runtime) { return runtime; },
      nb::sig("def __enter__(self) -> typing.Self"));
  type.def(
      "__exit__", [close](OpenRuntime& runtime, const nb::args& /*raised*/) { close(runtime); },
      nb::sig("def __exit__(self, *raised: object) -> None"));
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(OpenRuntime::close_all));
}

}  // namespace zerohop::python
