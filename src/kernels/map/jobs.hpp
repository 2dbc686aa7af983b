#pragma once

#include "core/implementations.hpp"
#include "kernels/flow/corners.hpp"
#include "kernels/lidar/bev_jobs.hpp"
#include "kernels/lidar/view_jobs.hpp"
#include "kernels/lidar/voxel_jobs.hpp"
#include "kernels/map/blur_job.hpp"
#include "kernels/map/deep_jobs.hpp"
#include "kernels/map/image_jobs.hpp"
#include "kernels/map/tensor_jobs.hpp"
#include "kernels/proposals/proposal_jobs.hpp"

namespace zerohop {

/// The jobs that Mapper runs by their own formulas on every device.
template <template <class> class Implementation>
using ProvideAllMappers =
    ProvideForEach<Mapper, Implementation, RenderJob, NormalizeJob, BlurJob, NarrowJob, ToneMapJob,
                   CastJob, QuantizeJob, ArgMaxJob, flow::ListCorners, lidar::LocatePoints,
                   lidar::MarkVoxels, lidar::OpenVoxels, lidar::FillVoxels, lidar::PlacePillars,
                   lidar::PaintPillars, lidar::FindStarts, lidar::RaiseColumns, lidar::PaintColumns,
                   rpn::RankAnchors, rpn::DecodeAnchors, rpn::FindOverlaps, rpn::ListProposals>;

}  // namespace zerohop
