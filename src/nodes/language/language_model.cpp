#include "core/address.hpp"
#include "core/cpu_device.hpp"
#include "media/jpeg_compressor.hpp"
#include "model/hub/cache.hpp"
#include "nodes/language/describe.hpp"

namespace zerohop {
namespace {

constexpr int kQuality = 92;

std::string jpeg_of(const Image& image) {
  if (!image || !image.buffer().host_readable()) {
    throw Error("misconfig.sample", "a message's image is not in host memory",
                "ask the Output node for copies of the images");
  }
  const std::shared_ptr<DeviceContext> cpu = open_cpu();
  JpegCompressor compressor(*cpu, kQuality);
  return std::string(compressor.compress(image.view()));
}

}  // namespace

std::shared_ptr<ChatService> nodes::open_chat_service(const std::string& model,
                                                      const LanguageModelOptions& options) {
  ChatService::Files files;
  if (hub::is_name(model) || Address::scheme_of(model).empty()) {
    const ModelOptions fetching{.cache_folder = options.cache_folder,
                                .on_download = options.on_download};
    files.model = hub::local_file(model, fetching);
    files.projector = options.projector.empty() ? "" : hub::local_file(options.projector, fetching);
  } else if (!options.projector.empty()) {
    throw Error("misconfig.option", "a projector is given for a model that is on a server",
                "give it to that server");
  }
  return std::make_shared<ChatService>(model, options, files);
}

LanguageModel::LanguageModel(const std::string& model, const LanguageModelOptions& options)
    : service_(nodes::open_chat_service(model, options)) {}

Answer LanguageModel::chat(std::span<const ChatMessage> messages,
                           const ChatOptions& options) const {
  std::vector<Turn> turns;
  for (const ChatMessage& message : messages) {
    Turn& turn = turns.emplace_back(Turn{message.role, message.text});
    std::ranges::transform(message.images, std::back_inserter(turn.jpegs), jpeg_of);
  }
  return service_->chat(turns, options);
}

Answer LanguageModel::ask(const ChatMessage& question, const ChatOptions& options) const {
  return chat({&question, 1}, options);
}

Graph LanguageModel::describe(const DescribeOptions& options) const {
  service_->require_sight();
  return nodes::Describe{service_->name(), service_->options(), options, service_};
}

}  // namespace zerohop
