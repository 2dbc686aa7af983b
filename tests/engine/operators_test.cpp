#include "engine/agreement.hpp"

// The operators that the engine works out in FP32, where it must agree closely.

namespace zerohop::testing {
namespace {

using Name = std::string;

class Operators : public AgreementTest {};
ZEROHOP_TEST_ON(Operators, "cpu", "cuda");

void output_integers(ModelBuilder& model, const Name& value, int rank,
                     DataType type = DataType::Int64) {
  model.output(value, Shape(Integers(rank, Shape::kDynamic)), type);
}

Name as_floats(ModelBuilder& model, const Name& value) {
  return model.node("Cast", {value}, {{"to", 1}});
}

TEST_P(Operators, WorkOnEachElement) {
  // Kernels take runs of eight elements, or four, or one.
  for (const int width : {16, 12, 7}) {
    const Shape shape{1, 3, 5, width};
    ModelBuilder model(20);
    const Name positive = model.node("Add", {model.input(shape), model.floats({}, {0.25F})});
    const Name x = model.node("Mul", {positive, model.noise({3, 1, width}, 3)});
    const Name y = model.node("Sub", {positive, model.noise({5, 1})});
    for (const char* type : {"Cos", "Erf", "HardSigmoid", "HardSwish", "Neg", "Sin", "Tanh"}) {
      model.output(model.node(type, {x}), 4);
    }
    for (const char* type : {"Log", "Reciprocal"}) {
      model.output(model.node(type, {positive}), 4);
    }
    for (const char* type : {"Max", "Min"}) {
      model.output(model.node(type, {x, y, model.noise({width})}), 4);
    }
    for (const char* type : {"Greater", "GreaterOrEqual", "Less", "LessOrEqual"}) {
      const Name holds = model.node(type, {positive, model.floats({}, {0.75F})});
      const Name is_negative = model.node("Less", {x, model.floats({}, {0})});
      for (const char* logic : {"And", "Xor"}) {
        model.output(model.node("Where", {model.node(logic, {holds, is_negative}), x, y}), 4);
      }
      output_integers(model, model.node("Or", {model.node("Not", {holds}), is_negative}), 4,
                      DataType::Bool);
    }
    model.output(as_floats(model, model.node("IsNaN", {model.node("Sqrt", {x})})), 4);
    model.output(model.node("Gelu", {x}, {{"approximate", "tanh"}}), 4);
    model.output(model.node("Mod", {x, model.floats({}, {1.5F})}, {{"fmod", 1}}), 4);
    model.output(model.node("Clip", {x, model.floats({}, {0}), model.floats({}, {6})}), 4);
    model.output(model.node("Clip", {x, "", model.floats({}, {0.5F})}), 4);
    expect_agreement(model.load(), shape, kFloatTolerance);
  }
}

TEST_P(Operators, RearrangeElements) {
  const Shape shape{1, 3, 4, 6};
  ModelBuilder model;
  const Name x = model.input(shape);
  model.output(model.node("Tile", {x, model.integers({1, 2, 1, 3})}), 4);
  model.output(model.node("Pad", {x, model.integers({0, 1, 0, 2, 0, 0, 3, 1})}), 4);
  model.output(model.node("Slice", {x, model.integers({-1, 2}), model.integers({INT64_MIN, 0}),
                                    model.integers({3, 2}), model.integers({-2, -1})}),
               4);
  expect_agreement(model.load(), shape, kFloatTolerance);
}

TEST_P(Operators, WorkOutTablesAtLoad) {
  const Shape shape{1, 3, 4, 6};
  ModelBuilder model;
  const Name products =
      model.node("Einsum", {model.noise({4}), model.noise({6})}, {{"equation", "i,j->ij"}});
  const Name sums = model.node("CumSum", {products, model.integer(0)});
  const Name lists = model.node("Reshape", {model.integers({2, -1}), model.integers({2, 1})});
  const Name table = model.node("ScatterND", {sums, lists, model.noise({2, 6})});
  model.output(model.node("Add", {model.input(shape), table}), 4);
  expect_agreement(model.load(), shape, kFloatTolerance);
}

TEST_P(Operators, TakeOneItemOfConstantsThatRepeatForAFixedBatch) {
  ModelBuilder model;
  const auto repeated = [&](const Shape& shape) {
    return model.node("Expand", {model.noise(shape), model.integers({2, 1, 1})});
  };
  const Name x = model.node("Add", {model.input({2, 3, 4}), repeated({3, 4})});
  const Name rows = model.node("Concat", {repeated({1, 4}), x}, {{"axis", 1}});
  const Name spread = model.node(
      "Expand",
      {model.node("ReduceMax", {rows}, {{"axes", Integers{2}}}), model.integers({2, 4, 5})});
  model.output(model.node("Reshape", {spread, model.integers({2, -1})}), {2, 20},
               DataType::Float32);
  expect_agreement(model.load(), {1, 3, 4}, kFloatTolerance);
}

/// The input with its axes in a random order, and sometimes without the start of one.
Name any_view(ModelBuilder& model, const Shape& shape, std::mt19937& random) {
  Integers order{0, 1, 2, 3};
  std::shuffle(order.begin() + 1, order.end(), random);
  const Name turned = model.node("Transpose", {model.input(shape)}, {{"perm", order}});
  const std::int64_t axis = 1 + random() % 3;
  const std::int64_t start = random() % 3 == 0 ? shape[order[axis]] / 2 : 0;
  return model.node("Slice", {turned, model.integers({start}), model.integers({INT64_MAX}),
                              model.integers({axis})});
}

TEST_P(Operators, WorkOnRandomLines) {
  std::mt19937 random(1);
  const Integers extents{1, 2, 3, 8, 13, 16, 40, 150};
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    const Shape shape{1, extents[random() % 5], extents[random() % 8], extents[random() % 8]};
    const auto axis = static_cast<int>(1 + random() % 3);
    const Integers axes = round % 3 == 0 ? Integers{axis, axis % 3 - 3} : Integers{axis};
    const int keeps = round % 2;
    ModelBuilder model(18);
    const Name x = any_view(model, shape, random);
    for (const char* type : {"ReduceL2", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum"}) {
      model.unranked_output(model.node(type, {x, model.integers(axes)}, {{"keepdims", keeps}}));
    }
    const Name near_one = model.node("Pow", {model.floats({}, {1.01F}), x});
    model.output(model.node("ReduceProd", {near_one, model.integers({axis})}), 4);
    output_integers(model, model.node("ArgMax", {x}, {{"axis", axis}}), 4);
    model.output(model.node("Softmax", {x}, {{"axis", axis}}), 4);
    expect_agreement(model.load(), shape, 10 * kFloatTolerance);
  }
}

TEST_P(Operators, RankEqualElementsByTheirPlaces) {
  // The inputs have only 257 values, so most are tied.
  for (const auto& [length, count] : {std::pair{5, 5}, {700, 1}, {24000, 300}, {9000, 4096}}) {
    const Shape shape{1, length, 2};
    ModelBuilder model;
    const Name x = model.node("Sub", {model.input(shape), model.floats({}, {0.5F})});
    const Name all_zeros = model.node("Mul", {x, model.floats({}, {0})});
    for (const auto& [source, largest] : {std::pair{x, 1}, {x, 0}, {all_zeros, 1}}) {
      const Names best = model.node_with_outputs(2, "TopK", {source, model.integers({count})},
                                                 {{"axis", 1}, {"largest", largest}});
      model.output(best[0], 3);
      output_integers(model, best[1], 3);
    }
    expect_agreement(model.load(), shape, 1e-9);
  }
}

TEST_P(Operators, SelectAsAnEndToEndHeadDoes) {
  constexpr int kClasses = 7;
  const Shape shape{1, 4 + kClasses, 500};
  ModelBuilder model;
  const Name rows = model.node("Transpose", {model.input(shape)}, {{"perm", Integers{0, 2, 1}}});
  const Names parts =
      model.node_with_outputs(2, "Split", {rows, model.integers({4, kClasses})}, {{"axis", -1}});
  const auto best_of = [&](const Name& scores) {
    return model.node_with_outputs(2, "TopK", {scores, model.integers({30})}, {});
  };
  const auto column = [&](const Name& list) {
    return model.node("Unsqueeze", {list, model.integers({-1})});
  };
  const auto rows_at = [&](const Name& table, const Name& places, int width) {
    const Name indices = model.node("Tile", {column(places), model.integers({1, 1, width})});
    return model.node("GatherElements", {table, indices}, {{"axis", 1}});
  };
  const Name anchors =
      best_of(model.node("ReduceMax", {parts[1]}, {{"axes", Integers{-1}}, {"keepdims", 0}}))[1];
  const Names best = best_of(model.node("Flatten", {rows_at(parts[1], anchors, kClasses)}));
  const Name ranks = model.node("Div", {best[1], model.integer(kClasses)});
  const Name chosen =
      model.node("Gather", {model.node("Reshape", {anchors, model.integers({-1})}), ranks});
  const Name kinds = model.node("Mod", {best[1], model.integer(kClasses)});
  model.output(rows_at(parts[0], chosen, 4), 3);
  model.output(
      model.node("Concat", {column(best[0]), column(as_floats(model, kinds))}, {{"axis", 2}}), 3);

  const Name from_end = model.node("Sub", {chosen, model.integer(500)});
  const Name item = model.node("Mul", {chosen, model.integer(0)});
  const Name lists = model.node("Concat", {column(item), column(from_end)}, {{"axis", 2}});
  model.output(model.node("GatherND", {rows, lists}), 3);
  output_integers(model, model.node("Cast", {from_end}, {{"to", 6}}), 2, DataType::Int32);
  output_integers(model, model.node("Div", {from_end, model.integer(kClasses)}), 2);
  output_integers(model, model.node("Mod", {from_end, model.integer(kClasses)}), 2);
  expect_agreement(model.load(), shape, 1e-9);
}

TEST_P(Operators, SampleAtGridsThatReachOutside) {
  for (const int channels : {3, 16}) {
    const Shape shape{1, 2, 5, 7, channels};
    ModelBuilder model;
    const Name pixels = model.node("Squeeze", {model.input(shape), model.integers({0})});
    const Name images = model.node("Transpose", {pixels}, {{"perm", Integers{0, 3, 1, 2}}});
    const Name shift = model.node("ReduceMax", {pixels}, {{"axes", Integers{1, 2, 3}}});
    const Name grid = model.node("Mul", {model.noise({2, 9, 4, 2}, 0.8F), shift});
    for (const char* padding : {"zeros", "border"}) {
      for (const int aligns : {0, 1}) {
        const Name samples = model.node("GridSample", {images, grid},
                                        {{"padding_mode", padding}, {"align_corners", aligns}});
        model.output(model.node("Unsqueeze", {samples, model.integers({0})}), 5);
      }
    }
    expect_agreement(model.load(), shape, kFloatTolerance);
  }
}

}  // namespace
}  // namespace zerohop::testing
