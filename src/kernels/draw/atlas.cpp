#include "kernels/draw/atlas.hpp"

#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "kernels/draw/typesetter.hpp"

namespace zerohop {

Atlas Atlas::draw(Queue& queue, std::span<const std::string> labels, int text_size,
                  std::span<const Labels> class_names) {
  Typesetter typesetter(text_size);
  Strip strip(typesetter.line_height());
  std::vector<int> starts{0};
  const auto add = [&](std::string_view text) {
    typesetter.append(text, strip);
    starts.push_back(strip.width());
  };
  std::string unreadable;
  const auto add_name = [&](std::size_t number, std::string_view name) {
    if (typesetter.can_set(name)) {
      add(name);
    } else {
      unreadable = unreadable.empty() ? name : unreadable;
      add(fmt::format("{} {}", number, name));
    }
  };

  constexpr std::string_view kSymbols = "0123456789#% ";
  static_assert(kSymbols.size() == AtlasView::FirstLabel);
  for (const char& symbol : kSymbols) {
    add({&symbol, 1});
  }
  for (std::size_t number = 0; number < labels.size(); ++number) {
    add_name(number, labels[number]);
  }
  std::vector<int> firsts;
  for (const Labels& names : class_names) {
    firsts.push_back(static_cast<int>(starts.size()) - 1);
    // ImageNet's names are lists of synonyms, of which one is enough for a picture.
    for (std::size_t number = 0; number < names.size(); ++number) {
      add_name(number, names[number].substr(0, names[number].find(", ")));
    }
  }
  const std::size_t sprite_starts = starts.size();
  starts.insert(starts.end(), firsts.begin(), firsts.end());

  const std::vector<std::uint8_t> coverage = strip.by_rows();
  Atlas atlas{.starts = queue.upload(std::as_bytes(std::span(starts))),
              .coverage = queue.upload(std::as_bytes(std::span(coverage))),
              .unreadable = unreadable};
  atlas.view = {.starts = atlas.starts.as<int>(),
                .coverage = atlas.coverage.as<std::uint8_t>(),
                .labels = static_cast<int>(labels.size()),
                .classifiers = atlas.starts.as<int>() + sprite_starts,
                .size = {strip.width(), typesetter.line_height()}};
  return atlas;
}

}  // namespace zerohop
