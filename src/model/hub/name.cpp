#include "model/hub/name.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop::hub {
namespace {

constexpr std::string_view kScheme = "hf://";

bool is_unreserved(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
         std::string_view("-._~").find(c) != std::string_view::npos;
}

bool is_word(std::string_view text) {
  return is_plain_path(text) && std::ranges::all_of(text, is_unreserved);
}

/// Takes the text before the first of `stops` off the front of `rest`.
std::string_view take_until(std::string_view& rest, std::string_view stops) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(stops));
  rest.remove_prefix(taken.size());
  return taken;
}

bool skip(std::string_view& rest, std::string_view prefix) {
  const bool found = rest.starts_with(prefix);
  rest.remove_prefix(found ? prefix.size() : 0);
  return found;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    unsigned char code = 0;
    const bool is_escape =
        text.size() >= 3 && text[0] == '%' &&
        std::from_chars(&text[1], text.data() + 3, code, 16).ptr == text.data() + 3;
    plain += is_escape ? static_cast<char>(code) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return plain;
}

/// A slash ends a revision, unless it is written %2F or is part of one of the Hub's own refs.
std::string take_revision(std::string_view& rest) {
  for (const std::string_view refs : {"refs/pr/", "refs/convert/"}) {
    if (skip(rest, refs)) {
      return fmt::format("{}{}", refs, take_until(rest, "/"));
    }
  }
  return unescaped(take_until(rest, "/"));
}

}  // namespace

Name Name::parse(std::string_view text) {
  std::string_view rest = text;
  skip(rest, kScheme);
  skip(rest, "models/");
  const std::string_view owner = take_until(rest, "/");
  skip(rest, "/");
  const std::string_view repository = take_until(rest, "@/");
  const std::string revision = skip(rest, "@") ? take_revision(rest) : "main";
  skip(rest, "/");
  if (!is_word(owner) || !is_word(repository) || !is_plain_path(revision) ||
      !(rest.empty() || is_plain_path(rest))) {
    throw Error("misconfig.option", fmt::format("'{}' names no model on Hugging Face", text),
                "write it as hf://owner/repository[@revision][/file]");
  }
  return {.text = std::string(text),
          .repository = fmt::format("{}/{}", owner, repository),
          .revision = revision,
          .file = std::string(rest)};
}

bool is_name(std::string_view text) {
  return text.starts_with(kScheme);
}

bool is_plain_path(std::string_view path) {
  const auto is_control = [](unsigned char c) { return c < ' '; };
  do {
    const std::string_view part = take_until(path, "/");
    if (part.empty() || part == "." || part == ".." || std::ranges::any_of(part, is_control)) {
      return false;
    }
  } while (skip(path, "/"));
  return true;
}

std::string escaped(std::string_view text, std::string_view kept) {
  std::string result;
  for (const char c : text) {
    if (is_unreserved(c) || kept.find(c) != std::string_view::npos) {
      result += c;
    } else {
      result += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return result;
}

}  // namespace zerohop::hub
