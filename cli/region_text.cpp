#include "region_text.hpp"

#include <charconv>
#include <ranges>
#include <string_view>

#include <fmt/format.h>

#include "job.hpp"

namespace zerohop::cli {
namespace {

/// Cuts the text at the first `mark`, and returns what followed it.
std::string_view cut_at(std::string_view& text, char mark) {
  const std::size_t place = text.find(mark);
  const std::string_view rest = place == std::string_view::npos ? "" : text.substr(place + 1);
  text = text.substr(0, place);
  return rest;
}

std::vector<std::string> items_of(std::string_view list) {
  std::vector<std::string> items;
  for (const auto part : std::views::split(list, ',')) {
    std::string& item = items.emplace_back(part.begin(), part.end());
    item.erase(item.find_last_not_of(' ') + 1).erase(0, item.find_first_not_of(' '));
  }
  return items;
}

/// A line is read as a zone of two corners.
Zone parse(const std::string& given, std::string_view kind, std::size_t number, Anchor anchor) {
  Zone zone{.name = fmt::format("{}{}", kind, number), .anchor = anchor};
  std::string_view text = given;
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    zone.name = text.substr(0, equals);
    text.remove_prefix(equals + 1);
  }
  zone.stream = cut_at(text, '@');
  zone.classes = items_of(cut_at(text, ':'));

  std::vector<float> values;
  bool is_sound = true;
  for (const std::string& item : items_of(text)) {
    const char* const end = item.data() + item.size();
    const auto result = std::from_chars(item.data(), end, values.emplace_back());
    is_sound &= result.ptr == end && result.ec == std::errc();
  }
  const bool is_line = kind == "line";
  if (!is_sound || values.size() % 2 != 0 || (is_line ? values.size() != 4 : values.size() < 6)) {
    throw usage_error(fmt::format("'{}' is no {}", given, kind),
                      is_line ? "write it as 0,300,640,300 or door=0,0.6,1,0.6:person"
                              : "give three corners or more, as in yard=0,0,300,0,300,200:car");
  }
  for (std::size_t index = 0; index < values.size(); index += 2) {
    zone.corners.push_back({values[index], values[index + 1]});
  }
  return zone;
}

}  // namespace

Regions parse_regions(const std::vector<std::string>& lines, const std::vector<std::string>& zones,
                      Anchor anchor) {
  Regions regions;
  for (const std::string& text : lines) {
    const Zone read = parse(text, "line", regions.lines.size() + 1, anchor);
    regions.lines.push_back(
        {read.name, read.corners[0], read.corners[1], read.classes, read.stream, anchor});
  }
  for (const std::string& text : zones) {
    regions.zones.push_back(parse(text, "zone", regions.zones.size() + 1, anchor));
  }
  return regions;
}

}  // namespace zerohop::cli
