#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

// The part of OpenVINO's C API that zerohop calls. It is declared here, so that a build needs
// nothing of OpenVINO, and found in the library when first needed.

namespace zerohop::vino {

struct Core;
struct ReadModel;
struct Compiled;
struct InferRequest;
struct ForeignTensor;

/// Zero is success.
using Status = int;

struct Extents {
  std::int64_t rank;
  std::int64_t* values;
};

struct Interval {
  std::int64_t least;
  std::int64_t most;
};

struct Intervals {
  Interval rank;
  Interval* values;
};

struct NodeProfile {
  enum class State { NotRun, OptimisedOut, Executed };

  State state;
  std::int64_t microseconds;
  std::int64_t processor_microseconds;
  const char* name;
  const char* kernel;
  const char* type;
};

struct NodeProfiles {
  NodeProfile* nodes;
  std::size_t size;
};

/// Each function has its name in the library, less "ov_".
struct Api {
  const char* (*get_last_err_msg)();
  void (*free)(const char*);

  Status (*core_create)(Core**);
  void (*core_free)(Core*);
  Status (*core_set_property)(const Core*, const char* device, ...);
  Status (*core_get_property)(const Core*, const char* device, const char* key, char** value);
  Status (*core_read_model_from_memory_buffer)(const Core*, const char*, std::size_t,
                                               const ForeignTensor* weights, ReadModel**);
  Status (*core_compile_model)(const Core*, const ReadModel*, const char* device,
                               std::size_t properties, Compiled**, ...);
  Status (*core_import_model)(const Core*, const char*, std::size_t, const char* device,
                              Compiled**);

  Status (*model_reshape_by_port_indexes)(const ReadModel*, const std::size_t*, const Intervals*,
                                          std::size_t);
  void (*model_free)(ReadModel*);

  Status (*compiled_model_get_property)(const Compiled*, const char* key, char** value);
  Status (*compiled_model_export_model)(const Compiled*, const char* path);
  Status (*compiled_model_create_infer_request)(const Compiled*, InferRequest**);
  void (*compiled_model_free)(Compiled*);

  using SetTensor = Status (*)(InferRequest*, std::size_t, const ForeignTensor*);
  SetTensor infer_request_set_input_tensor_by_index;
  SetTensor infer_request_set_output_tensor_by_index;
  Status (*infer_request_get_output_tensor_by_index)(const InferRequest*, std::size_t,
                                                     ForeignTensor**);
  Status (*infer_request_start_async)(InferRequest*);
  Status (*infer_request_wait)(InferRequest*);
  Status (*infer_request_get_profiling_info)(const InferRequest*, NodeProfiles*);
  void (*infer_request_free)(InferRequest*);
  void (*profiling_info_list_free)(NodeProfiles*);

  Status (*tensor_create_from_host_ptr)(int type, Extents, void*, ForeignTensor**);
  Status (*tensor_get_shape)(const ForeignTensor*, Extents*);
  void (*tensor_free)(ForeignTensor*);
  Status (*shape_free)(Extents*);

  /// Such as "2026.3.1-22476-759c5a6ab8c-releases/2026/3".
  std::string build;
  /// The process's only one.
  Core* core;
};

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

inline constexpr const char* kCpu = "CPU";

/// Loads OpenVINO if nothing has yet, as all below do. Throws resource.library.
const Api& api();

/// Such as "2026.3.1".
std::string version();
/// A property of the CPU plug-in.
std::string cpu_property(const char* key);
/// Those that the CPU has instructions for, such as "BF16, FP32, INT8".
std::string cpu_precisions();
/// Frees a string that OpenVINO gave, and returns its copy.
std::string take_string(const char* text);
/// Why the last call failed, on one line.
std::string last_failure();

}  // namespace zerohop::vino
