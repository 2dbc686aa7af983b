// A host of the OAAX interface, in plain C. usage: oaax_host LIBRARY SCENARIO
// It runs in a folder with the models of test_oaax.py.

#define _GNU_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "oaax/abi.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define FUNCTION(name) static __typeof__(&runtime_##name) name
#define FIND(name) CHECK((*(void**)& name = dlsym(library, "runtime_" #name)) != NULL)

enum { kFloat = 1, kInt64 = 7, kValues = 6, kProducers = 4, kRequestsOfEach = 50 };

static void* library;
FUNCTION(init);
FUNCTION(load_models);
FUNCTION(enqueue_input);
FUNCTION(retrieve_output);
FUNCTION(cleanup);
FUNCTION(get_error);
FUNCTION(get_version);
FUNCTION(get_name);
FUNCTION(get_info);

static const struct OaaxConfig kNoConfig;

static void check(int holds, const char* condition, int line) {
  if (!holds) {
    const char* const error = get_error != NULL ? get_error() : dlerror();
    fprintf(stderr, "line %d: %s (%s)\n", line, condition, error != NULL ? error : "no error");
    _Exit(1);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int count_threads(void) {
  DIR* const tasks = opendir("/proc/self/task");
  int count = -2;
  while (readdir(tasks) != NULL) {
    ++count;
  }
  closedir(tasks);
  return count;
}

static void* copy_of(const void* bytes, size_t size) {
  return memcpy(malloc(size), bytes, size);
}

static void free_tensors(struct OaaxTensors* tensors) {
  for (int index = 0; index < tensors->count; ++index) {
    free(tensors->list[index].name);
    free(tensors->list[index].shape);
    free(tensors->list[index].data);
  }
  free(tensors->list);
  free(tensors);
}

/// For pair.onnx: "b" counts up from the ID, and "a" is all 2.
static struct OaaxTensors* pair_request(int id) {
  const int shape[] = {2, 3};
  struct OaaxTensor list[2];
  for (int index = 0; index < 2; ++index) {
    float values[kValues];
    for (int value = 0; value < kValues; ++value) {
      values[value] = index == 0 ? (float)(id + value) : 2;
    }
    list[index] = (struct OaaxTensor){
        strdup(index == 0 ? "b" : "a"), kFloat,        2,
        copy_of(shape, sizeof shape),   sizeof values, copy_of(values, sizeof values)};
  }
  return copy_of(&(struct OaaxTensors){id, 2, copy_of(list, sizeof list)},
                 sizeof(struct OaaxTensors));
}

/// For lookup.onnx, whose table has three rows.
static struct OaaxTensors* lookup_request(int id, long long row) {
  const int shape[] = {1};
  const struct OaaxTensor tensor = {strdup("row"),
                                    kInt64,
                                    1,
                                    copy_of(shape, sizeof shape),
                                    sizeof row,
                                    copy_of(&row, sizeof row)};
  return copy_of(&(struct OaaxTensors){id, 1, copy_of(&tensor, sizeof tensor)},
                 sizeof(struct OaaxTensors));
}

/// Checks the next output of pair.onnx, and returns its ID.
static int take_pair(int* model) {
  struct OaaxTensors* output = NULL;
  CHECK(retrieve_output(model, &output, -1) == OaaxSuccess);
  const int id = output->id;
  CHECK(output->count == 2);
  CHECK(strcmp(output->list[0].name, "sum") == 0 && strcmp(output->list[1].name, "product") == 0);
  for (int index = 0; index < 2; ++index) {
    const struct OaaxTensor* const tensor = &output->list[index];
    CHECK(tensor->type == kFloat && tensor->bytes == kValues * sizeof(float));
    CHECK(tensor->rank == 2 && tensor->shape[0] == 2 && tensor->shape[1] == 3);
    for (int value = 0; value < kValues; ++value) {
      const int expected = index == 0 ? id + value + 2 : (id + value) * 2;
      CHECK(((const float*)tensor->data)[value] == (float)expected);
    }
  }
  free_tensors(output);
  return id;
}

static void start_with(const char* key, const char* value, const char* first, const char* second) {
  const char* keys[] = {"device", key};
  const char* values[] = {"cpu", value};
  const struct OaaxModel models[] = {{.path = first}, {.path = second}};
  CHECK(init((struct OaaxConfig){2, keys, values}) == OaaxSuccess);
  CHECK(load_models(2, models) == OaaxSuccess);
}

static void start(void) {
  start_with("no such key", "is ignored", "pair.onnx", "pair.onnx");
}

static void lifecycle(void) {
  int model = 0;
  struct OaaxTensors* output = NULL;
  struct OaaxTensors* const request = pair_request(1);
  CHECK(get_error() == NULL && get_info() == NULL);
  printf("%s %s\n", get_name(), get_version());
  CHECK(cleanup() == OaaxSuccess && cleanup() == OaaxSuccess);
  CHECK(load_models(1, &(struct OaaxModel){.path = "pair.onnx"}) == OaaxNotInitialized);
  CHECK(enqueue_input(0, request) == OaaxNotInitialized);
  CHECK(retrieve_output(&model, &output, 0) == OaaxNotInitialized);

  const char* key = "batch";
  const char* value = "many";
  CHECK(init((struct OaaxConfig){1, &key, &value}) == OaaxInvalidArgument);
  CHECK(strstr(get_error(), "many") != NULL && get_info() == NULL);
  CHECK(init((struct OaaxConfig){1, NULL, NULL}) == OaaxInvalidArgument);
  CHECK(init(kNoConfig) == OaaxSuccess);
  CHECK(init(kNoConfig) == OaaxAlreadyInitialized && get_info() != NULL);
  CHECK(enqueue_input(0, request) == OaaxModelNotLoaded);
  CHECK(cleanup() == OaaxSuccess && get_info() == NULL && get_error() == NULL);
  free_tensors(request);
}

static void loading(void) {
  CHECK(init(kNoConfig) == OaaxSuccess);
  struct OaaxModel models[] = {{.path = "pair.onnx"}, {.path = "missing.onnx"}};
  CHECK(load_models(2, models) == OaaxFileNotFound && strstr(get_error(), "missing.onnx") != NULL);
  models[1].path = "unknown_operator.onnx";
  CHECK(load_models(2, models) == OaaxInvalidModel);
  models[1] = (struct OaaxModel){.data = (const unsigned char*)"junk", .bytes = 4};
  CHECK(load_models(2, models) == OaaxInvalidModel);
  models[1] = (struct OaaxModel){0};
  CHECK(load_models(2, models) == OaaxInvalidArgument &&
        load_models(0, NULL) == OaaxInvalidArgument);
  CHECK(strstr(get_info(), "\"loaded_models\":0") != NULL);

  FILE* const file = fopen("pair.onnx", "rb");
  unsigned char* const bytes = malloc(4096);
  models[1] = (struct OaaxModel){.data = bytes, .bytes = fread(bytes, 1, 4096, file)};
  fclose(file);
  CHECK(load_models(2, models) == OaaxSuccess);
  free(bytes);
  CHECK(load_models(1, models) == OaaxAlreadyInitialized);
  for (int wanted = 0; wanted < 2; ++wanted) {
    int model = -1;
    CHECK(enqueue_input(wanted, pair_request(-7)) == OaaxSuccess);
    CHECK(take_pair(&model) == -7 && model == wanted);
  }
  puts(get_info());
  CHECK(cleanup() == OaaxSuccess);
}

#define REFUSED(change, status)                   \
  do {                                            \
    const struct OaaxTensor before = *tensor;     \
    change;                                       \
    CHECK(enqueue_input(0, request) == (status)); \
    *tensor = before;                             \
  } while (0)

static void refusals(void) {
  start();
  struct OaaxTensors* const request = pair_request(5);
  struct OaaxTensor* const tensor = &request->list[1];
  CHECK(enqueue_input(-1, request) == OaaxInvalidModelId);
  CHECK(enqueue_input(2, request) == OaaxInvalidModelId);
  CHECK(enqueue_input(0, NULL) == OaaxInvalidArgument);
  for (request->count = -1; request->count < 2; ++request->count) {
    CHECK(enqueue_input(0, request) == OaaxInvalidTensor);
  }
  int turned[] = {3, 2};
  int negative[] = {-2, -3};
  REFUSED(tensor->name = "c", OaaxInvalidTensor);
  REFUSED(tensor->name = "b", OaaxInvalidTensor);
  REFUSED(tensor->name = NULL, OaaxInvalidTensor);
  REFUSED(tensor->type = 6, OaaxTypeMismatch);
  REFUSED(tensor->shape = turned, OaaxShapeMismatch);
  REFUSED(tensor->shape = negative, OaaxInvalidTensor);
  REFUSED(tensor->shape = NULL, OaaxInvalidTensor);
  REFUSED(tensor->rank = -1, OaaxInvalidTensor);
  REFUSED(tensor->bytes /= 2, OaaxInvalidTensor);
  REFUSED(tensor->data = NULL, OaaxInvalidTensor);

  int model = 0;
  struct OaaxTensors* output = NULL;
  CHECK(retrieve_output(NULL, &output, 0) == OaaxInvalidArgument);
  const double before = now();
  CHECK(retrieve_output(&model, &output, 0) == OaaxNoOutput);
  CHECK(retrieve_output(&model, &output, 100) == OaaxNoOutput && now() - before >= 0.1);
  CHECK(enqueue_input(0, request) == OaaxSuccess && take_pair(&model) == 5);
  CHECK(cleanup() == OaaxSuccess);
}

static void failure(void) {
  start_with("batch", "4", "pair.onnx", "lookup.onnx");
  const long long rows[] = {2, 9, 0};
  for (int id = 0; id < 3; ++id) {
    CHECK(enqueue_input(1, lookup_request(id + 40, rows[id])) == OaaxSuccess);
  }
  for (int id = 0; id < 3; ++id) {
    int model = 0;
    struct OaaxTensors* output = NULL;
    const enum OaaxStatus status = retrieve_output(&model, &output, -1);
    CHECK(model == 1);
    if (id == 1) {
      CHECK(status == OaaxInferenceError && output == NULL && strstr(get_error(), "41") != NULL);
    } else {
      CHECK(status == OaaxSuccess && output->id == id + 40);
      CHECK(*(const float*)output->list[0].data == (float)(10 * rows[id]));
      free_tensors(output);
    }
  }
  CHECK(cleanup() == OaaxSuccess);
}

static void full_queue(void) {
  start_with("queue_depth", "3", "pair.onnx", "pair.onnx");
  for (int id = 0; id < 3; ++id) {
    CHECK(enqueue_input(0, pair_request(id)) == OaaxSuccess);
  }
  int model = 0;
  struct OaaxTensors* const refused = pair_request(3);
  CHECK(enqueue_input(0, refused) == OaaxError && strstr(get_error(), "full") != NULL);
  CHECK(strstr(get_info(), "\"requests_in_flight\":3") != NULL);
  CHECK(take_pair(&model) == 0 && enqueue_input(0, refused) == OaaxSuccess);
  CHECK(enqueue_input(1, pair_request(4)) == OaaxSuccess);
  CHECK(cleanup() == OaaxSuccess);
}

static void* produce(void* first) {
  for (int id = *(int*)first; id < *(int*)first + kRequestsOfEach; ++id) {
    CHECK(enqueue_input(id % 2, pair_request(id)) == OaaxSuccess);
  }
  return NULL;
}

static void* wait_for_ever(void* unused) {
  int model = 0;
  struct OaaxTensors* output = NULL;
  CHECK(retrieve_output(&model, &output, -1) == OaaxNotInitialized);
  return unused;
}

static void threads(void) {
  start_with("batch", "3", "pair.onnx", "pair.onnx");
  pthread_t others[kProducers];
  int firsts[kProducers];
  for (int index = 0; index < kProducers; ++index) {
    firsts[index] = index * kRequestsOfEach;
    pthread_create(&others[index], NULL, produce, &firsts[index]);
  }
  int answers[kProducers * kRequestsOfEach] = {0};
  for (int count = 0; count < kProducers * kRequestsOfEach; ++count) {
    int model = 0;
    const int id = take_pair(&model);
    CHECK(model == id % 2 && ++answers[id] == 1);
  }
  for (int index = 0; index < kProducers; ++index) {
    pthread_join(others[index], NULL);
  }
  pthread_create(&others[0], NULL, wait_for_ever, NULL);
  nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
  CHECK(cleanup() == OaaxSuccess);
  pthread_join(others[0], NULL);
}

static void fill_queues(void) {
  start();
  for (int id = 0; id < 100; ++id) {
    CHECK(enqueue_input(id % 2, pair_request(id)) == OaaxSuccess);
  }
}

static void cycles(void) {
  const int before = count_threads();
  for (int cycle = 0; cycle < 10; ++cycle) {
    fill_queues();
    CHECK(cleanup() == OaaxSuccess && cleanup() == OaaxSuccess);
  }
  // A thread that has been joined is listed for a moment longer.
  for (const double end = now() + 10; count_threads() > before;) {
    CHECK(now() < end);
  }
}

int main(int count, char** arguments) {
  CHECK(count == 3 && (library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL)) != NULL);
  FIND(init);
  FIND(load_models);
  FIND(enqueue_input);
  FIND(retrieve_output);
  FIND(cleanup);
  FIND(get_version);
  FIND(get_name);
  FIND(get_info);
  FIND(get_error);
  if (strcmp(arguments[2], "exit") == 0) {
    fill_queues();
    return 0;
  }

  const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {{"lifecycle", lifecycle},  {"loading", loading}, {"refusals", refusals},
                   {"failure", failure},      {"threads", threads}, {"cycles", cycles},
                   {"full_queue", full_queue}};
  for (size_t index = 0; index < sizeof scenarios / sizeof *scenarios; ++index) {
    if (strcmp(arguments[2], scenarios[index].name) == 0) {
      scenarios[index].run();
      get_error = NULL;
      CHECK(dlclose(library) == 0 && dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD) == NULL);
      return 0;
    }
  }
  return 2;
}
