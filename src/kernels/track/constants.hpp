#pragma once

// Lengths are in units of the object's own size, and times in seconds, unless a name says
// otherwise. Score any change as docs/tracking.md describes.

namespace zerohop::track {

/// The interval between frames, until a stream's timestamps show one.
constexpr float kUsualStep = 0.04F;
/// Motion is not extrapolated further than this at once.
constexpr float kLongestStep = 2.0F;

// The motion filter's standard deviations. Drift and acceleration are those of one second.
constexpr float kDetectionError = 0.04F;
/// Added to the error as the score falls to 0.
constexpr float kDoubtError = 0.1F;
constexpr float kCentreDrift = 0.1F;
constexpr float kCentreAcceleration = 0.25F;
constexpr float kCentreFirstSpeed = 1.0F;
constexpr float kSizeDrift = 0.1F;
constexpr float kSizeAcceleration = 0.05F;
constexpr float kSizeFirstSpeed = 0.1F;
/// Detectors miss the border by a little, so an edge within this part of the frame touches it.
constexpr float kBorderBand = 0.005F;

/// Boxes grow by this on each side before they are matched, so that fast objects still overlap.
constexpr float kMargin = 0.15F;
constexpr float kLeastOverlap = 0.3F;
constexpr float kLeastOverlapAfterMiss = 0.35F;
constexpr float kLeastOverlapWhenWeak = 0.7F;
/// Measured without the margin.
constexpr float kLeastOverlapAcrossClasses = 0.6F;

// What counts in a pair's merit, beside the overlap.
constexpr float kHeightWeight = 0.5F;
constexpr float kScoreWeight = 0.5F;
constexpr float kOtherClassCost = 0.25F;
constexpr float kUnconfirmedCost = 0.75F;

/// Detections of two classes that overlap more than this are one object.
constexpr float kTwinOverlap = 0.7F;
/// A detection is overshadowed when one of its class covers this much of it...
constexpr float kShadowCover = 0.5F;
/// ...and it has less than this part of that one's score.
constexpr float kShadowScore = 0.75F;

// The evidence in one detection at the confidence, and at a score of 1. A track needs 1 in all.
constexpr float kLeastEvidence = 0.2F;
constexpr float kMostEvidence = 0.8F;
/// The part of its evidence that an overshadowed detection keeps.
constexpr float kShadowEvidence = 0.25F;

/// The part of a class's votes that outlasts each detection.
constexpr float kClassMemory = 0.9F;

/// Fewer tracks than this say nothing about the scene.
constexpr int kFewestWitnesses = 3;
/// The largest jump of the camera between two frames, as a part of the frame's longer side.
constexpr float kCameraReach = 0.1F;
/// Two shifts agree when they differ by less than this.
constexpr float kAgreement = 0.3F;
/// How much a box's height and width may change for it to pass as the same object.
constexpr float kHeightChange = 0.25F;
constexpr float kWidthChange = 0.4F;
/// How long a shift of the camera takes to become part of the tracks' velocities.
constexpr float kCameraLag = 0.5F;

}  // namespace zerohop::track
