#include "runtime/trace.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace zerohop {
namespace {

constexpr std::size_t kFlushAt = 1 << 16;

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::int64_t microseconds(double seconds) {
  return std::llround(seconds * 1e6);
}

}  // namespace

// The format's array form stays readable without its last bracket, so a killed run's trace opens.
Trace::Trace(std::filesystem::path path) : path_(std::move(path)) {
  make_folders(path_.parent_path());
  file_.emplace(path_.c_str());
  text_.reserve(2 * kFlushAt);
  text_ = R"([{"ph":"M","pid":1,"name":"process_name","args":{"name":"zerohop"}})";
}

void Trace::add_track(const std::string& step, const std::string& node) {
  const std::scoped_lock lock(mutex_);
  tracks_.push_back({json_string(step)});
  fmt::format_to(std::back_inserter(text_),
                 ",\n"
                 R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                 tracks_.size() + 1, json_string(step == node ? node : node + ": " + step));
}

void Trace::add_span(int track, double seconds, double ended_seconds_ago, int frames) {
  const std::scoped_lock lock(mutex_);
  Track& on = tracks_[track];
  // The host learns of a batch's end a little late, and spans on one track must not overlap.
  const std::int64_t start =
      std::max(microseconds(clock_.seconds() - ended_seconds_ago - seconds), on.free_from);
  on.free_from = start + microseconds(seconds);
  fmt::format_to(
      std::back_inserter(text_),
      ",\n"
      R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{},"dur":{},"args":{{"frames":{}}}}})",
      track + 2, on.quoted_name, start, on.free_from - start, frames);
  if (text_.size() >= kFlushAt) {
    flush();
  }
}

void Trace::flush() {
  try {
    if (file_ && !failure_) {
      file_->write(text_);
    }
  } catch (const Error& error) {
    failure_ = error;
  }
  text_.clear();
}

void Trace::close() {
  const std::scoped_lock lock(mutex_);
  text_ += "]\n";
  flush();
  file_.reset();
  if (failure_) {
    throw Error(*failure_);
  }
}

}  // namespace zerohop
