#include "launch/gpu/compute_device.h"

#include "agent/rocm/installations.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "launch/amd/installation.h"

namespace waveprof::launch {
namespace {

constexpr void* kDefaultStream = nullptr;

VendorLibrary open_runtime(bool cuda) {
  if (cuda) return {{"libcuda.so.1"}, "install NVIDIA's driver"};
  return {rocm_library_candidates("libamdhip64.so"), "install HIP, or set ROCM_PATH"};
}

VendorLibrary open_compiler(bool cuda) {
  if (!cuda) return {rocm_library_candidates("libhiprtc.so"), "install HIP, or set ROCM_PATH"};
  std::vector<std::string> candidates;
  for (const std::string& root :
       {environment(variable::kCudaHome), environment(variable::kCudaPath),
        std::string("/usr/local/cuda")}) {
    const std::string found =
        root.empty() ? "" : rocm::resolve_library(root + "/lib64/libnvrtc.so");
    if (!found.empty()) candidates.push_back(found);
  }
  candidates.insert(candidates.end(), {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"});
  return {candidates, "install the CUDA toolkit's NVRTC, or set CUDA_HOME"};
}

std::string target_option(bool cuda, const std::string& architecture) {
  if (!cuda) return "--offload-arch=" + architecture;
  // Hopper's matrix instructions exist only in the chip-specific target.
  return "--gpu-architecture=" + (architecture == "sm_90" ? "sm_90a" : architecture);
}

std::string compile(bool cuda, const std::string& architecture, const std::string& source) {
  const VendorLibrary compiler = open_compiler(cuda);
  const std::string prefix = cuda ? "nvrtc" : "hiprtc";
  void* program = nullptr;
  const char** const no_headers = nullptr;
  if (compiler.call(prefix + "CreateProgram", &program, source.c_str(), "waveprof.cu", 0,
                    no_headers, no_headers) != 0) {
    fail("{}CreateProgram failed", prefix);
  }
  const auto fetch = [&](const std::string& what) {
    size_t size = 0;
    compiler.call(prefix + "Get" + what + "Size", program, &size);
    std::string bytes(size, '\0');
    compiler.call(prefix + "Get" + what, program, bytes.data());
    return bytes;
  };

  const std::string target = target_option(cuda, architecture);
  const char* options[] = {target.c_str(), "-std=c++17"};
  const bool compiled = compiler.call(prefix + "CompileProgram", program, 2, &options[0]) == 0;
  std::string output = fetch(!compiled ? "ProgramLog" : cuda ? "CUBIN" : "Code");
  compiler.call(prefix + "DestroyProgram", &program);
  if (!compiled) fail("{} cannot compile for {}: {}", prefix, architecture, output.c_str());
  return output;
}

}  // namespace

template <class... Arguments>
int ComputeDevice::try_call(Name name, Arguments... arguments) const {
  return runtime_.call(cuda_ ? name.cuda : name.hip, arguments...);
}

template <class... Arguments>
void ComputeDevice::call(Name name, Arguments... arguments) const {
  const int status = try_call(name, arguments...);
  if (status == 0) return;
  const char* text = nullptr;
  try_call({"cuGetErrorString", "hipDrvGetErrorString"}, status, &text);
  fail("{} failed: {} ({})", cuda_ ? name.cuda : name.hip, text ? text : "unknown error", status);
}

ComputeDevice::ComputeDevice(model::Vendor vendor, const Gpu& gpu)
    : cuda_(vendor == model::Vendor::kNvidia),
      architecture_(gpu.architecture),
      runtime_(open_runtime(cuda_)) {
  call({"cuInit", "hipInit"}, 0U);
  int device = static_cast<int>(gpu.index);
  if (cuda_) {
    void* context = nullptr;
    call({.cuda = "cuDeviceGet"}, &device, device);
    call({.cuda = "cuDevicePrimaryCtxRetain"}, &context, device);
    call({.cuda = "cuCtxSetCurrent"}, context);
  } else {
    call({.hip = "hipSetDevice"}, device);
  }
  for (void** event : {&start_, &stop_}) {
    call({"cuEventCreate", "hipEventCreateWithFlags"}, event, 0U);
  }
}

ComputeDevice::~ComputeDevice() {
  for (const Address address : allocations_) try_call({"cuMemFree_v2", "hipFree"}, address);
}

void ComputeDevice::load(const std::string& source) {
  const std::string code = compile(cuda_, architecture_, source);
  call({"cuModuleLoadData", "hipModuleLoadData"}, &module_, code.data());
}

ComputeDevice::Kernel ComputeDevice::find_kernel(const std::string& name) const {
  Kernel kernel = nullptr;
  const int status =
      try_call({"cuModuleGetFunction", "hipModuleGetFunction"}, &kernel, module_, name.c_str());
  return status == 0 ? kernel : nullptr;
}

int ComputeDevice::resident_groups(Kernel kernel, int threads) const {
  int groups = 0;
  call({"cuOccupancyMaxActiveBlocksPerMultiprocessor",
        "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor"},
       &groups, kernel, threads, size_t{0});
  return groups;
}

size_t ComputeDevice::free_bytes() const {
  size_t free = 0;
  size_t total = 0;
  call({"cuMemGetInfo_v2", "hipMemGetInfo"}, &free, &total);
  return free;
}

ComputeDevice::Address ComputeDevice::allocate(size_t bytes, uint32_t word) {
  Address address = 0;
  call({"cuMemAlloc_v2", "hipMalloc"}, &address, bytes);
  allocations_.push_back(address);
  call({"cuMemsetD32_v2", "hipMemsetD32"}, address, word, bytes / sizeof word);
  return address;
}

void ComputeDevice::copy_to_host(void* destination, Address source, size_t bytes) const {
  call({"cuMemcpyDtoH_v2", "hipMemcpyDtoH"}, destination, source, bytes);
}

double ComputeDevice::run(Kernel kernel, unsigned groups, unsigned threads,
                          void** arguments) const {
  void** const no_extras = nullptr;
  call({"cuEventRecord", "hipEventRecord"}, start_, kDefaultStream);
  call({"cuLaunchKernel", "hipModuleLaunchKernel"}, kernel, groups, 1U, 1U, threads, 1U, 1U, 0U,
       kDefaultStream, arguments, no_extras);
  call({"cuEventRecord", "hipEventRecord"}, stop_, kDefaultStream);
  call({"cuEventSynchronize", "hipEventSynchronize"}, stop_);
  float milliseconds = 0;
  call({"cuEventElapsedTime", "hipEventElapsedTime"}, &milliseconds, start_, stop_);
  return milliseconds / 1e3;
}

}  // namespace waveprof::launch
