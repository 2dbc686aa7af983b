#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "core/lower_case.hpp"
#include "core/sample_internals.hpp"
#include "core/trimmed.hpp"
#include "language/whisper_service.hpp"
#include "model/hub/cache.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/speech_nodes.hpp"

namespace zerohop::nodes {
namespace {

/// Whisper hears 30 seconds at a time.
constexpr std::size_t kLongestPiece = std::size_t{30} * kSoundRate;
constexpr std::size_t kShortestPiece = std::size_t{20} * kSoundRate;
constexpr std::size_t kPause = kSoundRate / 4;
/// Whisper makes words up for silence.
constexpr float kSilence = 0.001F;

const Saveable<Transcribe> kSaveable([](Fields& fields, Transcribe& node) {
  fields.required("model", node.model);
  fields("language", node.language);
  fields("translate", node.translate);
  fields("cache_folder", node.cache_folder);
});

/// The middle of the quietest moment at which a piece may end, so that no word is cut.
std::size_t best_cut(std::span<const float> sound) {
  std::size_t best = kLongestPiece;
  double least = HUGE_VAL;
  for (std::size_t start = kShortestPiece; start + kPause <= kLongestPiece; start += kPause / 5) {
    const std::span<const float> moment = sound.subspan(start, kPause);
    const double energy = std::inner_product(moment.begin(), moment.end(), moment.begin(), 0.0);
    if (energy <= least) {
      least = energy;
      best = start + kPause / 2;
    }
  }
  return best;
}

bool is_heard(float level) {
  return std::fabs(level) > kSilence;
}

double seconds_in(std::size_t samples) {
  return static_cast<double>(samples) / kSoundRate;
}

class TranscribeNode final : public Node {
 public:
  explicit TranscribeNode(const Transcribe& options)
      : language_(lower_case(options.language)),
        model_(hub::local_file(options.model, {.cache_folder = options.cache_folder,
                                               .on_download = options.on_download})),
        whisper_(model_, language_, options.translate) {}

  Contract contract() const override {
    return {.name = "transcribe", .consumes_tensors = true, .emits_later = true, .reads = {model_}};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    need_tensor(contract, arriving, {kSound, DataType::Float32, {Shape::kDynamic}});
  }

  void open(NodeContext& context) override {
    stop_ = StageContext::of(context).queue().device().cancellation();
    whisper_.start(stop_);
  }

  void stream_started(const Sample& first, NodeContext& /*context*/) override {
    streams_[first.stream()] = {SampleInternals::envelope(first), language_, first.time()};
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (const Sample& sample : batch) {
      Listening& stream = streams_.at(sample.stream());
      const Tensor& sound = sample.tensor(kSound);
      const std::span<const float> levels(sound.data<float>(), sound.shape().elements());
      stream.sound.insert(stream.sound.end(), levels.begin(), levels.end());
      while (stream.sound.size() >= kLongestPiece) {
        transcribe(stream, best_cut(stream.sound), context);
      }
    }
  }

  void stream_ended(int id, NodeContext& context) override {
    Listening stream = std::move(streams_.extract(id).mapped());
    transcribe(stream, stream.sound.size(), context);
  }

 private:
  struct Listening {
    Sample envelope;
    std::string language;
    /// The time of the first of the sound that waits.
    double start = 0;
    std::vector<float> sound;
    std::int64_t phrases = 0;
  };

  void transcribe(Listening& stream, std::size_t count, NodeContext& context) {
    // It would also start its first phrase with the silence before it.
    const std::span<const float> piece(stream.sound.data(), count);
    const std::size_t silent = std::ranges::find_if(piece, is_heard) - piece.begin();
    if (silent < count) {
      const std::size_t skipped = silent - std::min(silent, kPause / 2);
      const double start = stream.start + seconds_in(skipped);
      const Speech speech = whisper_.transcribe(piece.subspan(skipped), stream.language, stop_);
      for (const Phrase& phrase : speech.phrases) {
        const double length = seconds_in(count - skipped);
        if (phrase.start < length && !trimmed(phrase.text).empty()) {
          stream.language = speech.language;
          emit(stream,
               {start + phrase.start, start + std::clamp(phrase.end, phrase.start, length),
                std::string(trimmed(phrase.text))},
               context);
        }
      }
    }
    stream.sound.erase(stream.sound.begin(), stream.sound.begin() + std::ssize(piece));
    stream.start += seconds_in(count);
  }

  static void emit(Listening& stream, const Phrase& phrase, NodeContext& context) {
    Sample sample = stream.envelope;
    SampleInternals::stamp(sample, stream.phrases++, phrase.start);
    sample.set_attribute("text", phrase.text);
    sample.set_attribute("end", phrase.end);
    sample.set_attribute("language", stream.language);
    context.emit(std::move(sample));
  }

  std::string language_;
  std::filesystem::path model_;
  WhisperService whisper_;
  std::stop_token stop_;
  std::map<int, Listening> streams_;
};

}  // namespace

std::unique_ptr<Node> Transcribe::make() const {
  return std::make_unique<TranscribeNode>(*this);
}

}  // namespace zerohop::nodes
