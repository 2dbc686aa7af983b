#pragma once

#include <atomic>
#include <memory>
#include <set>
#include <utility>

#include "cuda_streams.hpp"
#include "zerohop/node.hpp"

namespace zerohop::python {

/// One call of a Python node. On a GPU its data is ready on the node's stream, and not yet for any
/// other. Only `is_over` may be used without the GIL.
class NodeCall {
 public:
  /// Makes a call the current one of its thread.
  class Scope {
   public:
    explicit Scope(NodeContext& context);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    const std::shared_ptr<NodeCall>& call() const { return call_; }
    /// Puts the node's stream behind those that its data went to.
    void finish();

   private:
    std::shared_ptr<NodeCall> call_;
    std::shared_ptr<NodeCall> outer_;
  };

  explicit NodeCall(NodeContext& context);

  /// Null outside a node.
  static const std::shared_ptr<NodeCall>& current();

  /// Throws once the call is over.
  NodeContext& context() const;
  bool is_over() const { return is_over_; }
  /// It is not over, and enqueues on that GPU.
  bool works_on(Device gpu) const { return !is_over_ && stream_ != 0 && device_ == gpu; }
  StreamHandle stream() const { return stream_; }
  /// Puts another stream behind the node's.
  void share_with(StreamHandle reader);

 private:
  NodeContext& context_;
  Device device_;
  StreamHandle stream_;
  std::set<StreamHandle> readers_;
  std::atomic<bool> is_over_ = false;
};

/// A sample, an image or a tensor as Python holds it.
template <class Data>
struct Lent : Data {
  Lent() = default;
  explicit Lent(Data data, std::shared_ptr<NodeCall> in = nullptr)
      : Data(std::move(data)), call(std::move(in)) {}

  /// The call that it was given to or made in, if any. Other nodes may then share its memory.
  std::shared_ptr<NodeCall> call;
};

}  // namespace zerohop::python
