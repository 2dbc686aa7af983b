#include "python_node.hpp"

#include "bindings.hpp"
#include "errors.hpp"
#include "fields.hpp"
#include "node_call.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;

struct Context {
  std::shared_ptr<NodeCall> call;

  NodeContext* operator->() const { return &call->context(); }
};

class PythonNode final : public Node {
 public:
  PythonNode(nb::handle node, Contract contract)
      : node_(nb::borrow(node)), contract_(std::move(contract)) {}

  Contract contract() const override { return contract_; }

  void open(NodeContext& context) override {
    raised_ = Raised::of_this_thread();
    call("open", context);
  }
  void stream_started(const Sample& first, NodeContext& context) override {
    call("stream_started", context, first);
  }
  void stream_changed(const Sample& first, NodeContext& context) override {
    call("stream_changed", context, first);
  }
  void process(std::span<Sample> batch, NodeContext& context) override {
    call("process", context, batch);
  }
  void stream_ended(int stream, NodeContext& context) override {
    call("stream_ended", context, stream);
  }
  void close(NodeContext& context) override { call("close", context); }

 private:
  static int shown(int stream) { return stream; }
  static Lent<Sample> shown(const Sample& sample) { return Lent(sample, NodeCall::current()); }
  static nb::list shown(std::span<Sample> batch) {
    nb::list samples;
    for (const Sample& sample : batch) {
      samples.append(shown(sample));
    }
    return samples;
  }

  template <class... Arguments>
  void call(const char* method, NodeContext& context, const Arguments&... arguments) {
    const WithGil gil;
    NodeCall::Scope scope(context);
    std::optional<Error> failure;
    try {
      node_.get().attr(method)(shown(arguments)..., Context{scope.call()});
    } catch (const nb::python_error& exception) {
      failure = raised_->keep(exception, contract_.name);
    }
    scope.finish();
    if (failure) {
      throw Error(*failure);
    }
  }

  Held node_;
  Contract contract_;
  std::shared_ptr<Raised> raised_;
};

void bind_contract(nb::module_& module) {
  bind_value<Contract>(
      module, "Contract", "What a node needs and gives. A run is checked and planned from these.",
      field("name", &Contract::name, "For reports and errors."),
      field("role", &Contract::role,
            "A source has no input. An output passes samples on to Run.pull."),
      field("place", &Contract::place,
            "'device' gets its image and tensors on the run's device, and cannot use the objects "
            "on a GPU."),
      field("needs_image", &Contract::needs_image, "What no later node asks for is released."),
      field("needs_objects", &Contract::needs_objects),
      field("needs_packet", &Contract::needs_packet),
      field("needs_tensors", &Contract::needs_tensors, "By name."),
      field("gives_image", &Contract::gives_image),
      field("gives_objects", &Contract::gives_objects),
      field("gives_packet", &Contract::gives_packet),
      field("gives_tensors", &Contract::gives_tensors, "Dense ones, for one sample."),
      field("consumes_tensors", &Contract::consumes_tensors, "Those that it needs go no further."),
      field("max_objects", &Contract::max_objects,
            "The most that it gives a frame. None means as many as it gets."),
      field("weakest_score", &Contract::weakest_score,
            "Asks the detector before it for objects down to this score."),
      field("prefers_full_batches", &Contract::prefers_full_batches,
            "The run waits a little for one."),
      field("keeps", &Contract::keeps, "The most samples of a stream that it keeps between calls."),
      field("emits_later", &Contract::emits_later,
            "A sample that it has not emitted when a call returns may still come."),
      field("makes_streams", &Contract::makes_streams,
            "It adds streams of its own, and passes on none that reach it."),
      field("reads", &Contract::reads, "Files that no output may overwrite."),
      field("writes", &Contract::writes, "Files that are checked before the run starts."));
}

void bind_context(nb::module_& module) {
  nb::class_<Context> type(module, "NodeContext",
                           "A node's view of its run, for the length of one call.");
  type.def_prop_ro(
      "device", [](const Context& context) { return context->device(); },
      "Where the node runs: 'cpu', or such as 'cuda:0'.");
  type.def_prop_ro(
      "cuda_stream",
      [](const Context& context) {
        return reinterpret_cast<std::uintptr_t>(context->cuda_stream());
      },
      "The node's own stream, or 0 on the CPU. Arrays that pass by DLPack need no care for it.");
  type.def_prop_ro(
      "batch_size", [](const Context& context) { return context->batch_size(); },
      "The most samples that one call gets.");
  type.def(
      "streams",
      [](const Context& context) {
        std::vector<Stream> streams;
        for (const auto& stream : context->streams()) {
          streams.push_back(*stream);
        }
        return streams;
      },
      "Those that reach this node, of those that have been added so far.");
  type.def(
      "emit", [](const Context& context, const Lent<Sample>& sample) { context->emit(sample); },
      "sample"_a, "Passes a sample on, as it is now. One that is not emitted is dropped.");
  type.def(
      "add_stream",
      [](const Context& context, const std::string& source, const std::string& name, double fps,
         std::int64_t expected_frames) {
        return *context->add_stream(
            {.source = source, .name = name, .fps = fps, .expected_frames = expected_frames});
      },
      "source"_a, nb::kw_only(), "name"_a = "", "fps"_a = Stream().fps, "expected_frames"_a = 0,
      "For a source, or a node that makes streams.");
  type.def(
      "end_stream", [](const Context& context, int stream) { context->end_stream(stream); },
      "stream"_a);
  type.def(
      "finish", [](const Context& context) { context->finish(); },
      "A source is called until it finishes, which also ends its streams.");
  type.def(
      "warn",
      [](const Context& context, std::string message) { context->warn(std::move(message)); },
      "message"_a);
  type.def(
      "defer_error",
      [](const Context& context, nb::handle given) {
        const std::optional<Error> error = error_from_python(given);
        if (!error) {
          throw bad_argument("the error", given, "give a zerohop.Error");
        }
        context->defer_error(*error);
      },
      "error"_a, nb::sig("def defer_error(self, error: zerohop.Error) -> None"),
      "The run goes on, and raises it once it has ended. To stop the run, raise instead.");
}

}  // namespace

Graph graph_of_python_node(nb::handle node) {
  const nb::object contract = node.attr("contract");
  return PythonNode(node, converted(Given<Contract>{contract}, "a node's contract"));
}

void bind_python_nodes(nb::module_& module) {
  bind_contract(module);
  bind_context(module);
}

}  // namespace zerohop::python
