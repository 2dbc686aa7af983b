#include "session.hpp"

#include <algorithm>
#include <charconv>
#include <initializer_list>

#include <nlohmann/json.hpp>

#include "refusal.hpp"
#include "tensors.hpp"
#include "zerohop/version.hpp"

namespace zerohop::oaax {
namespace {

using Settings = std::map<std::string, std::string>;

Settings settings_in(const OaaxConfig& config, Settings settings = {}) {
  if (config.count < 0 || (config.count > 0 && (!config.keys || !config.values))) {
    throw Refusal(OaaxInvalidArgument, "a configuration lacks its keys or its values");
  }
  for (int index = 0; index < config.count; ++index) {
    if (config.keys[index] == nullptr || config.values[index] == nullptr) {
      throw Refusal(OaaxInvalidArgument, "a configuration has a null key or value");
    }
    settings[config.keys[index]] = config.values[index];
  }
  return settings;
}

std::string text_of(const Settings& settings, const std::string& key, const std::string& usual) {
  const auto found = settings.find(key);
  return found != settings.end() ? found->second : usual;
}

int number_of(const Settings& settings, const std::string& key, int usual) {
  const std::string text = text_of(settings, key, std::to_string(usual));
  int number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || end != text.data() + text.size()) {
    throw Refusal(OaaxInvalidArgument, key + " is '" + text + "', which is no whole number");
  }
  return number;
}

/// The first is the usual one.
template <class Value>
Value choice_of(const Settings& settings, const std::string& key,
                std::initializer_list<Value> values) {
  const std::string text = text_of(settings, key, std::string(to_string(*values.begin())));
  std::string words;
  for (const Value value : values) {
    if (to_string(value) == text) {
      return value;
    }
    words.append(" ").append(to_string(value));
  }
  throw Refusal(OaaxInvalidArgument, key + " is '" + text + "'; use one of" + words);
}

RuntimeOptions runtime_options(const Settings& settings) {
  const RuntimeOptions usual;
  return {.device = Device::parse(text_of(settings, "device", "auto")),
          .queue_depth = number_of(settings, "queue_depth", usual.queue_depth),
          .batch = number_of(settings, "batch", usual.batch)};
}

Model open_model(const OaaxModel& model, const Settings& shared) {
  const Settings settings = settings_in(model.config, shared);
  const ModelOptions options{
      .backend = choice_of(settings, "backend",
                           {Backend::Auto, Backend::Native, Backend::OnnxRuntime, Backend::TensorRt,
                            Backend::OpenVino}),
      .precision = choice_of(settings, "precision",
                             {Precision::Auto, Precision::Fp32, Precision::Bf16, Precision::Fp16}),
      .cache_folder = text_of(settings, "cache_folder", "")};
  if (model.data != nullptr && model.bytes > 0) {
    return Model::from_bytes({reinterpret_cast<const char*>(model.data), model.bytes}, options);
  }
  if (model.path == nullptr) {
    throw Refusal(OaaxInvalidArgument, "a model has neither a path nor bytes");
  }
  return Model(model.path, options);
}

Refusal closed() {
  return {OaaxNotInitialized, "the runtime was cleaned up meanwhile"};
}

}  // namespace

Session::Session(const OaaxConfig& config)
    : settings_(settings_in(config)), runtime_(runtime_options(settings_)) {}

std::shared_ptr<const std::vector<Session::Ports>> Session::loaded() const {
  const std::scoped_lock lock(mutex_);
  if (!loaded_) {
    throw Refusal(OaaxModelNotLoaded, "no model is loaded; call runtime_load_models first");
  }
  return loaded_;
}

// The one load that succeeds is the runtime's first, so its numbers are the models' places.
void Session::load(int count, const OaaxModel* models) {
  if (count < 1 || models == nullptr) {
    throw Refusal(OaaxInvalidArgument, "no model is given");
  }
  const std::scoped_lock one_at_a_time(loading_);
  if (loaded_) {
    throw Refusal(OaaxAlreadyInitialized, "models are loaded already; clean up to load others");
  }
  std::vector<Model> opened;
  auto ports = std::make_shared<std::vector<Ports>>();
  for (const OaaxModel& given : std::span(models, count)) {
    const Model& model = opened.emplace_back(open_model(given, settings_));
    ports->push_back({model.input_specs(), model.output_specs()});
  }
  runtime_.load(opened);
  const std::scoped_lock lock(mutex_);
  loaded_ = std::move(ports);
}

void Session::enqueue(int model, OaaxTensors* inputs) {
  const auto ports = loaded();
  if (model < 0 || model >= std::ssize(*ports)) {
    throw Refusal(OaaxInvalidModelId, "there is no model " + std::to_string(model));
  }
  Request request(inputs, (*ports)[model].inputs);
  const PushStatus status = runtime_.enqueue(model, inputs->id, request.tensors());
  if (status == PushStatus::Closed) {
    throw closed();
  }
  if (status != PushStatus::Queued) {
    throw Refusal(OaaxError, "the model's queue is full; retrieve some outputs, and try again");
  }
  request.take_over();
}

void Session::retrieve(int* model, OaaxTensors** outputs, int timeout_ms) {
  if (model == nullptr || outputs == nullptr) {
    throw Refusal(OaaxInvalidArgument, "there is nowhere to put the output");
  }
  *outputs = nullptr;
  const auto ports = loaded();
  const auto [status, response] = runtime_.retrieve(
      timeout_ms < 0 ? Run::Timeout() : Run::Timeout(std::chrono::milliseconds(timeout_ms)));
  if (status == PullStatus::End) {
    throw closed();
  }
  if (status == PullStatus::Timeout) {
    throw Refusal(OaaxNoOutput, "no output is ready");
  }
  *model = response.model;
  if (response.error) {
    throw Refusal(OaaxInferenceError,
                  "request " + std::to_string(response.id) + " failed: " + response.error->what());
  }
  *outputs =
      copy_for_host(static_cast<int>(response.id), response.outputs, (*ports)[*model].outputs);
}

std::string Session::info() const {
  const std::vector<ModelLoad> loads = runtime_.loads();
  int in_flight = 0;
  for (const ModelLoad& load : loads) {
    in_flight += load.in_flight;
  }
  return nlohmann::json{{"active_device", to_string(runtime_.device())},
                        {"backend_version", version()},
                        {"loaded_models", loads.size()},
                        {"requests_in_flight", in_flight}}
      .dump();
}

}  // namespace zerohop::oaax
