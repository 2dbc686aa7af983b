#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "core/detail_values.hpp"
#include "core/options.hpp"
#include "nodes/chosen_classes.hpp"
#include "nodes/host_lists.hpp"
#include "nodes/model_descriptions.hpp"
#include "nodes/result_pools.hpp"
#include "nodes/second_stage/crop_runner.hpp"
#include "nodes/second_stage/reidentifier.hpp"
#include "runtime/check.hpp"

// The host chooses the crops and keeps the results, which are small. The pixels, and the details
// that the objects have already, stay on the device.

namespace zerohop::nodes {
namespace {

constexpr int kUsualGpuBatch = 32;
constexpr double kLongestSeconds = 1e6;

using ClassNames = std::shared_ptr<const std::vector<Labels>>;

class SecondStageNode final : public Node, public Plannable {
 public:
  explicit SecondStageNode(const SecondStage& description)
      : terms_{description.model},
        options_(description.staging),
        tracks_(options_.refresh_seconds) {
    recipe().require_task({Task::Classify, Task::Embed}, "a second stage");
    require_within("the seconds between looks", options_.refresh_seconds, 0.0, kLongestSeconds);
    require_within("the seconds to re-identify in", options_.reidentify_seconds, 0.0,
                   kLongestSeconds);
    require_within("the similarity to re-identify at", options_.reidentify_similarity, 0.0F, 1.0F);
    require_within("the batch of crops", options_.batch.value_or(1), 1, kLargestBatch);
    terms_.taken = {terms_.model->image_input()};
  }

  Contract contract() const override {
    Contract contract = terms_.before_fit();
    contract.name += " objects";
    contract.needs_objects = Need::Yes;
    contract.max_objects = std::nullopt;
    return contract;
  }

  void explain(PlanStep& step, const PlanTarget& target) const override {
    PlanTarget own = target;
    own.batch = batch_on(target.device, target.batch);
    terms_.explain(step, own);
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    queue_ = &stage.queue();
    const int batch = batch_on(stage.device(), stage.batch_size());
    stage.journal().choose(terms_.for_report(terms_.model_choice(batch)));
    workspace_ = ModelWorkspace::open(stage, terms_, batch, terms_.taken);
    runner_ = std::make_unique<CropRunner>(*queue_, *workspace_);
    pools_ = std::make_unique<ResultPools>(stage);

    const int most = stage.facts().max_objects;
    room_ = {most, kHeader + most * (workspace_->room().detail_bytes - kHeader)};
    lists_ = std::make_unique<HostLists>(stage, room_.detail_bytes);
    answers_.reserve(static_cast<std::size_t>(stage.batch_size()) * most);
    sightings_.reserve(most);
  }

  void stream_started(const Sample& first, NodeContext& /*context*/) override {
    if (recipe().layout.task() == Task::Embed && options_.reidentify_seconds > 0) {
      reidentifiers_.try_emplace(first.stream(), options_.reidentify_seconds,
                                 options_.reidentify_similarity);
    }
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    lists_->fetch(batch);
    answers_.clear();
    for (int index = 0; index < std::ssize(batch); ++index) {
      choose_crops(batch[index], (*lists_)[index].objects.objects());
    }
    runner_->finish();

    std::span<const TrackResults::Answer> rest = answers_;
    for (int index = 0; index < std::ssize(batch); ++index) {
      const std::size_t count = (*lists_)[index].objects.objects().size();
      attach(batch[index], index, rest.first(count));
      rest = rest.subspan(count);
      context.emit(std::move(batch[index]));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override {
    tracks_.end_stream(stream);
    reidentifiers_.erase(stream);
  }

 private:
  static constexpr int kHeader = sizeof(DetailListHeader);

  const Recipe& recipe() const { return terms_.model->recipe(); }

  int batch_on(Device device, int run_batch) const {
    return options_.batch.value_or(device.kind == DeviceKind::Cuda ? kUsualGpuBatch : run_batch);
  }

  void choose_crops(const Sample& sample, std::span<const Object> objects) {
    required_image(sample);
    for (const Object& object : objects) {
      const bool can_look = !object.predicted && classes_.has(sample, object.class_id) &&
                            shows_a_pixel(sample, object.box);
      const TrackResults::Answer& answer = answers_.emplace_back(
          tracks_.ask(sample.stream(), object.track, sample.time(), can_look));
      if (answer.is_new) {
        runner_->add(sample, object.box, *answer.result);
      }
    }
    tracks_.forget_gone(sample.stream(), sample.time());
  }

  /// Gives the sample new lists: its details as they were, and after them the results.
  void attach(Sample& sample, int index, std::span<const TrackResults::Answer> answers) {
    const ResultLists host = (*lists_)[index];
    const Buffer earlier = SampleInternals::details(sample);
    if (!earlier) {
      host.details.header() = {};
    }
    const int start = host.details.header().bytes;
    const int classifier = name_classifier(sample);
    const int added = append_results(host, answers, classifier);
    reidentify(sample, host.objects.objects(), answers);

    pools_->give(sample, {room_.objects, room_.detail_bytes + earlier.size()});
    const Buffer& details = SampleInternals::details(sample);
    const Buffer staged = lists_->details_of(index);
    if (earlier) {
      queue_->copy(earlier.slice(0, start), details);
    }
    queue_->copy(staged.slice(0, kHeader), details);
    if (added > 0) {
      queue_->copy(staged.slice(kHeader, added), details.slice(start, added));
    }
    queue_->copy(
        lists_->objects_of(index).slice(0, ObjectList::bytes_for(host.objects.header->count)),
        SampleInternals::objects(sample));
  }

  /// Writes them straight after the header, linked as for the end of the list. Gives their bytes.
  static int append_results(const ResultLists& host, std::span<const TrackResults::Answer> answers,
                            int classifier) {
    int added = 0;
    for (std::size_t index = 0; index < answers.size(); ++index) {
      if (!answers[index].result) {
        continue;
      }
      const Detail& result = answers[index].result->detail();
      Detail& copy = *host.details.at(kHeader + added);
      std::memcpy(&copy, &result, result.bytes);
      for (int rank = 0; copy.kind == Detail::Kind::Classes && rank < copy.count; ++rank) {
        copy.values<StoredClass>()[rank].classifier = classifier;
      }
      const int place = host.details.header().bytes + added;
      const int next = std::exchange(host.objects.items[index].details, place);
      copy.link = next == 0 ? 0 : next - place;
      added += copy.bytes;
    }
    host.details.header().bytes += added;
    return added;
  }

  /// Adds a classifier's labels to the sample's, and gives their place.
  int name_classifier(Sample& sample) {
    if (recipe().layout.task() != Task::Classify) {
      return 0;
    }
    ClassNames& names = SampleInternals::class_names(sample);
    ClassNames& extended = class_names_[names];
    if (!extended) {
      std::vector<Labels> all = names ? *names : std::vector<Labels>();
      all.push_back(recipe().layout.labels);
      extended = std::make_shared<const std::vector<Labels>>(std::move(all));
    }
    names = extended;
    return static_cast<int>(names->size()) - 1;
  }

  void reidentify(const Sample& sample, std::span<Object> objects,
                  std::span<const TrackResults::Answer> answers) {
    const auto found = reidentifiers_.find(sample.stream());
    sightings_.clear();
    for (std::size_t index = 0; found != reidentifiers_.end() && index < objects.size(); ++index) {
      if (objects[index].track > 0) {
        const Detail* const fresh =
            answers[index].is_new ? &answers[index].result->detail() : nullptr;
        sightings_.push_back({&objects[index], values_of<float>(fresh, Detail::Kind::Embedding)});
      }
    }
    if (!sightings_.empty()) {
      found->second.identify(sightings_, sample.time());
    }
    if (sightings_.size() == objects.size()) {
      std::ranges::sort(objects, {}, &Object::track);
    }
  }

  ModelContract terms_;
  SecondStageOptions options_;
  Queue* queue_ = nullptr;
  std::unique_ptr<ModelWorkspace> workspace_;
  std::unique_ptr<CropRunner> runner_;
  std::unique_ptr<ResultPools> pools_;
  std::unique_ptr<HostLists> lists_;
  /// For a frame's objects, and for what this node adds to its details.
  HeadReader::Room room_;

  TrackResults tracks_;
  /// By stream.
  std::map<int, Reidentifier> reidentifiers_;
  /// By what the samples bring.
  ChosenClasses classes_{options_.of_classes};
  std::map<ClassNames, ClassNames> class_names_;

  /// One for each object of the batch.
  std::vector<TrackResults::Answer> answers_;
  std::vector<Reidentifier::Sighting> sightings_;
};

}  // namespace

std::unique_ptr<Node> SecondStage::make() const {
  return std::make_unique<SecondStageNode>(*this);
}

}  // namespace zerohop::nodes
