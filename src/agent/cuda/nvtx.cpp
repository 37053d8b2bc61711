// NVTX calls arrive here directly, without CUPTI, so they work before cuInit and without a GPU.
// Each library that includes NVTX has its own table of functions, and asks for it to be filled.
#define NVTX_NO_IMPL
#include <cupti_activity.h>
#include <nvtx3/nvToolsExt.h>

#include <bit>
#include <mutex>
#include <set>
#include <string>

#include "agent/cuda/libraries.h"
#include "agent/cuda/nvtx_stacks.h"
#include "agent/ranges.h"

namespace waveprof::cuda {
namespace {

std::string utf8(const wchar_t* wide) {
  std::string text;
  for (; wide != nullptr && *wide != 0; ++wide) {
    const auto code = std::bit_cast<uint32_t>(*wide);
    const int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text += static_cast<char>(trailing == 0 ? code : 0xff80 >> trailing | code >> 6 * trailing);
    for (int i = trailing - 1; i >= 0; --i) {
      text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
    }
  }
  return text;
}

// The handle of a domain or of a registered string is its text, kept for good.
const char* keep(std::string text) {
  static auto* const texts = new std::set<std::string>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  return texts->insert(std::move(text)).first->c_str();
}

// A name in any of the forms in which NVTX passes one. It lasts for one call.
class Name {
 public:
  explicit Name(const char* text) : text_(text) {}
  explicit Name(const wchar_t* text) : storage_(utf8(text)), text_(storage_.c_str()) {}

  explicit Name(const nvtxEventAttributes_t* event) {
    if (event == nullptr) return;
    if (event->messageType == NVTX_MESSAGE_TYPE_UNICODE) {
      storage_ = utf8(event->message.unicode);
      text_ = storage_.c_str();
    } else if (event->messageType != NVTX_MESSAGE_UNKNOWN) {
      text_ = event->message.ascii;
    }
  }

  Name(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) : Name(event) {
    if (domain == nullptr) return;
    storage_ = std::string(reinterpret_cast<const char*>(domain)) + ":" + c_str();
    text_ = storage_.c_str();
  }

  const char* c_str() const { return text_ != nullptr ? text_ : ""; }

 private:
  std::string storage_;
  const char* text_ = nullptr;
};

template <class... Form>
void mark(Form... name) {
  waveprof_mark(Name(name...).c_str());
}

template <class... Form>
nvtxRangeId_t start_range(Form... name) {
  return waveprof_range_start(Name(name...).c_str());
}

template <class Form>
int push_range(Form name) {
  return push_in_domain(nullptr, Name(name).c_str());
}

int pop_range() {
  return pop_in_domain(nullptr);
}

int push_domain_range(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  return push_in_domain(domain, Name(domain, event).c_str());
}

void stop_domain_range(nvtxDomainHandle_t, nvtxRangeId_t id) {
  waveprof_range_stop(id);
}

template <class Text>
const char* create_domain(Text name) {
  return keep(Name(name).c_str());
}

template <class Text>
const char* register_string(nvtxDomainHandle_t, Text text) {
  return keep(Name(text).c_str());
}

template <class Text>
void name_thread(uint32_t tid, Text name) {
  waveprof_name_thread(tid, Name(name).c_str());
}

template <class Text>
void name_device(int device, Text name) {
  waveprof_name_device(device, Name(name).c_str());
}

template <class Text>
void name_stream(CUstream stream, Text name) {
  try {
    CUcontext context = nullptr;
    uint32_t number = 0;
    DRIVER_CALL(cuStreamGetCtx, stream, &context);
    CUPTI_CALL(cuptiGetStreamIdEx, context, stream, 0, &number);
    waveprof_name_stream(number, Name(name).c_str());
  } catch (const Failure&) {
    agent::note("a CUDA stream could not be given its NVTX name");
  }
}

// One group of NVTX's functions, which an older NVTX may lack in whole or in part.
class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) {
    if (size_ == 0 || id > size_ || slots_[id] == nullptr) return;
    *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

using Ascii = const char*;
using Wide = const wchar_t*;
using Event = const nvtxEventAttributes_t*;

void fill_ranges(FunctionTable table) {
  table.set(NVTX_CBID_CORE_MarkEx, &mark<Event>);
  table.set(NVTX_CBID_CORE_MarkA, &mark<Ascii>);
  table.set(NVTX_CBID_CORE_MarkW, &mark<Wide>);
  table.set(NVTX_CBID_CORE_RangeStartEx, &start_range<Event>);
  table.set(NVTX_CBID_CORE_RangeStartA, &start_range<Ascii>);
  table.set(NVTX_CBID_CORE_RangeStartW, &start_range<Wide>);
  table.set(NVTX_CBID_CORE_RangeEnd, &waveprof_range_stop);
  table.set(NVTX_CBID_CORE_RangePushEx, &push_range<Event>);
  table.set(NVTX_CBID_CORE_RangePushA, &push_range<Ascii>);
  table.set(NVTX_CBID_CORE_RangePushW, &push_range<Wide>);
  table.set(NVTX_CBID_CORE_RangePop, &pop_range);
  table.set(NVTX_CBID_CORE_NameOsThreadA, &name_thread<Ascii>);
  table.set(NVTX_CBID_CORE_NameOsThreadW, &name_thread<Wide>);
}

void fill_domains(FunctionTable table) {
  table.set(NVTX_CBID_CORE2_DomainMarkEx, &mark<nvtxDomainHandle_t, Event>);
  table.set(NVTX_CBID_CORE2_DomainRangeStartEx, &start_range<nvtxDomainHandle_t, Event>);
  table.set(NVTX_CBID_CORE2_DomainRangeEnd, &stop_domain_range);
  table.set(NVTX_CBID_CORE2_DomainRangePushEx, &push_domain_range);
  table.set(NVTX_CBID_CORE2_DomainRangePop, &pop_in_domain);
  table.set(NVTX_CBID_CORE2_DomainRegisterStringA, &register_string<Ascii>);
  table.set(NVTX_CBID_CORE2_DomainRegisterStringW, &register_string<Wide>);
  table.set(NVTX_CBID_CORE2_DomainCreateA, &create_domain<Ascii>);
  table.set(NVTX_CBID_CORE2_DomainCreateW, &create_domain<Wide>);
}

void fill_names(FunctionTable driver, FunctionTable runtime) {
  driver.set(NVTX_CBID_CUDA_NameCuDeviceA, &name_device<Ascii>);
  driver.set(NVTX_CBID_CUDA_NameCuDeviceW, &name_device<Wide>);
  driver.set(NVTX_CBID_CUDA_NameCuStreamA, &name_stream<Ascii>);
  driver.set(NVTX_CBID_CUDA_NameCuStreamW, &name_stream<Wide>);
  runtime.set(NVTX_CBID_CUDART_NameCudaDeviceA, &name_device<Ascii>);
  runtime.set(NVTX_CBID_CUDART_NameCudaDeviceW, &name_device<Wide>);
  runtime.set(NVTX_CBID_CUDART_NameCudaStreamA, &name_stream<Ascii>);
  runtime.set(NVTX_CBID_CUDART_NameCudaStreamW, &name_stream<Wide>);
}

// What an extension of NVTX hands to its tool, as in nvtxExtTypes.h, which CUDA 12 may lack.
struct Extension {
  static constexpr uint16_t kPayloads = 2;

  struct Segment {
    size_t id;
    size_t slot_count;
    void** slots;
  };

  uint16_t nvtx_version;
  uint16_t bytes;
  uint16_t module;
  uint16_t compatibility;
  size_t segment_count;
  Segment* segments;
};

// A payload's own name is not read.
template <auto kRecord>
auto with_payload(nvtxDomainHandle_t domain) {
  const nvtxEventAttributes_t event{.messageType = NVTX_MESSAGE_TYPE_ASCII,
                                    .message = {.ascii = "[payload]"}};
  return kRecord(domain, &event);
}

// NCCL opens ranges with the core's functions, and closes them with these.
void fill_payloads(const Extension::Segment& segment) {
  enum : size_t { kMark = 2, kPush, kPop, kStart, kEnd };
  if (segment.slot_count <= kEnd) return;
  segment.slots[kMark] = reinterpret_cast<void*>(&with_payload<mark<nvtxDomainHandle_t, Event>>);
  segment.slots[kPush] = reinterpret_cast<void*>(&with_payload<push_domain_range>);
  segment.slots[kPop] = reinterpret_cast<void*>(&pop_in_domain);
  segment.slots[kStart] =
      reinterpret_cast<void*>(&with_payload<start_range<nvtxDomainHandle_t, Event>>);
  segment.slots[kEnd] = reinterpret_cast<void*>(&stop_domain_range);
}

}  // namespace
}  // namespace waveprof::cuda

extern "C" WAVEPROF_EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  using namespace waveprof::cuda;
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr || !waveprof::agent::active()) return 0;
  fill_ranges({*callbacks, NVTX_CB_MODULE_CORE});
  fill_domains({*callbacks, NVTX_CB_MODULE_CORE2});
  fill_names({*callbacks, NVTX_CB_MODULE_CUDA}, {*callbacks, NVTX_CB_MODULE_CUDART});
  return 1;
}

extern "C" WAVEPROF_EXPORT int InitializeInjectionNvtxExtension(const void* description) {
  using namespace waveprof::cuda;
  const auto& extension = *static_cast<const Extension*>(description);
  if (!waveprof::agent::active()) return 0;
  if (extension.module == Extension::kPayloads && extension.segment_count > 0) {
    fill_payloads(extension.segments[0]);
  }
  return 1;
}
