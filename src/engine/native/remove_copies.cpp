#include <algorithm>
#include <optional>
#include <utility>

#include "engine/native/passes.hpp"

namespace zerohop::native {
namespace {

/// The move of a whole storage, seen as rows of `width` elements, to rows `pitch` apart in another.
struct Move {
  std::int64_t width = 0;
  std::int64_t pitch = 0;
  std::int64_t offset = 0;

  /// Nothing, if an axis of the layout runs on from one row into the next.
  std::optional<Layout> applied_to(Layout layout) const {
    std::int64_t last_column = layout.offset % width;
    layout.offset = offset + layout.offset / width * pitch + last_column;
    for (int axis = 0; axis < layout.shape.rank(); ++axis) {
      std::int64_t& stride = layout.strides[axis];
      if (stride % width == 0) {
        stride = stride / width * pitch;
      } else {
        last_column += stride * (layout.shape[axis] - 1);
      }
    }
    return last_column < width ? std::optional(layout) : std::nullopt;
  }
};

std::optional<Move> move_that_replaces(const Plan& plan, const Step& step) {
  const auto* elementwise = std::get_if<Elementwise>(&step.computation);
  if (elementwise == nullptr || elementwise->function != Function::Copy) {
    return std::nullopt;
  }
  const View& source = step.inputs.front();
  const Storage& storage = plan.storage_of(source);
  if (storage.is_constant || storage.is_padded ||
      storage.format != plan.storage_of(step.output).format ||
      storage.elements != source.layout.shape.elements() ||
      std::ranges::count(plan.inputs, source.storage, &View::storage) > 0) {
    return std::nullopt;
  }
  const std::vector<Layout> both = collapsed({source.layout, step.output.layout});
  const Layout& to = both[1];
  const int inner = to.shape.rank() - 1;
  if (inner > 1 || both[0] != row_major(to.shape) || to.strides[inner] != 1) {
    return std::nullopt;
  }
  return Move{to.shape[inner], inner == 0 ? to.shape[0] : to.strides[0], to.offset};
}

bool works_on_images(const Step& step) {
  return std::holds_alternative<Convolve>(step.computation) ||
         std::holds_alternative<MaxPool>(step.computation) ||
         std::holds_alternative<Upsample>(step.computation) ||
         std::holds_alternative<Resample>(step.computation);
}

/// cuDNN's fast kernels for windows larger than 1x1 take no gap between one item and the next.
bool can_take(const Step& step, const Layout& layout, const Storage& storage) {
  const auto* convolve = std::get_if<Convolve>(&step.computation);
  if (convolve != nullptr && convolve->window != Window{} &&
      layout.shape[2] * layout.strides[2] != storage.item_stride()) {
    return false;
  }
  if (std::holds_alternative<Attend>(step.computation)) {
    return has_aligned_rows(layout);
  }
  return !works_on_images(step) || is_aligned_image(layout, storage.format.channel_group());
}

/// Changes nothing unless every view of the storage `from` can follow the move.
bool try_move(Plan& plan, int from, int to, const Move& move) {
  std::vector<std::pair<View*, Layout>> changes;
  bool possible = true;
  const auto follow = [&](View& view, const Step* user) {
    if (view.storage != from) {
      return;
    }
    const std::optional<Layout> moved = move.applied_to(view.layout);
    if (moved && (user == nullptr || can_take(*user, *moved, plan.storages[to]))) {
      changes.emplace_back(&view, *moved);
    } else {
      possible = false;
    }
  };
  for (Step& step : plan.steps) {
    for (View& input : step.inputs) {
      follow(input, &step);
    }
    follow(step.output, &step);
  }
  for (View& output : plan.outputs) {
    follow(output, nullptr);
  }
  if (!possible) {
    return false;
  }
  for (const auto& [view, layout] : changes) {
    *view = {to, layout};
  }
  plan.storages[from].elements = 0;
  return true;
}

}  // namespace

void remove_copies(Plan& plan) {
  for (auto step = plan.steps.begin(); step != plan.steps.end();) {
    const std::optional<Move> move = move_that_replaces(plan, *step);
    if (move && try_move(plan, step->inputs.front().storage, step->output.storage, *move)) {
      step = plan.steps.erase(step);
    } else {
      ++step;
    }
  }
}

}  // namespace zerohop::native
