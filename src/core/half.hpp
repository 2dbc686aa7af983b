#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace zerohop {

/// IEEE half precision, as each compiler spells it. It converts to and from float.
#ifdef __CUDACC__
using Half = __half;
#else
using Half = _Float16;
#endif

}  // namespace zerohop
