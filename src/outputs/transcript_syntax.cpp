#include "outputs/transcript_syntax.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "outputs/json_members.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

template <class Value>
const Value& attribute_of(const Sample& sample, const char* name) {
  const auto found = sample.attributes().find(name);
  if (found == sample.attributes().end() || !std::holds_alternative<Value>(found->second)) {
    throw Error("misconfig.sample",
                fmt::format("frame {} of '{}' is no phrase: it lacks its {}", sample.frame(),
                            sample.source(), name),
                "put a Transcribe node before the writer");
  }
  return std::get<Value>(found->second);
}

std::string clock_time(double seconds, char point) {
  const long long all = std::llround(std::clamp(seconds, 0.0, 1e9) * 1000);
  return fmt::format("{:02}:{:02}:{:02}{}{:03}", all / 3'600'000, all / 60'000 % 60,
                     all / 1000 % 60, point, all % 1000);
}

/// `spelling(letter)` gives what stands for a letter, or nothing to keep it. A cue is one line.
template <class Spelling>
void append_cue(std::string& out, const Sample& sample, char point, const Spelling& spelling) {
  out += fmt::format("{} --> {}\n", clock_time(sample.time(), point),
                     clock_time(attribute_of<double>(sample, "end"), point));
  for (const char letter : attribute_of<std::string>(sample, "text")) {
    const std::string_view other =
        static_cast<unsigned char>(letter) < ' ' ? " " : spelling(letter);
    out += other.empty() ? std::string_view(&letter, 1) : other;
  }
  out += "\n\n";
}

}  // namespace

void append_phrase_line(std::string& out, const Sample& sample) {
  constexpr int kDecimals = 3;
  append_integer(out.append(R"({"stream":)"), sample.stream());
  Members members(out);
  members.text("source", sample.source());
  members.real("start", sample.time(), kDecimals);
  members.real("end", attribute_of<double>(sample, "end"), kDecimals);
  members.text("language", attribute_of<std::string>(sample, "language"));
  members.text("text", attribute_of<std::string>(sample, "text"));
  out += "}\n";
}

// SubRip has no escapes. A word joiner cannot be seen, and keeps players from finding a tag or an
// arrow.
void append_srt_cue(std::string& out, const Sample& sample) {
  out += fmt::format("{}\n", sample.frame() + 1);
  append_cue(out, sample, ',', [](char letter) {
    return letter == '<' ? "<\u2060" : letter == '{' ? "{\u2060" : letter == '>' ? "\u2060>" : "";
  });
}

void append_vtt_cue(std::string& out, const Sample& sample) {
  append_cue(out, sample, '.', [](char letter) {
    return letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : letter == '&' ? "&amp;" : "";
  });
}

}  // namespace zerohop
