#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "language/local_server.hpp"
#include "zerohop/language.hpp"

namespace zerohop {

/// A message as it is sent.
struct Turn {
  Speaker role = Speaker::User;
  std::string text;
  std::vector<std::string> jpegs;
};

/// The client of one OpenAI-compatible server, which may be its own. Any thread may use it.
class ChatService {
 public:
  /// Both are empty for a URL.
  struct Files {
    std::filesystem::path model;
    std::filesystem::path projector;
  };

  /// `name` and `options` are as the user gave them.
  ChatService(std::string name, LanguageModelOptions options, Files files);

  const std::string& name() const { return name_; }
  const LanguageModelOptions& options() const { return options_; }
  const Files& files() const { return files_; }

  /// Throws for a file without a projector. What a URL serves is not known.
  void require_sight() const;
  Answer chat(std::span<const Turn> turns, const ChatOptions& options);

 private:
  std::string name_;
  LanguageModelOptions options_;
  Files files_;
  std::string key_;
  /// One or the other.
  std::string url_;
  std::unique_ptr<LocalServer> server_;
};

}  // namespace zerohop
