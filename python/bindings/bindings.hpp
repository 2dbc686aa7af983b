#pragma once

#include <nanobind/nanobind.h>

// The module's parts, in the order in which they are bound: a default value's class comes first.

namespace zerohop::python {

void bind_errors();
void bind_data(nanobind::module_& module);
void bind_regions(nanobind::module_& module);
void bind_sample(nanobind::module_& module);
void bind_stats(nanobind::module_& module);
void bind_reports(nanobind::module_& module);
void bind_stream_nodes(nanobind::module_& module);
void bind_data_nodes(nanobind::module_& module);
void bind_vision_nodes(nanobind::module_& module);
void bind_python_nodes(nanobind::module_& module);
void bind_run(nanobind::module_& module);
void bind_graph(nanobind::module_& module);
void bind_model(nanobind::module_& module);
void bind_runtime(nanobind::module_& module);
void bind_language(nanobind::module_& module);

}  // namespace zerohop::python
