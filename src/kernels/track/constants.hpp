#pragma once

// Lengths are in units of the object's own size, and times in seconds.

namespace zerohop::track {

// Time.
constexpr float kUsualStep = 0.04F;
constexpr float kLongestStep = 10.0F;

// Motion.
constexpr float kDetectionError = 0.05F;
constexpr float kWeakDetectionError = 0.2F;
constexpr float kCentreDrift = 0.1F;
constexpr float kCentreAcceleration = 0.2F;
constexpr float kCentreFirstSpeed = 1.0F;
constexpr float kSizeDrift = 0.1F;
constexpr float kSizeAcceleration = 0.05F;
constexpr float kSizeFirstSpeed = 0.1F;
constexpr float kBorderPixels = 1.0F;

// Matching.
constexpr float kLeastOverlap = 0.2F;
constexpr float kLeastOverlapAfterMiss = 0.3F;
constexpr float kLeastOverlapWhenWeak = 0.5F;
constexpr float kLeastOverlapAcrossClasses = 0.6F;
constexpr float kTwinOverlap = 0.7F;
constexpr float kScoreWeight = 0.5F;
constexpr float kOtherClassCost = 0.2F;
constexpr float kUnconfirmedCost = 0.3F;

// Birth.
constexpr float kCrowdedOverlap = 0.5F;
constexpr float kLeastEvidence = 0.2F;
constexpr float kMostEvidence = 0.7F;

// Classes.
constexpr float kClassMemory = 0.9F;

// The scene.
constexpr int kFewestWitnesses = 3;
constexpr float kWitnessReach = 1.0F;
constexpr float kWitnessShapeWeight = 4.0F;

}  // namespace zerohop::track
