#pragma once

#include "core/open_device.hpp"
#include "runtime/flow.hpp"
#include "runtime/plannable.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// For devices that are open, or for some that need not be there.
PlanTarget target_for(const OpenedDevices& opened, const RunOptions& options);
PlanTarget target_for(const Devices& devices, const RunOptions& options);

/// The same with the batch that the flow's nodes are best served by, unless the options name one.
PlanTarget suited_to(const Flow& flow, PlanTarget target, const RunOptions& options);

/// The most samples that wait on an edge: a batch can form while another is taken.
constexpr int edge_capacity(int batch) {
  return 2 * batch;
}

/// Fuses what can run as one, inserts a copy wherever a node needs data from the other side of the
/// bus, and works out what each edge carries. The flow must have passed its check.
Flow plan(Flow flow, const PlanTarget& target);

/// The public account of a planned flow.
ExecutionPlan explain(const Flow& flow, const PlanTarget& target);

}  // namespace zerohop
