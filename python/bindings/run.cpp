#include "bindings.hpp"
#include "data.hpp"
#include "open_run.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;
using Seconds = OpenRun::Seconds;
using Frame = Lent<Sample>;

Payload payload_from(nb::handle data) {
  if (nb::isinstance<Packet>(data)) {
    return nb::cast<Packet>(data);
  }
  if (is_mapping(data)) {
    return tensors_from(data);
  }
  return Image(image_from(data));
}

std::optional<Frame> pull(OpenRun& run, const std::optional<std::string>& output, Seconds timeout) {
  Pulled pulled = run.pull(output.value_or(""), timeout);
  if (pulled.status == PullStatus::Timeout) {
    PyErr_SetString(PyExc_TimeoutError, "no result came in time");
    throw nb::python_error();
  }
  return pulled.status == PullStatus::End ? std::nullopt
                                          : std::optional(Frame(std::move(pulled.sample)));
}

void bind_options(nb::module_& module) {
  bind_value<RunOptions>(
      module, "RunOptions", "How a graph is run. Graph.build takes each as a keyword too.",
      field("device", &RunOptions::device,
            "'auto', 'cpu', 'cuda:N', a list such as 'cuda:0,cuda:1', or 'cuda:all'."),
      field("memory", &RunOptions::memory, "How the host and a GPU share data."),
      field("batch", &RunOptions::batch,
            "The most frames in one device's batch. None leaves it to the device."),
      field("batch_timeout", &RunOptions::batch_timeout,
            "The seconds that a network waits for its batch to fill."),
      field("overflow", &RunOptions::overflow,
            "What happens to a frame that is pushed while its stream's queue is full."),
      field("queue_depth", &RunOptions::queue_depth, "The most frames that wait for each stream."),
      field("stall_timeout", &RunOptions::stall_timeout,
            "When no frame has moved for so many seconds, the run finds out why."),
      field("trace", &RunOptions::trace, "Where to write a timeline that Perfetto opens."))
      .def_static("reliable", &RunOptions::reliable, "Loses no frame. These are the defaults.")
      .def_static("balanced", &RunOptions::balanced,
                  "Rides out short bursts, and drops old frames under lasting overload.")
      .def_static("real_time", &RunOptions::real_time,
                  "Never waits for a batch to fill, and keeps only each stream's newest frame.");
}

void add_exchange(nb::class_<OpenRun>& type) {
  using Data = std::variant<AnyArray, std::map<std::string, AnyArray>, Packet>;
  type.def(
      "push",
      [](OpenRun& run, Given<Data> data, int stream, std::optional<double> time,
         const std::optional<std::string>& input, const std::optional<Attributes>& attributes,
         std::optional<Box> region, Seconds timeout) {
        return run.push(
            payload_from(data.source),
            {stream, time, input.value_or(""), attributes.value_or(Attributes()), region}, timeout);
      },
      "data"_a, nb::kw_only(), "stream"_a = 0, "time"_a = nb::none(), "input"_a = nb::none(),
      "attributes"_a = nb::none(), "region"_a = nb::none(), "timeout"_a = nb::none(),
      "Hands a frame to an Input node: an RGB array or an Image, arrays by name, or a Packet.\n\n"
      "Its memory is shared and not copied, so leave it as it is. After `timeout` seconds with no "
      "room it returns 'full'.");
  type.def("pull", pull, "output"_a = nb::none(), "timeout"_a = nb::none(),
           "The next result of the only Output node, or of the one named. None means the end.\n\n"
           "It raises TimeoutError after `timeout` seconds.");
  type.def(
      "__iter__", [](nb::handle run) { return run; }, nb::sig("def __iter__(self) -> typing.Self"));
  type.def("__next__", [](OpenRun& run) {
    std::optional<Frame> next = pull(run, std::nullopt, std::nullopt);
    if (!next) {
      throw nb::stop_iteration();
    }
    return std::move(*next);
  });
}

void add_controls(nb::class_<OpenRun>& type) {
  type.def(
      "add_stream",
      [](OpenRun& run, const std::filesystem::path& source, const std::string& name,
         std::optional<RtspTransport> transport, std::optional<bool> loop) {
        std::optional<std::string> given;
        run.use([&](Run& open) { given = open.add_stream({source, name, transport, loop}); });
        if (!given) {
          throw Error("misconfig.graph", "the run has been closed", "build another");
        }
        return *given;
      },
      "source"_a, nb::kw_only(), "name"_a = "", "transport"_a = nb::none(), "loop"_a = nb::none(),
      "Gives a VideoInput node that stays open one more stream, and returns its name.");
  type.def(
      "remove_stream",
      [](OpenRun& run, const std::string& name) {
        run.use([&](Run& open) { open.remove_stream(name); });
      },
      "name"_a, "Its frames that are in flight are finished.");
  type.def(
      "set_regions",
      [](OpenRun& run, const std::vector<Line>& lines, const std::vector<Zone>& zones) {
        run.use([&](Run& open) { open.set_regions({lines, zones}); });
      },
      "lines"_a = nb::tuple(), "zones"_a = nb::tuple(),
      "Replaces those of the Count node. Any that keeps its name keeps its totals.");
  type.def("stats", &OpenRun::stats, "What it has done so far, or in all once it is closed.");
}

void add_endings(nb::class_<OpenRun>& type) {
  type.def(
      "close_input",
      [](OpenRun& run, const std::optional<std::string>& source) {
        run.use([&](Run& open) { source ? open.close_input(*source) : open.close_input(); });
      },
      "source"_a = nb::none(),
      "Takes no more frames, from any source or from the one named. Those in flight still come "
      "out.");
  type.def(
      "wait", &OpenRun::wait, "timeout"_a = nb::none(),
      "Waits for the end, and discards results that no other thread pulls. False means a timeout.");
  type.def("close", &OpenRun::close,
           "Takes no more frames, finishes those in flight, and frees the run. It raises any error "
           "of the run's that is still untold.");
  type.def("stop", &OpenRun::stop,
           "Drops the frames in flight, and frees the run. Written files stay valid.");
  type.def(
      "__enter__", [](nb::handle run) { return run; },
      nb::sig("def __enter__(self) -> typing.Self"));
  type.def(
      "__exit__",
      [](OpenRun& run, const nb::args& raised) { raised[0].is_none() ? run.close() : run.stop(); },
      nb::sig("def __exit__(self, *raised: object) -> None"));
}

}  // namespace

void bind_run(nb::module_& module) {
  bind_options(module);
  nb::class_<OpenRun> type(
      module, "Run",
      "A built graph at work. Iterate over it for its results.\n\n"
      "A `with` block closes it, or stops it after an exception. It also stops when it is "
      "dropped. Any thread may use it.");
  add_exchange(type);
  add_controls(type);
  add_endings(type);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(OpenRun::stop_all));
}

}  // namespace zerohop::python
