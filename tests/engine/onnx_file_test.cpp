#include "core/files.hpp"
#include "engine/models.hpp"

namespace zerohop::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

TEST(OnnxFile, TellsItsSignatureMetadataAndOperators) {
  ModelBuilder model;
  build_one_layer(model, {Shape::kDynamic, 3, 8, 6});
  model.metadata("names", "cat");
  const auto file = model.load();
  ASSERT_EQ(file->inputs.size(), 1);
  EXPECT_EQ(to_string(file->inputs[0].shape), "[?, 3, 8, 6]");
  EXPECT_EQ(file->inputs[0].type, DataType::Float32);
  EXPECT_EQ(file->outputs.size(), 1);
  EXPECT_EQ(file->metadata.at("names"), "cat");
  EXPECT_THAT(file->operators, ElementsAre("Conv", "Mul", "Sigmoid"));
}

TEST(OnnxFile, RefusesWhatIsNotAWholeModel) {
  ModelBuilder model;
  build_one_layer(model, {1, 3, 8, 6});
  const fs::path path = model.save();
  const std::string whole = read_file(path);
  for (const std::string& bytes : Names{"", "hello", whole.substr(0, whole.size() / 2)}) {
    write_file_atomically(path, bytes);
    EXPECT_THAT([&] { OnnxFile::load(path); }, fails_with("model.invalid"));
  }
  EXPECT_THAT([&] { OnnxFile::load(model.folder() / "none.onnx"); }, fails_with("io.not_found"));
}

TEST(OnnxFile, HashCoversWeightsInOtherFiles) {
  const auto hash = [](unsigned seed) {
    ModelBuilder model(17, DataType::Float32, seed);
    build_one_layer(model, {1, 3, 8, 6});
    model.move_weights(model.folder() / "weights", "weights");
    return model.load()->hash;
  };
  EXPECT_EQ(hash(1), hash(1));
  EXPECT_NE(hash(1), hash(2));
}

TEST(OnnxFile, WeightsMustLieInTheModelsFolder) {
  const ScratchFolder elsewhere;
  const fs::path weights = elsewhere / "weights";
  const std::map<std::string, std::string> reasons{
      {weights, "outside its folder"},
      {".." / elsewhere.path().filename() / "weights", "outside its folder"},
      {"link", "link out of its folder"},
      {"absent", "missing"}};
  for (const auto& [location, reason] : reasons) {
    ModelBuilder model;
    build_one_layer(model, {1, 3, 8, 6});
    model.move_weights(weights, location);
    fs::create_symlink(weights, model.folder() / "link");
    EXPECT_THAT([&] { model.load(); }, fails_with("model.external_data", reason));
  }
}

TEST(OnnxFile, FollowsAHubCachesLinksIntoItsStore) {
  ModelBuilder model;
  build_one_layer(model, {1, 3, 8, 6});
  model.move_weights(model.folder() / "blob", "weights");
  const ScratchFolder snapshot;
  fs::create_symlink(model.save(), snapshot / "model.onnx");
  fs::create_symlink(model.folder() / "blob", snapshot / "weights");
  EXPECT_EQ(OnnxFile::load(snapshot / "model.onnx")->outputs.size(), 1);
}

}  // namespace
}  // namespace zerohop::testing
