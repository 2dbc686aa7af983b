#pragma once

#include "kernels/heads/object_jobs.hpp"
#include "kernels/heads/point_jobs.hpp"
#include "kernels/heads/region_jobs.hpp"
#include "kernels/heads/vector_job.hpp"
#include "kernels/tiles/merge_tiles.hpp"

namespace zerohop {

/// Every job that Teams runs.
template <template <class> class Implementation>
using ProvideAllTeams =
    ProvideTeams<Implementation, DescribeObjects, FillMasks, ReadVector, MapClasses, MeasureRegions,
                 ListRegions, FindPeaks, DescribePoints, MergeTiles>;

}  // namespace zerohop
