#include "runtime/transfer.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/detail_list.hpp"
#include "core/image_layout.hpp"
#include "core/object_list.hpp"
#include "core/sample_internals.hpp"

namespace zerohop {
namespace {

class TransferNode final : public Node {
 public:
  explicit TransferNode(Transfer transfer) : transfer_(std::move(transfer)) {}

  Contract contract() const override {
    Contract contract{.place = Place::Device};
    std::vector<std::string> kinds;
    for (const Item& item : transfer_.items) {
      if (item.kind == Item::Kind::Tensor) {
        contract.needs_tensors.push_back(item.name);
      } else {
        (item.kind == Item::Kind::Image ? contract.needs_image : contract.needs_objects) =
            Need::IfPresent;
        kinds.push_back(to_string(item));
      }
    }
    if (!contract.needs_tensors.empty()) {
      kinds.emplace_back("tensors");
    }
    const std::string_view inward = transfer_.gathers ? kGather : "upload";
    contract.name =
        fmt::format("{} {}", to_host() ? "download" : inward, fmt::join(kinds, " and "));
    return contract;
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    queue_ = &stage.queue();
    max_objects_ = stage.facts().max_objects;
    for (const Item& item : transfer_.items) {
      const Purpose on_device =
          item.kind == Item::Kind::Objects ? Purpose::Boundary : Purpose::Device;
      pools_.push_back(&stage.add_result_pool(to_host() ? Purpose::Staging : on_device));
      if (item.kind == Item::Kind::Objects) {
        details_ = &stage.add_result_pool(to_host() ? Purpose::Staging : on_device);
        detail_copies_.reserve(stage.batch_size());
      }
    }
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    if (details_ != nullptr) {
      move_details(batch);
    }
    for (Sample& sample : batch) {
      for (std::size_t index = 0; index < pools_.size(); ++index) {
        move(sample, transfer_.items[index], *pools_[index]);
      }
      context.emit(std::move(sample));
    }
  }

 private:
  bool to_host() const { return transfer_.to == Place::Host; }

  // After a join, some samples may have it on the right side already.
  bool must_move(const Buffer& data) const {
    if (!data || to_host()) {
      return data && !data.host_readable();
    }
    return data.memory() != Memory::Device || data.device() != queue_->device().device();
  }

  Buffer copy_of(const Buffer& data, BufferPool& pool, std::size_t size) {
    Buffer copy = pool.acquire(size);
    queue_->copy(data, copy);
    return copy;
  }

  // A list has room for the largest masks and mostly uses little of it, so its header comes first.
  void move_details(std::span<Sample> batch) {
    for (Sample& sample : batch) {
      if (Buffer& details = SampleInternals::details(sample); must_move(details)) {
        const Buffer copy = details_->acquire(details.size());
        queue_->copy(details.slice(0, sizeof(DetailListHeader)), copy);
        detail_copies_.emplace_back(std::exchange(details, copy), copy);
      }
    }
    if (to_host() && !detail_copies_.empty()) {
      queue_->synchronize();
    }
    for (const auto& [from, to] : detail_copies_) {
      // Between two devices the host sees neither header.
      const Buffer& seen = to_host() ? to : from;
      queue_->copy(seen.host_readable() ? from.slice(0, DetailList::in(seen).header().bytes) : from,
                   to);
    }
    detail_copies_.clear();
  }

  void move(Sample& sample, const Item& item, BufferPool& pool) {
    if (item.kind == Item::Kind::Image) {
      if (const Buffer& pixels = sample.image().buffer(); must_move(pixels)) {
        sample.set_image(relocated(sample.image(), copy_of(pixels, pool, pixels.size())));
      }
    } else if (item.kind == Item::Kind::Objects) {
      if (Buffer& objects = SampleInternals::objects(sample); must_move(objects)) {
        objects = copy_of(objects, pool, ObjectList::bytes_for(max_objects_));
      }
    } else if (const Tensor& tensor = sample.tensor(item.name); must_move(tensor.buffer())) {
      const std::size_t size = tensor.shape().elements() * size_of(tensor.type());
      const Buffer copy = copy_of(tensor.buffer().slice(0, size), pool, size);
      sample.set_tensor(item.name, {copy, tensor.type(), tensor.shape()});
    }
  }

  Transfer transfer_;
  Queue* queue_ = nullptr;
  int max_objects_ = 0;
  /// One for each item.
  std::vector<BufferPool*> pools_;
  /// Null unless the objects are among the items.
  BufferPool* details_ = nullptr;
  std::vector<std::pair<Buffer, Buffer>> detail_copies_;
};

}  // namespace

std::unique_ptr<Node> Transfer::make() const {
  return std::make_unique<TransferNode>(*this);
}

}  // namespace zerohop
