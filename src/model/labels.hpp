#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "zerohop/sample.hpp"

namespace zerohop {

/// COCO's 80 classes in their usual order.
const Labels& coco_labels();

/// For each of COCO's 91 sparse category IDs, its place among the 80, or -1.
std::vector<int> coco_dense_ids();

/// COCO's names for 80 classes, and else the numbers as names.
Labels default_labels(int classes);

/// Reads a Python dictionary or a JSON object such as `{0: 'cat', 1: "dog"}`, whose keys count up
/// from 0, or a list of names. Empty when it is something else.
std::optional<Labels> parse_names(std::string_view text);

/// Reads a list of two whole numbers from 1 to `most`, such as `[17, 3]`.
std::optional<std::pair<int, int>> parse_pair(std::string_view text, int most);

}  // namespace zerohop
