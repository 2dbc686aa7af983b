#include "model/labels.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

namespace zerohop {
namespace {

void append_utf8(std::string& text, unsigned code) {
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<unsigned, 4> kLeads{0x00, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLeads[tail] | (code >> (6 * tail)));
  for (int index = tail - 1; index >= 0; --index) {
    text += static_cast<char>(0x80 | ((code >> (6 * index)) & 0x3F));
  }
}

/// Takes tokens off the front of a text. After a failure it takes nothing more.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool failed() const { return failed_; }

  bool take(char wanted) {
    skip_spaces();
    const bool found = !failed_ && rest_.starts_with(wanted);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  void expect(char wanted) { failed_ |= !take(wanted); }

  /// A quoted string, or a bare number as it is written.
  std::string take_value() {
    for (const char quote : {'\'', '"'}) {
      if (take(quote)) {
        return take_until(quote);
      }
    }
    const std::size_t digits = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    failed_ |= digits == 0;
    std::string number(rest_.substr(0, digits));
    rest_.remove_prefix(digits);
    return number;
  }

 private:
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  char take_any() {
    failed_ |= rest_.empty();
    const char next = failed_ ? '\0' : rest_.front();
    rest_.remove_prefix(failed_ ? 0 : 1);
    return next;
  }

  std::string take_until(char quote) {
    std::string text;
    for (char next = take_any(); !failed_ && next != quote; next = take_any()) {
      if (next == '\\') {
        take_escape(text);
      } else {
        text += next;
      }
    }
    return text;
  }

  void take_escape(std::string& text) {
    const char kind = take_any();
    const std::size_t digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
    if (digits == 0) {
      text += kind == 'n' ? '\n' : kind == 't' ? '\t' : kind == 'r' ? '\r' : kind;
      return;
    }
    const std::string_view hex = rest_.substr(0, digits);
    unsigned code = 0;
    failed_ |= std::from_chars(hex.begin(), hex.end(), code, 16).ptr != hex.begin() + digits;
    rest_.remove_prefix(hex.size());
    append_utf8(text, code);
  }

  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace

const Labels& coco_labels() {
  // clang-format off
  static const Labels labels{
      "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat",
      "traffic light", "fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat", "dog",
      "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "backpack", "umbrella",
      "handbag", "tie", "suitcase", "frisbee", "skis", "snowboard", "sports ball", "kite",
      "baseball bat", "baseball glove", "skateboard", "surfboard", "tennis racket", "bottle",
      "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple", "sandwich",
      "orange", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair", "couch",
      "potted plant", "bed", "dining table", "toilet", "tv", "laptop", "mouse", "remote",
      "keyboard", "cell phone", "microwave", "oven", "toaster", "sink", "refrigerator", "book",
      "clock", "vase", "scissors", "teddy bear", "hair drier", "toothbrush"};
  // clang-format on
  return labels;
}

std::vector<int> coco_dense_ids() {
  constexpr std::array kUnused{0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83};
  std::vector<int> ids(coco_labels().size() + kUnused.size());
  int next = 0;
  for (int sparse = 0; sparse < std::ssize(ids); ++sparse) {
    ids[sparse] = std::ranges::binary_search(kUnused, sparse) ? -1 : next++;
  }
  return ids;
}

Labels default_labels(int classes) {
  if (classes == std::ssize(coco_labels())) {
    return coco_labels();
  }
  Labels numbers;
  for (int id = 0; id < classes; ++id) {
    numbers.push_back(std::to_string(id));
  }
  return numbers;
}

std::optional<Labels> parse_names(std::string_view text) {
  Scanner scanner(text);
  Labels labels;
  const bool is_list = scanner.take('[');
  if (!is_list) {
    scanner.expect('{');
  }
  do {
    if (!is_list) {
      if (scanner.take_value() != std::to_string(labels.size())) {
        return std::nullopt;
      }
      scanner.expect(':');
    }
    labels.push_back(scanner.take_value());
  } while (scanner.take(','));
  scanner.expect(is_list ? ']' : '}');
  return scanner.failed() ? std::nullopt : std::optional(labels);
}

std::optional<std::pair<int, int>> parse_pair(std::string_view text, int most) {
  const auto take = [&](char opening) {
    int number = 0;
    if (text.starts_with(opening)) {
      text.remove_prefix(std::min(text.find_first_not_of(' ', 1), text.size()));
      text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr -
                         text.data());
    }
    return number <= most ? number : 0;
  };
  const int first = take('[');
  const int second = take(',');
  return first > 0 && second > 0 ? std::optional(std::pair(first, second)) : std::nullopt;
}

}  // namespace zerohop
