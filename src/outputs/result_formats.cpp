#include "outputs/result_formats.hpp"

#include <cmath>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "core/invariant.hpp"
#include "outputs/coco_syntax.hpp"
#include "outputs/detail_syntax.hpp"
#include "outputs/event_syntax.hpp"
#include "outputs/text.hpp"
#include "outputs/transcript_syntax.hpp"
#include "zerohop/json.hpp"

namespace zerohop {
namespace {

void append_corners(std::string& out, const Box& box) {
  append_pixels(out, {box.x1, box.y1, box.x2, box.y2});
}

void append_json_object(std::string& out, const Sample& sample, const Object& object) {
  append_json_class(out, object.class_id, sample.label(object), object.score);
  out += R"(,"box":[)";
  append_corners(out, object.box);
  out += ']';
  if (object.track > 0) {
    out += R"(,"track":)";
    append_integer(out, object.track);
  }
  out += object.predicted ? R"(,"predicted":true)" : "";
  if (const std::string_view text = sample.description(object); !text.empty()) {
    append_json_string(out.append(R"(,"description":)"), text);
  }
  append_json_details(out, sample, details_of(sample, object));
  out += '}';
}

void append_json_value(std::string& out, const Attribute& value) {
  if (const auto* const text = std::get_if<std::string>(&value)) {
    append_json_string(out, *text);
  } else if (const auto* const real = std::get_if<double>(&value); real && !std::isfinite(*real)) {
    out += "null";
  } else {
    std::visit([&](const auto& plain) { fmt::format_to(std::back_inserter(out), "{}", plain); },
               value);
  }
}

void append_json_attributes(std::string& out, const Attributes& attributes) {
  const char* separator = R"(,"attributes":{)";
  for (const auto& [name, value] : attributes) {
    out += std::exchange(separator, ",");
    append_json_string(out, name);
    out += ':';
    append_json_value(out, value);
  }
  out += attributes.empty() ? "" : "}";
}

void append_json_line(std::string& out, const Sample& sample) {
  append_json_origin(out, sample, /*always_named=*/false);
  out += R"(,"width":)";
  append_integer(out, sample.size().width);
  out += R"(,"height":)";
  append_integer(out, sample.size().height);
  out += R"(,"objects":[)";
  const char* separator = "";
  for (const Object& object : sample.objects()) {
    out += separator;
    append_json_object(out, sample, object);
    separator = ",";
  }
  out += ']';
  append_json_details(out, sample, details_of(sample));
  append_json_events(out, sample);
  append_json_attributes(out, sample.attributes());
  out += "}\n";
}

void append_cell(std::string& out, long long value) {
  append_integer(out, value);
  out += ',';
}

void append_cell(std::string& out, double value, int decimals) {
  append_decimal(out, value, decimals);
  out += ',';
}

void append_cell(std::string& out, std::string_view text) {
  append_csv_field(out, text);
  out += ',';
}

void start_csv_row(std::string& out, const Sample& sample, int class_id, std::string_view label,
                   float score) {
  append_cell(out, sample.stream());
  append_cell(out, sample.source());
  append_cell(out, sample.frame());
  append_cell(out, sample.time(), kTimeDecimals);
  append_cell(out, sample.size().width);
  append_cell(out, sample.size().height);
  append_cell(out, class_id);
  append_cell(out, label);
  append_cell(out, score, kScoreDecimals);
}

/// The best class of the object's last second stage, or two empty cells.
void append_second_class(std::string& out, const Sample& sample, const Object& object) {
  const auto best = values_of<StoredClass>(details_of(sample, object), Detail::Kind::Classes);
  if (best.empty()) {
    out += ',';
    return;
  }
  append_cell(out, (*SampleInternals::class_names(sample))[best[0].classifier][best[0].class_id]);
  append_decimal(out, best[0].score, kScoreDecimals);
}

void append_csv_rows(std::string& out, const Sample& sample) {
  for_each_class(details_of(sample), SampleInternals::class_names(sample).get(),
                 [&](const ClassScore& one) {
                   start_csv_row(out, sample, one.class_id, one.label, one.score);
                   out += ",,,,,,,\n";
                 });
  for (const Object& object : sample.objects()) {
    start_csv_row(out, sample, object.class_id, sample.label(object), object.score);
    append_corners(out, object.box);
    out += ',';
    if (object.track > 0) {
      append_integer(out, object.track);
    }
    out += object.predicted ? ",1," : ",0,";
    append_second_class(out, sample, object);
    out += '\n';
  }
}

void append_mot_rows(std::string& out, const Sample& sample) {
  for (const Object& object : sample.objects()) {
    append_cell(out, sample.frame() + 1);
    append_cell(out, object.track > 0 ? object.track : -1);
    append_rectangle(out, object.box);
    out += ',';
    append_cell(out, object.score, kScoreDecimals);
    out += "-1,-1,-1\n";
  }
}

/// A format whose lines depend on their own frame alone.
class LineSyntax final : public ResultSyntax {
 public:
  using AppendLines = void (*)(std::string& out, const Sample& sample);

  explicit LineSyntax(AppendLines append_lines, std::string_view header = "")
      : append_lines_(append_lines), header_(header) {}

  void begin(std::string& out) override { out += header_; }
  void append(std::string& out, const Sample& sample) override { append_lines_(out, sample); }

 private:
  AppendLines append_lines_;
  std::string_view header_;
};

}  // namespace

std::unique_ptr<ResultSyntax> ResultSyntax::of(nodes::ResultFormat format) {
  switch (format) {
    case nodes::ResultFormat::JsonLines:
      return std::make_unique<LineSyntax>(append_json_line);
    case nodes::ResultFormat::Csv:
      return std::make_unique<LineSyntax>(
          append_csv_rows,
          "stream,source,frame,time,width,height,class,label,score,x1,y1,x2,y2,track,predicted,"
          "then_label,then_score\n");
    case nodes::ResultFormat::MotChallenge:
      return std::make_unique<LineSyntax>(append_mot_rows);
    case nodes::ResultFormat::Events:
      return std::make_unique<LineSyntax>(append_event_lines);
    case nodes::ResultFormat::Transcript:
      return std::make_unique<LineSyntax>(append_phrase_line);
    case nodes::ResultFormat::Srt:
      return std::make_unique<LineSyntax>(append_srt_cue);
    case nodes::ResultFormat::WebVtt:
      return std::make_unique<LineSyntax>(append_vtt_cue, "WEBVTT\n\n");
    case nodes::ResultFormat::Coco:
      return make_coco_syntax();
  }
  throw internal_error("a result format has no syntax");
}

std::string to_json(const Sample& sample) {
  std::string text;
  append_json_line(text, sample);
  text.pop_back();
  return text;
}

void append_pixels(std::string& out, std::initializer_list<float> values) {
  const char* separator = "";
  for (const float value : values) {
    out += separator;
    append_decimal(out, value, kPixelDecimals);
    separator = ",";
  }
}

void append_rectangle(std::string& out, const Box& box) {
  append_pixels(out, {box.x1, box.y1, box.width(), box.height()});
}

void append_json_class(std::string& out, int class_id, std::string_view label, float score) {
  out += R"({"class":)";
  append_integer(out, class_id);
  out += R"(,"label":)";
  append_json_string(out, label);
  out += R"(,"score":)";
  append_decimal(out, score, kScoreDecimals);
}

}  // namespace zerohop
