#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "language/chat_service.hpp"

namespace zerohop::nodes {

/// Finds the model's files, or downloads them.
std::shared_ptr<ChatService> open_chat_service(const std::string& model,
                                               const LanguageModelOptions& options);

/// How a Graph holds the node of LanguageModel::describe.
struct Describe {
  static constexpr std::string_view kType = "describe";

  /// What a pipeline file holds, and the service that they give.
  std::string model;
  LanguageModelOptions model_options;
  DescribeOptions options;
  std::shared_ptr<ChatService> service;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
