#pragma once

#include <string>
#include <vector>

#include "engine/runner_network.hpp"
#include "zerohop/benchmark.hpp"

namespace zerohop::vino {

/// For the plan. It does not load OpenVINO.
std::string describe(const NetworkRequest& request);

OpenedNetwork open(Queue& queue, const NetworkRequest& request, Route route);

/// Each layer's mean time for an item over a few calls with every core, by OpenVINO's own profiler.
/// The request's example is in host memory. The layers are those left after its optimisations.
std::vector<LayerTime> time_layers(NetworkRequest request);

}  // namespace zerohop::vino
