#include "engine/hopper/kernel.cuh"

namespace zerohop::native::hopper {

template void launch_convolution<int>(const Arguments& arguments, cudaStream_t stream);

}  // namespace zerohop::native::hopper
