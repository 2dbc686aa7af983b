#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>

#include <nanobind/nanobind.h>

#include "zerohop/zerohop.hpp"

// In Python an enum is a string: the word that pipeline files and the command use for it.

namespace zerohop::python {

template <class Enum, std::size_t Size>
struct Word {
  const char (&text)[Size];
  Enum value;
};

template <class Enum, std::size_t Size>
Word(const char (&)[Size], Enum) -> Word<Enum, Size>;

template <class Table, class Annotation>
struct Vocabulary {
  Table table;
  Annotation annotation;
};

template <class Enum, std::size_t... Sizes>
constexpr auto vocabulary(const Word<Enum, Sizes>&... words) {
  using nanobind::detail::const_name;
  const std::array table{std::pair<std::string_view, Enum>(words.text, words.value)...};
  const auto list =
      nanobind::detail::concat((const_name("'") + const_name(words.text) + const_name("'"))...);
  const auto annotation = const_name("typing.Literal[") + list + const_name("]");
  return Vocabulary<decltype(table), decltype(annotation)>{table, annotation};
}

template <class Enum>
inline constexpr auto kWords = nullptr;

template <class Enum>
concept Worded = requires { kWords<Enum>.table; };

template <>
inline constexpr auto kWords<Anchor> =
    vocabulary(Word{"bottom", Anchor::Bottom}, Word{"centre", Anchor::Centre});

template <>
inline constexpr auto kWords<Backend> =
    vocabulary(Word{"auto", Backend::Auto}, Word{"native", Backend::Native},
               Word{"onnxruntime", Backend::OnnxRuntime}, Word{"tensorrt", Backend::TensorRt},
               Word{"openvino", Backend::OpenVino});

template <>
inline constexpr auto kWords<ChatEnding> =
    vocabulary(Word{"finished", ChatEnding::Finished}, Word{"length", ChatEnding::Length},
               Word{"cancelled", ChatEnding::Cancelled});

template <>
inline constexpr auto kWords<Codec> =
    vocabulary(Word{"h264", Codec::H264}, Word{"hevc", Codec::Hevc}, Word{"mjpeg", Codec::Mjpeg});

template <>
inline constexpr auto kWords<ColorModel> = vocabulary(
    Word{"rgb", ColorModel::Rgb}, Word{"gray", ColorModel::Gray}, Word{"bt601", ColorModel::Bt601},
    Word{"bt709", ColorModel::Bt709}, Word{"bt2020", ColorModel::Bt2020});

template <>
inline constexpr auto kWords<DataType> =
    vocabulary(Word{"bool", DataType::Bool}, Word{"uint8", DataType::UInt8},
               Word{"int8", DataType::Int8}, Word{"int32", DataType::Int32},
               Word{"int64", DataType::Int64}, Word{"float16", DataType::Float16},
               Word{"float32", DataType::Float32}, Word{"float64", DataType::Float64});

template <>
inline constexpr auto kWords<DecodeMode> =
    vocabulary(Word{"auto", DecodeMode::Auto}, Word{"hardware", DecodeMode::Hardware},
               Word{"software", DecodeMode::Software});

template <>
inline constexpr auto kWords<Described> =
    vocabulary(Word{"tracks", Described::Tracks}, Word{"events", Described::Events});

template <>
inline constexpr auto kWords<Direction> =
    vocabulary(Word{"in", Direction::In}, Word{"out", Direction::Out});

template <>
inline constexpr auto kWords<Interpolation> =
    vocabulary(Word{"nearest", Interpolation::Nearest}, Word{"bilinear", Interpolation::Bilinear},
               Word{"area", Interpolation::Area});

template <>
inline constexpr auto kWords<MemoryMode> =
    vocabulary(Word{"auto", MemoryMode::Auto}, Word{"discrete", MemoryMode::Discrete},
               Word{"mapped", MemoryMode::Mapped});

template <>
inline constexpr auto kWords<Notation> = vocabulary(
    Word{"text", Notation::Text}, Word{"dot", Notation::Dot}, Word{"mermaid", Notation::Mermaid});

template <>
inline constexpr auto kWords<Overflow> =
    vocabulary(Word{"block", Overflow::Block}, Word{"keep_latest", Overflow::KeepLatest},
               Word{"drop_incoming", Overflow::DropIncoming});

template <>
inline constexpr auto kWords<PixelFormat> = vocabulary(
    Word{"rgb", PixelFormat::Rgb}, Word{"bgr", PixelFormat::Bgr}, Word{"gray", PixelFormat::Gray},
    Word{"nv12", PixelFormat::Nv12}, Word{"i420", PixelFormat::I420});

template <>
inline constexpr auto kWords<Place> =
    vocabulary(Word{"host", Place::Host}, Word{"device", Place::Device});

template <>
inline constexpr auto kWords<PlanData::Kind> =
    vocabulary(Word{"image", PlanData::Kind::Image}, Word{"objects", PlanData::Kind::Objects},
               Word{"packet", PlanData::Kind::Packet}, Word{"tensor", PlanData::Kind::Tensor});

template <>
inline constexpr auto kWords<Precision> =
    vocabulary(Word{"auto", Precision::Auto}, Word{"fp32", Precision::Fp32},
               Word{"bf16", Precision::Bf16}, Word{"fp16", Precision::Fp16});

template <>
inline constexpr auto kWords<PushStatus> =
    vocabulary(Word{"queued", PushStatus::Queued}, Word{"full", PushStatus::Full},
               Word{"dropped", PushStatus::Dropped}, Word{"closed", PushStatus::Closed});

template <>
inline constexpr auto kWords<QuantizeProgress::Step> =
    vocabulary(Word{"reading", QuantizeProgress::Step::Reading},
               Word{"calibrating", QuantizeProgress::Step::Calibrating},
               Word{"searching", QuantizeProgress::Step::Searching},
               Word{"comparing", QuantizeProgress::Step::Comparing});

template <>
inline constexpr auto kWords<RegionKind> =
    vocabulary(Word{"line", RegionKind::Line}, Word{"zone", RegionKind::Zone});

template <>
inline constexpr auto kWords<Role> = vocabulary(
    Word{"source", Role::Source}, Word{"step", Role::Step}, Word{"output", Role::Output});

template <>
inline constexpr auto kWords<RtspTransport> =
    vocabulary(Word{"tcp", RtspTransport::Tcp}, Word{"udp", RtspTransport::Udp});

template <>
inline constexpr auto kWords<Speaker> =
    vocabulary(Word{"system", Speaker::System}, Word{"user", Speaker::User},
               Word{"assistant", Speaker::Assistant});

template <>
inline constexpr auto kWords<StreamState> =
    vocabulary(Word{"connecting", StreamState::Connecting},
               Word{"awaiting_keyframe", StreamState::AwaitingKeyframe},
               Word{"running", StreamState::Running}, Word{"retrying", StreamState::Retrying},
               Word{"ended", StreamState::Ended}, Word{"failed", StreamState::Failed});

template <>
inline constexpr auto kWords<Task> = vocabulary(
    Word{"detect", Task::Detect}, Word{"classify", Task::Classify}, Word{"embed", Task::Embed},
    Word{"semantic", Task::Semantic}, Word{"keypoints", Task::Keypoints});

template <>
inline constexpr auto kWords<nodes::Delivery> = vocabulary(
    Word{"none", nodes::Delivery::None}, Word{"copy", nodes::Delivery::Copy},
    Word{"loan", nodes::Delivery::Loan}, Word{"loan_in_place", nodes::Delivery::LoanInPlace});

template <>
inline constexpr auto kWords<nodes::JoinBy> = vocabulary(
    Word{"frame", nodes::JoinBy::Frame}, Word{"time", nodes::JoinBy::Time},
    Word{"round_robin", nodes::JoinBy::RoundRobin}, Word{"latest", nodes::JoinBy::Latest});

template <>
inline constexpr auto kWords<nodes::ResizeFit> = vocabulary(
    Word{"stretch", nodes::ResizeFit::Stretch}, Word{"letterbox", nodes::ResizeFit::Letterbox},
    Word{"crop", nodes::ResizeFit::Crop}, Word{"shrink", nodes::ResizeFit::Shrink});

template <>
inline constexpr auto kWords<nodes::ResultFormat> =
    vocabulary(Word{"jsonl", nodes::ResultFormat::JsonLines}, Word{"csv", nodes::ResultFormat::Csv},
               Word{"mot", nodes::ResultFormat::MotChallenge},
               Word{"coco", nodes::ResultFormat::Coco}, Word{"events", nodes::ResultFormat::Events},
               Word{"transcript", nodes::ResultFormat::Transcript},
               Word{"srt", nodes::ResultFormat::Srt}, Word{"vtt", nodes::ResultFormat::WebVtt});

template <>
inline constexpr auto kWords<nodes::TensorLayout> =
    vocabulary(Word{"nchw", nodes::TensorLayout::Nchw}, Word{"nhwc", nodes::TensorLayout::Nhwc});

}  // namespace zerohop::python
