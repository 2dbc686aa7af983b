#include "node_call.hpp"

#include "gil.hpp"

namespace zerohop::python {
namespace {

thread_local std::shared_ptr<NodeCall> current_call;

}  // namespace

NodeCall::Scope::Scope(NodeContext& context)
    : call_(std::make_shared<NodeCall>(context)), outer_(std::exchange(current_call, call_)) {}

NodeCall::Scope::~Scope() {
  call_->is_over_ = true;
  current_call = std::move(outer_);
}

void NodeCall::Scope::finish() {
  for (const StreamHandle reader : std::exchange(call_->readers_, {})) {
    order_streams(call_->device_, reader, call_->stream_);
  }
  // Python has kept some of the data, and may use it on any stream from now on.
  constexpr int kOwnReferences = 2;
  if (call_->stream_ != 0 && call_.use_count() > kOwnReferences) {
    const WithoutGil released;
    await_stream(call_->device_, call_->stream_);
  }
}

NodeCall::NodeCall(NodeContext& context)
    : context_(context),
      device_(context.device()),
      stream_(reinterpret_cast<StreamHandle>(context.cuda_stream())) {}

const std::shared_ptr<NodeCall>& NodeCall::current() {
  return current_call;
}

NodeContext& NodeCall::context() const {
  if (is_over_) {
    throw Error("misconfig.node", "a node used its context after the call that gave it",
                "use the context that each call gives");
  }
  return context_;
}

void NodeCall::share_with(StreamHandle reader) {
  order_streams(device_, stream_, reader);
  readers_.insert(reader);
}

}  // namespace zerohop::python
