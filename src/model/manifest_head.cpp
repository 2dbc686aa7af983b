#include "model/manifest_head.hpp"

#include <nlohmann/json.hpp>

// Users keep packages for years, so no name or meaning here may ever change.

namespace zerohop {
namespace {

constexpr int kMostClassesPerBox = 16;
constexpr int kLargestRadius = 32;

constexpr Words<ScoreRule, 5> kScoreRules{{{"probabilities", ScoreRule::Probabilities},
                                           {"objectness", ScoreRule::Objectness},
                                           {"softmax", ScoreRule::Softmax},
                                           {"labelled", ScoreRule::Labelled},
                                           {"logits", ScoreRule::Logits}}};
constexpr Words<BoxRule, 4> kBoxRules{{{"pixels", BoxRule::Pixels},
                                       {"fractions", BoxRule::Fractions},
                                       {"grid_cells", BoxRule::GridCells},
                                       {"corners", BoxRule::Corners}}};
constexpr Words<bool, 2> kHasLogits{{{"probabilities", false}, {"logits", true}}};

OutputColumns read_columns(const JsonField& field, std::vector<std::string_view> keys) {
  keys.insert(keys.begin(), {"output", "candidate_axis", "first_column"});
  field.allow_keys(keys);
  return {.output = field["output"].text(),
          .candidate_axis = field["candidate_axis"].integer(1, 2),
          .first = field["first_column"].integer(0, kLongestOutputAxis)};
}

ObjectLayout read_objects(const JsonField& field) {
  field.allow_keys({"boxes", "scores", "nms", "classes_per_box", "angle", "masks", "pose"});
  ObjectLayout head;
  head.boxes = read_columns(field["boxes"], {"rule"});
  head.box_rule = field["boxes"]["rule"].word(kBoxRules);
  head.scores = read_columns(field["scores"], {"rule"});
  head.score_rule = field["scores"]["rule"].word(kScoreRules);
  head.needs_nms = field["nms"].flag();
  if (field.has("classes_per_box")) {
    head.classes_per_box = field["classes_per_box"].integer(
        1, head.score_rule == ScoreRule::Labelled ? 1 : kMostClassesPerBox);
  }
  if (field.has("angle")) {
    head.angle = read_columns(field["angle"], {});
  }
  if (field.has("masks")) {
    head.masks = {read_columns(field["masks"], {"prototypes"}),
                  field["masks"]["prototypes"].text()};
  }
  if (field.has("pose")) {
    const JsonField pose = field["pose"];
    head.pose = {read_columns(pose, {"keypoints", "values"}),
                 pose["keypoints"].integer(1, kMostJoints), pose["values"].integer(2, 3)};
  }
  return head;
}

PointLayout read_points(const JsonField& field) {
  field.allow_keys({"logits", "descriptors", "threshold", "radius", "border"});
  return {field["logits"].text(),
          field["descriptors"].text(),
          {field["threshold"].number(0, 1), field["radius"].integer(0, kLargestRadius),
           field["border"].integer(0, kLongestInputSide)}};
}

Json columns_json(const OutputColumns& columns, const Json& more = Json::object()) {
  Json json{{"output", columns.output},
            {"candidate_axis", columns.candidate_axis},
            {"first_column", columns.first}};
  json.update(more);
  return json;
}

Json json_of(const ObjectLayout& head) {
  Json json{
      {"boxes", columns_json(head.boxes, {{"rule", word_for(head.box_rule, kBoxRules)}})},
      {"scores", columns_json(head.scores, {{"rule", word_for(head.score_rule, kScoreRules)}})},
      {"nms", head.needs_nms}};
  if (head.classes_per_box > 1) {
    json["classes_per_box"] = head.classes_per_box;
  }
  if (head.angle) {
    json["angle"] = columns_json(*head.angle);
  }
  if (head.masks) {
    json["masks"] =
        columns_json(head.masks->coefficients, {{"prototypes", head.masks->prototypes}});
  }
  if (head.pose) {
    json["pose"] = columns_json(head.pose->columns,
                                {{"keypoints", head.pose->joints}, {"values", head.pose->values}});
  }
  return json;
}

Json json_of(const ClassLayout& head) {
  return {{"output", head.output}, {"rule", word_for(head.has_logits, kHasLogits)}};
}

Json json_of(const EmbeddingLayout& head) {
  return {{"output", head.output}};
}

Json json_of(const RegionLayout& head) {
  return {{"output", head.output}};
}

Json json_of(const PointLayout& head) {
  return {{"logits", head.logits},
          {"descriptors", head.descriptors},
          {"threshold", shortest_json(head.rules.threshold)},
          {"radius", head.rules.radius},
          {"border", head.rules.border}};
}

}  // namespace

void read_head(const JsonField& head, Task task, Layout& layout) {
  if (task == Task::Detect) {
    layout.head = read_objects(head);
  } else if (task == Task::Keypoints) {
    layout.head = read_points(head);
  } else if (task == Task::Classify) {
    head.allow_keys({"output", "rule"});
    layout.head = ClassLayout{head["output"].text(), head["rule"].word(kHasLogits)};
  } else if (task == Task::Embed) {
    head.allow_keys({"output"});
    layout.head = EmbeddingLayout{head["output"].text()};
  } else {
    head.allow_keys({"output"});
    layout.head = RegionLayout{head["output"].text()};
  }
}

Json head_json(const Layout& layout) {
  return std::visit([](const auto& head) { return json_of(head); }, layout.head);
}

}  // namespace zerohop
