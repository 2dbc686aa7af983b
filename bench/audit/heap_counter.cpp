// Loaded with LD_PRELOAD, this counts calls of malloc and its relatives by the shared object that
// asked for the memory, and writes the counts to the file AUDIT_HEAP_JSON at exit.

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <link.h>
#include <malloc.h>
#include <unwind.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's own names.
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* memory, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

// These allocate on behalf of their callers.
constexpr std::array<std::string_view, 7> kGoBetweens = {
    "libaudit_heap.", "libc.", "ld-linux", "libpthread.", "libgcc_s.", "libstdc++.", "libfmt."};

struct SharedObject {
  std::array<char, 64> name{};
  std::uintptr_t code_begin = 0;
  std::uintptr_t code_end = 0;
  bool go_between = false;
  std::atomic<std::uint64_t> allocations = 0;
};

// Grows only, so it is read without a lock. Nothing here may allocate.
std::array<SharedObject, 1024> objects;
std::atomic<std::size_t> object_count = 0;
std::atomic<std::uint64_t> unattributed = 0;

SharedObject* known_object(std::uintptr_t address) {
  const std::size_t count = object_count;
  for (std::size_t index = 0; index < count; ++index) {
    if (address >= objects[index].code_begin && address < objects[index].code_end) {
      return &objects[index];
    }
  }
  return nullptr;
}

void remember(std::string_view path, std::uintptr_t code_begin, std::uintptr_t code_end) {
  const std::string_view name =
      path.empty() ? program_invocation_short_name : path.substr(path.rfind('/') + 1);
  SharedObject& object = objects[object_count];
  name.copy(object.name.data(), object.name.size() - 1);
  object.code_begin = code_begin;
  object.code_end = code_end;
  object.go_between =
      std::ranges::any_of(kGoBetweens, [&](auto prefix) { return name.starts_with(prefix); });
  ++object_count;
}

// The loader holds a lock while it calls this, so only one thread at a time adds an object.
int remember_if_holds(dl_phdr_info* info, size_t /*size*/, void* wanted) {
  const auto address = *static_cast<const std::uintptr_t*>(wanted);
  for (int index = 0; index < info->dlpi_phnum; ++index) {
    const auto& segment = info->dlpi_phdr[index];
    const std::uintptr_t begin = info->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && address >= begin && address < begin + segment.p_memsz) {
      if (known_object(address) == nullptr && object_count < objects.size()) {
        remember(info->dlpi_name, begin, begin + segment.p_memsz);
      }
      return 1;
    }
  }
  return 0;
}

SharedObject* object_at(std::uintptr_t address) {
  if (SharedObject* const object = known_object(address)) {
    return object;
  }
  dl_iterate_phdr(remember_if_holds, &address);
  return known_object(address);
}

_Unwind_Reason_Code stop_at_caller(_Unwind_Context* frame, void* counter) {
  SharedObject* const object = object_at(_Unwind_GetIP(frame));
  if (object == nullptr || object->go_between) {
    return _URC_NO_REASON;
  }
  *static_cast<std::atomic<std::uint64_t>**>(counter) = &object->allocations;
  return _URC_END_OF_STACK;
}

void count_allocation() {
  // The unwinder may allocate. Other models of thread-local storage may too.
  [[gnu::tls_model("initial-exec")]] static thread_local bool counting = false;
  if (counting) {
    return;
  }
  counting = true;
  std::atomic<std::uint64_t>* counter = &unattributed;
  _Unwind_Backtrace(stop_at_caller, static_cast<void*>(&counter));
  ++*counter;
  counting = false;
}

[[gnu::destructor]] void write_counts() {
  const char* const path = std::getenv("AUDIT_HEAP_JSON");
  std::FILE* const file = path != nullptr ? std::fopen(path, "w") : nullptr;
  if (file == nullptr) {
    return;
  }
  std::fputs("{", file);
  for (const SharedObject& object : objects) {
    if (object.allocations > 0) {
      std::fprintf(file, "\"%s\": %lu, ", object.name.data(), object.allocations.load());
    }
  }
  std::fprintf(file, "\"unattributed\": %lu}\n", unattributed.load());
  std::fclose(file);
}

}  // namespace

extern "C" {

void* malloc(size_t size) noexcept {
  count_allocation();
  return __libc_malloc(size);
}

void* calloc(size_t count, size_t size) noexcept {
  count_allocation();
  return __libc_calloc(count, size);
}

void* realloc(void* memory, size_t size) noexcept {
  count_allocation();
  return __libc_realloc(memory, size);
}

void* memalign(size_t alignment, size_t size) noexcept {
  count_allocation();
  return __libc_memalign(alignment, size);
}

void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return memalign(alignment, size);
}

int posix_memalign(void** result, size_t alignment, size_t size) noexcept {
  void* const memory = memalign(alignment, size);
  if (memory == nullptr) {
    return ENOMEM;
  }
  *result = memory;
  return 0;
}

}  // extern "C"
