#include "agent/cuda/cache_eviction.h"

#include "agent/cuda/libraries.h"

namespace waveprof::cuda {
namespace {

constexpr size_t kBufferInCaches = 3;  // the cache does not always replace its oldest line
constexpr size_t kSectorBytes = 32;
constexpr unsigned kBlockThreads = 256;

// Each thread reads from one sector.
constexpr char kPtx[] = R"(
.version 7.0
.target sm_70
.address_size 64
.entry waveprof_evict_cache(.param .u64 buffer) {
  .reg .u32 block, size, thread, word;
  .reg .u64 address;
  mov.u32 block, %ctaid.x;
  mov.u32 size, %ntid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 thread, block, size, thread;
  ld.param.u64 address, [buffer];
  mad.wide.u32 address, thread, 32, address;
  ld.volatile.global.u32 word, [address];
  ret;
})";

}  // namespace

CacheEviction::CacheEviction(CUdevice device) {
  int cache_bytes = 0;
  DRIVER_CALL(cuDeviceGetAttribute, &cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device);
  blocks_ = kBufferInCaches * cache_bytes / (kSectorBytes * kBlockThreads);
  CUmodule module = nullptr;
  DRIVER_CALL(cuModuleLoadData, &module, kPtx);
  DRIVER_CALL(cuModuleGetFunction, &kernel_, module, "waveprof_evict_cache");
  DRIVER_CALL(cuMemAlloc, &buffer_, kSectorBytes * kBlockThreads * blocks_);
}

void CacheEviction::run() {
  void* arguments[] = {&buffer_};
  DRIVER_TRY(cuCtxSynchronize);
  DRIVER_CALL(cuLaunchKernel, kernel_, blocks_, 1, 1, kBlockThreads, 1, 1, 0, nullptr, arguments,
              nullptr);
  DRIVER_TRY(cuCtxSynchronize);
}

}  // namespace waveprof::cuda
