#include "bindings.hpp"
#include "casters.hpp"

NB_MODULE(_core, module) {
  using namespace zerohop::python;
  // A node's function often leads back to its graph, in a cycle that lasts until Python ends.
  nb::set_leak_warnings(false);
  module.doc() = "The compiled part of zerohop. Import its names from the package itself.";
  module.attr("__version__") = std::string(zerohop::version());

  bind_errors();
  bind_data(module);
  bind_regions(module);
  bind_sample(module);
  bind_stats(module);
  bind_reports(module);
  bind_stream_nodes(module);
  bind_data_nodes(module);
  bind_vision_nodes(module);
  bind_python_nodes(module);
  bind_run(module);
  bind_graph(module);
  bind_model(module);
  bind_runtime(module);
  bind_language(module);
}
