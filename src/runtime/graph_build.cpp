#include <utility>

#include "runtime/check.hpp"
#include "runtime/graph_internals.hpp"
#include "runtime/pipeline.hpp"
#include "runtime/plan.hpp"

// From a graph to its problems, its plan or its run.

namespace zerohop {
namespace {

template <class Work>
auto with_reproduction(const Graph& graph, const RunOptions& options, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw error.with_pipeline(reproduction_of(graph, options));
  }
}

/// The machine's own device has the last word on its memory, where it is there.
PlanTarget target_for_plan(const RunOptions& options) {
  try {
    const CallersGpu unchanged;
    return target_for(open_devices(options.device, options.memory), options);
  } catch (const Error& error) {
    if (error.code() != "resource.no_gpu") {
      throw;
    }
    return target_for(options.device, options);
  }
}

Graph without_loans(Graph graph) {
  for (GraphInternals::Entry& entry : GraphInternals::entries(graph)) {
    if (auto* const output = std::any_cast<nodes::Output>(&entry.description)) {
      for (nodes::Delivery* const delivery : {&output->images, &output->tensors}) {
        *delivery = lends(*delivery) ? nodes::Delivery::Copy : *delivery;
      }
      entry.make = [copying = *output] { return copying.make(); };
    }
  }
  return graph;
}

}  // namespace

std::vector<Error> Graph::validate(const RunOptions& options) const {
  std::vector<Error> problems = check(*this, options).problems;
  const std::string pipeline = problems.empty() ? "" : reproduction_of(*this, options);
  for (Error& problem : problems) {
    problem = problem.with_pipeline(pipeline);
  }
  return problems;
}

ExecutionPlan Graph::execution_plan(const RunOptions& options) const {
  return with_reproduction(*this, options, [&] {
    CheckedGraph checked = check(*this, options);
    checked.throw_if_unfit();
    const PlanTarget target = suited_to(checked.flow, target_for_plan(options), options);
    return explain(plan(std::move(checked.flow), target), target);
  });
}

Run Graph::build(const RunOptions& options) const {
  const auto open = [&] { return open_devices(options.device, options.memory); };
  return with_reproduction(*this, options,
                           [&] { return Run(std::make_unique<Pipeline>(*this, options, open)); });
}

std::vector<Sample> Graph::run(std::vector<Payload> inputs) const {
  RunOptions options = options_;
  options.overflow = Overflow::Block;
  return with_reproduction(*this, options, [&] {
    const auto open = [&] { return open_devices(options.device, options.memory); };
    return Pipeline(without_loans(*this), options, open).run_through(std::move(inputs));
  });
}

}  // namespace zerohop
