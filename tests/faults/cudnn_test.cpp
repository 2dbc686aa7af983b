#include "engine/cuda/cudnn.hpp"

#include "support/checks.hpp"

namespace zerohop::testing {
namespace {

// Descriptors live on the host, so this needs no GPU.
TEST(Cudnn, ARefusalBecomesAnErrorWithCudnnsStatus) {
  cudnn::Descriptor tensor_without_shape(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  EXPECT_THAT([&] { tensor_without_shape.finalize(); },
              fails_with("runtime.cudnn", "CUDNN_STATUS_"));
}

}  // namespace
}  // namespace zerohop::testing
