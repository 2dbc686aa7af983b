// Loaded by the CUDA driver through CUDA_INJECTION64_PATH, this counts a process's device and
// pinned allocations and the bytes that it copies each way, and writes them to the file
// AUDIT_CUDA_JSON at exit. It watches the driver's API, so it sees what libraries do too.

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include <cupti.h>

namespace {

constexpr std::array kDeviceAllocators = {
    CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged,
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync,
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync,
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuMemCreate,
    CUPTI_DRIVER_TRACE_CBID_cuArrayCreate_v2,
    CUPTI_DRIVER_TRACE_CBID_cuArray3DCreate_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMipmappedArrayCreate,
};
constexpr std::array kPinnedAllocators = {
    CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc,
    CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc_v2,
    CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2,
};
constexpr std::size_t kRecordBufferBytes = 4 << 20;

std::atomic<std::uint64_t> device_allocations = 0;
std::atomic<std::uint64_t> pinned_allocations = 0;
std::atomic<std::uint64_t> bytes_to_device = 0;
std::atomic<std::uint64_t> bytes_to_host = 0;
std::atomic<std::uint64_t> lost_records = 0;

// Counts that are silently incomplete would pass the audit.
void require(CUptiResult result) {
  if (result != CUPTI_SUCCESS) {
    const char* reason = "unknown error";
    cuptiGetResultString(result, &reason);
    std::fprintf(stderr, "audit_cuda: %s\n", reason);
    std::_Exit(EXIT_FAILURE);
  }
}

void count_allocation(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId function,
                      const void* call) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API &&
      static_cast<const CUpti_CallbackData*>(call)->callbackSite == CUPTI_API_ENTER) {
    const bool pinned = std::ranges::count(kPinnedAllocators, function) > 0;
    ++(pinned ? pinned_allocations : device_allocations);
  }
}

void count_copy(const CUpti_ActivityMemcpy6& copy) {
  switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      bytes_to_device += copy.bytes;
      break;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      bytes_to_host += copy.bytes;
      break;
    default:
      break;
  }
}

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* record_limit) {
  *buffer = new std::uint8_t[kRecordBufferBytes];
  *size = kRecordBufferBytes;
  *record_limit = 0;
}

void read_buffer(CUcontext context, std::uint32_t stream, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t used) {
  CUpti_Activity* record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
    if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      count_copy(*reinterpret_cast<const CUpti_ActivityMemcpy6*>(record));
    }
  }
  delete[] buffer;

  std::size_t lost = 0;
  require(cuptiActivityGetNumDroppedRecords(context, stream, &lost));
  lost_records += lost;
}

void write_counts() {
  require(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  if (const char* const path = std::getenv("AUDIT_CUDA_JSON")) {
    std::ofstream(path) << "{\"device_allocations\": " << device_allocations
                        << ", \"pinned_allocations\": " << pinned_allocations
                        << ", \"bytes_to_device\": " << bytes_to_device
                        << ", \"bytes_to_host\": " << bytes_to_host
                        << ", \"lost_records\": " << lost_records << "}\n";
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver calls this name.
extern "C" int InitializeInjection() {
  CUpti_SubscriberHandle subscriber = nullptr;
  require(cuptiSubscribe(&subscriber, count_allocation, nullptr));
  const auto watch = [&](CUpti_CallbackId function) {
    require(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, function));
  };
  std::ranges::for_each(kDeviceAllocators, watch);
  std::ranges::for_each(kPinnedAllocators, watch);

  require(cuptiActivityRegisterCallbacks(lend_buffer, read_buffer));
  require(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY));
  std::atexit(write_counts);
  return 1;
}
