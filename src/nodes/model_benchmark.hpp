#pragma once

#include "model/loaded_model.hpp"
#include "zerohop/benchmark.hpp"

namespace zerohop {

Benchmark run_benchmark(const LoadedModel& model, const BenchmarkOptions& options);

}  // namespace zerohop
