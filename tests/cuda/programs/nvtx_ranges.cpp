// Names ranges in each of the ways that NVTX offers. It needs no GPU.
#include <nvtx3/nvToolsExt.h>

#include <string_view>
#include <thread>

#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif

namespace {

nvtxEventAttributes_t event(nvtxMessageType_t type, nvtxMessageValue_t message) {
  return {.version = NVTX_VERSION,
          .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
          .messageType = type,
          .message = message};
}

// False if this NVTX is too old for them.
bool with_payloads() {
#ifdef NVTX3EXT_CBID_nvtxRangePopPayload
  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  const nvtxEventAttributes_t init = event(NVTX_MESSAGE_TYPE_ASCII, {.ascii = "init"});
  const nvtxPayloadData_t payload{};
  nvtxDomainRangePushEx(domain, &init);
  nvtxRangePushPayload(domain, &payload, 1);
  nvtxDomainRangePop(domain);
  nvtxRangePopPayload(domain, &payload, 1);
  nvtxRangeEndPayload(domain, nvtxRangeStartPayload(domain, &payload, 1), &payload, 1);
  return true;
#else
  return false;
#endif
}

void push(nvtxDomainHandle_t domain, const char* name) {
  const nvtxEventAttributes_t named = event(NVTX_MESSAGE_TYPE_ASCII, {.ascii = name});
  nvtxDomainRangePushEx(domain, &named);
}

// One of the two domains always has a range open, and each ends under the other's.
int overlap_domains() {
  nvtxDomainHandle_t load = nvtxDomainCreateA("load");
  nvtxDomainHandle_t work = nvtxDomainCreateA("work");
  nvtxRangePushA("short");
  push(work, "long");
  if (nvtxRangePop() != 0 || nvtxDomainRangePop(load) != -1) return 1;
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  for (int i = 0; i < 2000; ++i) {
    push(load, "batch");
    nvtxDomainRangePop(work);
    push(work, "step");
    nvtxDomainRangePop(load);
  }
  return nvtxDomainRangePop(work);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "overlap") return overlap_domains();
  if (argc > 1) return with_payloads() ? 0 : 77;
  nvtxRangePushA("outer");
  for (int i = 0; i < 3; ++i) {
    if (nvtxRangePushW(L"wide é€😀") != 1) return 1;
    nvtxRangePop();
  }
  const nvtxEventAttributes_t plain = event(NVTX_MESSAGE_TYPE_ASCII, {.ascii = "attributes"});
  nvtxRangePushEx(&plain);
  nvtxRangePop();
  nvtxRangePop();

  const nvtxRangeId_t handed_over = nvtxRangeStartA("handed over");
  std::thread(nvtxRangeEnd, handed_over).join();

  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  const nvtxEventAttributes_t registered = event(
      NVTX_MESSAGE_TYPE_REGISTERED, {.registered = nvtxDomainRegisterStringA(domain, "sweep")});
  nvtxDomainRangePushEx(domain, &registered);
  nvtxDomainRangePop(domain);
  nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &registered));
  nvtxDomainDestroy(domain);
}
