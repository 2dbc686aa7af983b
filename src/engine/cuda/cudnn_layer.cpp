#include "engine/cuda/cudnn_layer.hpp"

#include <optional>
#include <vector>

namespace zerohop::native {
namespace {

using cudnn::Descriptor;
using Integers = std::vector<std::int64_t>;

/// The ids of the tensors that are in memory. Those that only join operations follow.
enum TensorId : std::int64_t {
  Input = 1,
  Weights,
  Output,
  Bias,
  Residual,
  Factors,
  ResidualShift,
  ResidualScale,
  OutputScale,
  OutputShift,
  FirstVirtual
};

cudnnDataType_t type_of(const Format& format) {
  return format.is_quantised() ? CUDNN_DATA_INT8 : CUDNN_DATA_HALF;
}

std::optional<cudnnPointwiseMode_t> mode_of(Function activation) {
  switch (activation) {
    case Function::Relu:
      return CUDNN_POINTWISE_RELU_FWD;
    case Function::Sigmoid:
      return CUDNN_POINTWISE_SIGMOID_FWD;
    case Function::Silu:
      return CUDNN_POINTWISE_SWISH_FWD;
    case Function::Gelu:
      return CUDNN_POINTWISE_GELU_FWD;
    default:
      return std::nullopt;
  }
}

/// What is done to each element of a convolution's sums.
struct Pointwise {
  cudnnPointwiseMode_t mode;
  std::optional<Descriptor> operand;
};

class GraphBuilder {
 public:
  GraphBuilder(CudnnForm form, const Convolution& layer)
      : form_(form), layer_(form == CudnnForm::Product ? layer.with_items_joined() : layer) {}

  std::vector<Descriptor> operations() {
    const Descriptor output = images(Output, layer_.output);
    if (form_ == CudnnForm::Bare) {
      convolve(output);
      return operations_;
    }
    const Descriptor sums = joint(sum_type());
    Descriptor value = form_ == CudnnForm::Product ? multiply(sums) : convolve(sums);
    const std::vector<Pointwise> steps = epilogue();
    for (const Pointwise& step : steps) {
      value = pointwise(step.mode, value, step.operand, &step == &steps.back() ? output : joint());
    }
    return operations_;
  }

 private:
  std::vector<Pointwise> epilogue() {
    std::vector<Pointwise> steps;
    if (layer_.multiplies_integers()) {
      steps.push_back({CUDNN_POINTWISE_MUL, for_each_filter(Factors)});
    }
    steps.push_back({CUDNN_POINTWISE_ADD, for_each_filter(Bias)});
    if (const std::optional<cudnnPointwiseMode_t> activation = mode_of(layer_.activation)) {
      steps.push_back({*activation, std::nullopt});
    }
    if (layer_.residual.data != nullptr) {
      Descriptor residual = images(Residual, layer_.residual);
      if (layer_.residual.format.is_quantised()) {
        residual = pointwise(CUDNN_POINTWISE_ADD, residual, scalar(ResidualShift), joint());
        residual = pointwise(CUDNN_POINTWISE_MUL, residual, scalar(ResidualScale), joint());
      }
      steps.push_back({CUDNN_POINTWISE_ADD, residual});
    }
    if (layer_.rectifies_sum) {
      steps.push_back({CUDNN_POINTWISE_RELU_FWD, std::nullopt});
    }
    if (layer_.output.format.is_quantised()) {
      steps.push_back({CUDNN_POINTWISE_MUL, scalar(OutputScale)});
      steps.push_back({CUDNN_POINTWISE_ADD, scalar(OutputShift)});
    }
    return steps;
  }

  static Descriptor tensor(std::int64_t id, cudnnDataType_t type, const Integers& shape,
                           const Integers& strides, std::int64_t alignment = 16) {
    const bool is_virtual = id >= FirstVirtual;
    Descriptor tensor(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    if (id >= ResidualShift && !is_virtual) {
      tensor.set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, true);
    }
    return tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
        .set_integers(CUDNN_ATTR_TENSOR_DIMENSIONS, shape)
        .set_integers(CUDNN_ATTR_TENSOR_STRIDES, strides)
        .set_integers(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
        .set_integers(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {alignment})
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, is_virtual)
        .finalize();
  }

  Descriptor images(std::int64_t id, const Images& of) const {
    return images(id, of, type_of(of.format));
  }

  Descriptor images(std::int64_t id, const Images& of, cudnnDataType_t type) const {
    const std::int64_t pixels = of.pixels();
    const std::int64_t alignment = of.pitch % kChannelGroup == 0 ? 16 : 8;
    if (form_ != CudnnForm::Product) {
      return tensor(id, type, {layer_.batch, of.channels, of.height, of.width},
                    {of.item_stride, 1, of.width * of.pitch, of.pitch}, alignment);
    }
    return tensor(id, type, {layer_.batch, pixels, of.channels}, {of.item_stride, of.pitch, 1},
                  alignment);
  }

  Descriptor joint(cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    Images dense = layer_.output;
    dense.pitch = dense.channels;
    dense.item_stride = std::int64_t{dense.pixels()} * dense.pitch;
    return images(next_virtual_++, dense, type);
  }

  Descriptor for_each_filter(TensorId id) const {
    const std::int64_t count = layer_.output.channels;
    const cudnnDataType_t type = layer_.multiplies_integers() ? CUDNN_DATA_FLOAT : CUDNN_DATA_HALF;
    return form_ == CudnnForm::Product
               ? tensor(id, type, {1, 1, count}, {count, count, 1})
               : tensor(id, type, {1, count, 1, 1}, {count, 1, count, count});
  }

  Descriptor scalar(TensorId id) const {
    const Integers ones(form_ == CudnnForm::Product ? 3 : 4, 1);
    return tensor(id, CUDNN_DATA_FLOAT, ones, ones, alignof(float));
  }

  cudnnDataType_t sum_type() const {
    return layer_.multiplies_integers() ? CUDNN_DATA_INT32 : CUDNN_DATA_FLOAT;
  }

  Descriptor convolve(const Descriptor& result) {
    const auto& [y, x] = layer_.window;
    const std::int64_t depth = layer_.input.channels / layer_.groups;
    const Descriptor weights = tensor(Weights, type_of(layer_.input.format),
                                      {layer_.output.channels, depth, y.size, x.size},
                                      {layer_.window.taps() * depth, 1, x.size * depth, depth});
    const Descriptor settings =
        Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
            .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, sum_type())
            .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
                 CUDNN_CROSS_CORRELATION)
            .set_integers(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {2})
            .set_integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {y.pad_before, x.pad_before})
            .set_integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {y.pad_after, x.pad_after})
            .set_integers(CUDNN_ATTR_CONVOLUTION_DILATIONS, {y.dilation, x.dilation})
            .set_integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {y.stride, x.stride})
            .finalize();
    operations_.push_back(
        Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, images(Input, layer_.input))
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, weights)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, result)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, settings)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F)
            .finalize());
    return result;
  }

  Descriptor multiply(const Descriptor& result) {
    const std::int64_t depth = layer_.input.channels;
    const std::int64_t filters = layer_.output.channels;
    const Descriptor settings =
        Descriptor(CUDNN_BACKEND_MATMUL_DESCRIPTOR)
            .set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, sum_type())
            .finalize();
    operations_.push_back(Descriptor(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
                              .set(CUDNN_ATTR_OPERATION_MATMUL_ADESC, images(Input, layer_.input))
                              .set(CUDNN_ATTR_OPERATION_MATMUL_BDESC,
                                   tensor(Weights, type_of(layer_.input.format),
                                          {1, depth, filters}, {depth * filters, 1, depth}))
                              .set(CUDNN_ATTR_OPERATION_MATMUL_CDESC, result)
                              .set(CUDNN_ATTR_OPERATION_MATMUL_DESC, settings)
                              .finalize());
    return result;
  }

  Descriptor pointwise(cudnnPointwiseMode_t mode, const Descriptor& first,
                       const std::optional<Descriptor>& second, const Descriptor& result) {
    Descriptor settings(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
    settings.set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
        .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT);
    if (mode == CUDNN_POINTWISE_SWISH_FWD) {
      settings.set(CUDNN_ATTR_POINTWISE_SWISH_BETA, CUDNN_TYPE_DOUBLE, 1.0);
    }
    Descriptor operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, settings.finalize())
        .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, first)
        .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, result);
    if (second) {
      operation.set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, *second);
    }
    operations_.push_back(operation.finalize());
    return result;
  }

  CudnnForm form_;
  Convolution layer_;
  std::int64_t next_virtual_ = FirstVirtual;
  std::vector<Descriptor> operations_;
};

}  // namespace

bool suits(CudnnForm form, const Convolution& layer) {
  if (form != CudnnForm::Bare && layer.activation != Function::Copy && !mode_of(layer.activation)) {
    return false;
  }
  // Both forms get the same kernels, but only a product's take a gap between items.
  const bool is_product =
      layer.window == Window{} && layer.groups == 1 && layer.input.channels % kChannelGroup == 0;
  // The bare sums lie in the output until they are finished.
  const bool may_be_bare = !layer.multiplies_integers() && !layer.output.format.is_quantised();
  // Depthwise weights are laid out for our own kernel.
  return form == CudnnForm::Product
             ? is_product
             : !layer.is_depthwise() && (form == CudnnForm::Bare ? may_be_bare : !is_product);
}

Descriptor describe_graph(CudnnForm form, const Convolution& layer, const cudnn::Handle& handle) {
  return Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, GraphBuilder(form, layer).operations())
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle)
      .finalize();
}

CudnnScalars::CudnnScalars(const Convolution& layer)
    : residual_shift(static_cast<float>(-layer.residual.format.coding.zero())),
      residual_scale(layer.residual.format.coding.scale()),
      output_scale(layer.output.format.coding.inverse()),
      output_shift(static_cast<float>(layer.output.format.coding.zero())) {}

Descriptor describe_addresses(CudnnForm form, const Convolution& layer, CudnnScalars& scalars,
                              void* workspace) {
  Integers ids{Input, Weights, Output};
  std::vector<void*> addresses{layer.input.data, layer.any_weights(), layer.output.data};
  const auto add_if = [&](bool is_used, TensorId id, void* address) {
    if (is_used && form != CudnnForm::Bare) {
      ids.push_back(id);
      addresses.push_back(address);
    }
  };
  add_if(!layer.multiplies_integers(), Bias, layer.bias);
  add_if(layer.multiplies_integers(), Bias, layer.integers.biases);
  add_if(layer.multiplies_integers(), Factors, layer.integers.factors);
  add_if(layer.residual.data != nullptr, Residual, layer.residual.data);
  add_if(layer.residual.format.is_quantised(), ResidualShift, &scalars.residual_shift);
  add_if(layer.residual.format.is_quantised(), ResidualScale, &scalars.residual_scale);
  add_if(layer.output.format.is_quantised(), OutputScale, &scalars.output_scale);
  add_if(layer.output.format.is_quantised(), OutputShift, &scalars.output_shift);
  return Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
      .set_integers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
      .set_array(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, ids.size(),
                 static_cast<const void*>(addresses.data()))
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
      .finalize();
}

}  // namespace zerohop::native
