#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/model.hpp"

namespace zerohop {

struct LanguageModelOptions {
  /// For a URL: which of the server's models to use. A server of one model needs none.
  std::string name;
  /// For a URL. When empty, ZEROHOP_API_KEY stands in. Pipeline files never hold it.
  std::string api_key;
  /// For a GGUF file that sees images: its `mmproj` file.
  std::filesystem::path projector;
  /// For a GGUF file: the most tokens of a chat, its answer included.
  int context = 4096;
  /// For a GGUF file: llama.cpp's server. Empty looks for `llama-server` on the PATH.
  std::filesystem::path program;
  /// How long the model may take to load, and then how long it may stay silent.
  double timeout_seconds = 120;
  /// These two are as in ModelOptions.
  std::filesystem::path cache_folder;
  std::function<void(const DownloadProgress&)> on_download;
};

enum class Speaker { System, User, Assistant };

struct ChatMessage {
  std::string text;
  /// In host memory.
  std::vector<Image> images;
  Speaker role = Speaker::User;
};

struct ChatOptions {
  int max_tokens = 512;
  /// 0 always takes the likeliest token.
  float temperature = 0;
  std::optional<int> seed;
  /// Called with each piece of the answer as it comes. Throwing ends the chat.
  std::function<void(std::string_view)> on_text;
  /// Cancels the chat, from any thread.
  std::stop_token stop;
};

enum class ChatEnding {
  Finished,
  /// It reached `max_tokens`, or the end of the context.
  Length,
  Cancelled,
};

struct Answer {
  /// As far as it came.
  std::string text;
  ChatEnding ending = ChatEnding::Finished;
  /// As the server counts them. Where it does not, they are 0 and the number of pieces.
  int prompt_tokens = 0;
  int tokens = 0;
  /// From sending the request, so without the time to load the model.
  double first_token_seconds = 0;
  /// After the first.
  double tokens_per_second = 0;
};

enum class Described {
  /// A crop of each new track.
  Tracks,
  /// The frame of each event.
  Events,
};

/// For LanguageModel::describe.
struct DescribeOptions {
  std::string prompt;
  Described of = Described::Tracks;
  /// By name or number. Empty takes all.
  std::vector<std::string> classes;
  int max_tokens = 64;
  /// The most questions that wait for the model. Later ones are dropped, and counted.
  int max_waiting = 256;
};

class ChatService;

/// A model to chat with. Copies share it, and any thread may use it.
class LanguageModel {
 public:
  /// `model` is the URL of an OpenAI-compatible server, such as `http://host:8000/v1`. Or it is a
  /// GGUF file or the `hf://` name of one: then the first chat starts llama.cpp's server on
  /// loopback, which ends with the last copy of this object.
  explicit LanguageModel(const std::string& model, const LanguageModelOptions& options = {});

  Answer chat(std::span<const ChatMessage> messages, const ChatOptions& options = {}) const;
  Answer ask(const ChatMessage& question, const ChatOptions& options = {}) const;

  /// The node that asks about each new track or each event, and gives later frames the answers as
  /// Sample::descriptions. No frame waits for the model, but the last of a run over files.
  Graph describe(const DescribeOptions& options) const;

 private:
  std::shared_ptr<ChatService> service_;
};

}  // namespace zerohop
