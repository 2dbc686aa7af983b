#pragma once

#include "engine/runner_network.hpp"

// The choice between OpenVINO and ONNX Runtime's CPU provider. It follows from the request alone,
// and never from a timing, so that every run on one machine gives the same bytes.

namespace zerohop {

OpenedNetwork open_on_cpu(Queue& queue, const NetworkRequest& request, Route route);
NetworkPreview preview_on_cpu(const NetworkRequest& request);

}  // namespace zerohop
