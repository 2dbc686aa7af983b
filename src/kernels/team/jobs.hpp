#pragma once

#include "kernels/flow/camera_fit.hpp"
#include "kernels/flow/seeding.hpp"
#include "kernels/heads/object_jobs.hpp"
#include "kernels/heads/point_jobs.hpp"
#include "kernels/heads/region_jobs.hpp"
#include "kernels/heads/vector_job.hpp"
#include "kernels/proposals/proposal_jobs.hpp"
#include "kernels/tiles/merge_tiles.hpp"

namespace zerohop {

/// Every job that Teams runs.
template <template <class> class Implementation>
using ProvideAllTeams =
    ProvideForEach<Teams, Implementation, DescribeObjects, FillMasks, ReadVector, MapClasses,
                   MeasureRegions, ListRegions, FindPeaks, DescribePoints, MergeTiles,
                   flow::PrepareSeedbed, flow::SeedPoints, flow::FitCamera, rpn::Suppress>;

}  // namespace zerohop
