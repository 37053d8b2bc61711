// Names ranges in each of the ways that NVTX offers. It needs no GPU.
#include <nvtx3/nvToolsExt.h>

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

}  // namespace

int main(int argc, char** /*argv*/) {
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
