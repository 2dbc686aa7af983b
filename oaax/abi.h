#pragma once

#include <stddef.h>

// The binary interface of OAAX 2, for the adapter and for its test in C. Hosts use the standard's
// own header, which also has the rules. Only the values that zerohop uses are named here.

#ifdef __cplusplus
extern "C" {
#endif

enum OaaxStatus {
  OaaxSuccess = 0,
  OaaxError = 1,
  OaaxNotInitialized = 2,
  OaaxAlreadyInitialized = 3,
  OaaxModelNotLoaded = 4,
  OaaxInvalidArgument = 5,
  OaaxInvalidModel = 6,
  OaaxFileNotFound = 7,
  OaaxOutOfMemory = 8,
  OaaxInvalidTensor = 9,
  OaaxShapeMismatch = 10,
  OaaxTypeMismatch = 11,
  OaaxNoOutput = 12,
  OaaxInferenceError = 13,
  OaaxDeviceError = 16,
  OaaxUnknownError = 17,
  OaaxInvalidModelId = 18,
};

/// Its three pointers each come from malloc.
struct OaaxTensor {
  char* name;
  /// As ONNX numbers them.
  int type;
  int rank;
  int* shape;
  size_t bytes;
  void* data;
};

/// It comes from malloc, and so does its list.
struct OaaxTensors {
  int id;
  int count;
  struct OaaxTensor* list;
};

struct OaaxConfig {
  int count;
  const char** keys;
  const char** values;
};

struct OaaxModel {
  const char* path;
  const unsigned char* data;
  size_t bytes;
  struct OaaxConfig config;
};

enum OaaxStatus runtime_init(struct OaaxConfig config);
enum OaaxStatus runtime_load_models(int count, const struct OaaxModel* models);
enum OaaxStatus runtime_enqueue_input(int model, struct OaaxTensors* inputs);
enum OaaxStatus runtime_retrieve_output(int* model, struct OaaxTensors** outputs, int timeout_ms);
enum OaaxStatus runtime_cleanup(void);
const char* runtime_get_error(void);
const char* runtime_get_version(void);
const char* runtime_get_name(void);
const char* runtime_get_info(void);

#ifdef __cplusplus
}
#endif
