#include "runtime/transfer.hpp"

#include <memory>
#include <utility>

#include <fmt/format.h>

#include "core/image_layout.hpp"
#include "core/object_list.hpp"
#include "core/sample_internals.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop {
namespace {

class TransferNode final : public Node {
 public:
  explicit TransferNode(const Transfer& transfer) : transfer_(transfer) {}

  Contract contract() const override {
    const char* const both = transfer_.objects ? "images and objects" : "images";
    return {.name = fmt::format("{} {}", transfer_.to == Place::Host ? "download" : "upload",
                                transfer_.image ? both : "objects"),
            .place = Place::Device,
            .needs_image = transfer_.image ? Need::Yes : Need::No,
            .needs_objects = transfer_.objects ? Need::Yes : Need::No};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    queue_ = &stage.queue();
    max_objects_ = stage.facts().max_objects;
    const bool to_host = transfer_.to == Place::Host;
    images_ = &stage.add_result_pool(to_host ? Purpose::Staging : Purpose::Device);
    objects_ = &stage.add_result_pool(to_host ? Purpose::Staging : Purpose::Boundary);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      if (transfer_.image && sample.image()) {
        const Buffer copy = images_->acquire(sample.image().buffer().size());
        queue_->copy(sample.image().buffer(), copy);
        sample.set_image(relocated(sample.image(), copy));
      }
      if (Buffer& objects = SampleInternals::objects(sample); transfer_.objects && objects) {
        objects = copy_objects(objects);
      }
      context.emit(std::move(sample));
    }
  }

 private:
  Buffer copy_objects(const Buffer& objects) {
    Buffer copy = objects_->acquire(ObjectList::bytes_for(max_objects_));
    queue_->copy(objects, copy);
    return copy;
  }

  Transfer transfer_;
  Queue* queue_ = nullptr;
  int max_objects_ = 0;
  BufferPool* images_ = nullptr;
  BufferPool* objects_ = nullptr;
};

}  // namespace

std::unique_ptr<Node> Transfer::make() const {
  return std::make_unique<TransferNode>(*this);
}

}  // namespace zerohop
