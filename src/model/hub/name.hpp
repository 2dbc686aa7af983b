#pragma once

#include <string>
#include <string_view>

namespace zerohop::hub {

/// `hf://owner/repository[@revision][/file]`, in Hugging Face's own grammar.
struct Name {
  /// As it was written, for the messages.
  std::string text;
  /// `owner/repository`.
  std::string repository;
  std::string revision;
  /// Empty when the repository's obvious model is meant.
  std::string file;

  /// Throws misconfig.option. What it accepts is safe to use as paths.
  static Name parse(std::string_view text);
};

bool is_name(std::string_view text);

/// Whether `path` stays in whichever folder it is joined to, and is spelt in the one plain way.
bool is_plain_path(std::string_view path);

/// Percent-encodes all but letters, digits and `-._~`, and the characters in `kept`.
std::string escaped(std::string_view text, std::string_view kept = "");

}  // namespace zerohop::hub
