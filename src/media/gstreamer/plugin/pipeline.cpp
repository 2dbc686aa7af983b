#include "media/gstreamer/plugin/pipeline.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/trimmed.hpp"
#include "zerohop/live.hpp"

namespace zerohop::gst {
namespace {

constexpr const char* kInstall =
    "install the plug-in that has it; gst-inspect-1.0 lists those that are";
constexpr const char* kConvert =
    "zerohop's end takes and gives raw video in system memory; add a decoder, an encoder or a "
    "converter";
constexpr const char* kTry = "try it with gst-launch-1.0";

std::string completed(const std::string& launch, Pipeline::End end) {
  if (end == Pipeline::End::Appsrc) {
    return trimmed(launch).starts_with("appsrc") ? launch : "appsrc ! videoconvert ! " + launch;
  }
  const std::string_view last = trimmed(std::string_view(launch).substr(launch.rfind('!') + 1));
  return last.starts_with("appsink") ? launch : launch + " ! videoconvert ! appsink";
}

GstElement* find_element(GstElement* pipeline, std::string_view kind) {
  // The newest comes first.
  for (const GList* child = GST_BIN_CHILDREN(pipeline); child != nullptr; child = child->next) {
    GstElementFactory* const factory = gst_element_get_factory(GST_ELEMENT(child->data));
    if (factory != nullptr && GST_OBJECT_NAME(factory) == kind) {
      return GST_ELEMENT(gst_object_ref(child->data));
    }
  }
  return nullptr;
}

}  // namespace

Pipeline::Pipeline(const std::string& launch, End end)
    : shown_(without_passwords("gst:" + launch)) {
  if (trimmed(launch).empty()) {
    throw error("misconfig.option", "it has no element", "write them as for gst-launch-1.0");
  }
  GError* failure = nullptr;
  GstElement* const parsed = gst_parse_launch_full(completed(launch, end).c_str(), nullptr,
                                                   GST_PARSE_FLAG_FATAL_ERRORS, &failure);
  pipeline_.reset(parsed != nullptr ? GST_ELEMENT(gst_object_ref_sink(parsed)) : nullptr);
  if (const Owned<GError> owned{failure}) {
    throw refusal(*owned);
  }
  if (GST_IS_PIPELINE(parsed)) {
    own_end_.reset(find_element(parsed, end == End::Appsrc ? "appsrc" : "appsink"));
  }
  if (!own_end_) {
    throw error("misconfig.option", "it is no chain of elements", kTry);
  }
  bus_.reset(gst_element_get_bus(parsed));
}

Pipeline::~Pipeline() {
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

GstStateChangeReturn Pipeline::set_state(GstState state) {
  const GstStateChangeReturn result = gst_element_set_state(pipeline_.get(), state);
  if (result == GST_STATE_CHANGE_FAILURE) {
    heed_messages(Patience(1000));
    throw error("io.gstreamer", "it did not start, and GStreamer gave no reason", kTry);
  }
  return result;
}

bool Pipeline::heed_messages(Patience patience) {
  // Messages of other kinds are dropped on the way, so that none pile up.
  const auto kinds = static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_EOS);
  const Owned<GstMessage> message(
      gst_bus_timed_pop_filtered(bus_.get(), has_ended_ ? 0 : nanoseconds_in(patience), kinds));
  if (message && GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) {
    throw failure_in(*message);
  }
  return has_ended_ |= message != nullptr;
}

Error Pipeline::error(const char* code, const std::string& fault, const char* remedy) const {
  return {code, fmt::format("'{}' failed: {}", shown_, fault), remedy};
}

Error Pipeline::refusal(const GError& failure) const {
  const std::string fault = fmt::format("GStreamer says \"{}\"", failure.message);
  if (g_error_matches(&failure, GST_PARSE_ERROR, GST_PARSE_ERROR_NO_SUCH_ELEMENT) != 0) {
    return error("resource.element", fault, kInstall);
  }
  if (g_error_matches(&failure, GST_PARSE_ERROR, GST_PARSE_ERROR_LINK) != 0) {
    return error("codec.negotiation", fault, kConvert);
  }
  return error("misconfig.option", fault, kTry);
}

Error Pipeline::failure_in(GstMessage& message) const {
  GError* failure = nullptr;
  gchar* debug = nullptr;
  gst_message_parse_error(&message, &failure, &debug);
  const Owned<GError> owned_failure(failure);
  const Owned<gchar> owned_debug(debug);
  // Its first line is a place in GStreamer's source.
  std::string detail = debug != nullptr ? debug : "";
  detail.erase(0, std::min(detail.find('\n'), detail.size()));
  std::ranges::replace(detail, '\n', ' ');
  const std::string fault =
      fmt::format("{} says \"{}{}\"", GST_MESSAGE_SRC_NAME(&message), failure->message, detail);

  const auto is = [&](GQuark domain, int code) {
    return g_error_matches(failure, domain, code) != 0;
  };
  if (is(GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN) ||
      is(GST_STREAM_ERROR, GST_STREAM_ERROR_CODEC_NOT_FOUND)) {
    return error("resource.element", fault, kInstall);
  }
  if (is(GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION) ||
      is(GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT) ||
      detail.find("not-negotiated") != std::string::npos ||
      detail.find("not-linked") != std::string::npos) {
    return error("codec.negotiation", fault, kConvert);
  }
  return error("io.gstreamer", fault, kTry);
}

}  // namespace zerohop::gst
