#include "agent/cuda/waits.h"

#include <cupti.h>

#include <vector>

#include "agent/agent.h"
#include "agent/cuda/api_calls.h"
#include "agent/cuda/correlation.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/graph_nodes.h"
#include "agent/cuda/libraries.h"

namespace waveprof::cuda {
namespace {

using Kind = model::Wait::Kind;

model::StreamId id_of(CUstream stream, const CUpti_CallbackData& call) {
  const bool per_thread = std::string_view(call.functionName).ends_with("_ptsz");
  uint32_t number = 0;
  const CUptiResult result =
      CUPTI_TRY(cuptiGetStreamIdEx, call.context, stream, per_thread, &number);
  return result == CUPTI_SUCCESS ? stream_id(number) : model::StreamId{};
}

model::DeviceId device_of(const CUpti_CallbackData& call) {
  uint32_t ordinal = 0;
  const bool is_known = call.context != nullptr &&
                        CUPTI_TRY(cuptiGetDeviceId, call.context, &ordinal) == CUPTI_SUCCESS;
  return is_known ? device_id(ordinal) : model::DeviceId{};
}

struct Edges {
  std::vector<CUgraphNode> from;
  std::vector<CUgraphNode> to;
};

Edges edges_of(CUgraph graph) {
  // Headers before CUDA 12.3 do not declare it. It must have room for 8 bytes about each edge.
  using GetEdges = CUresult (*)(CUgraph, CUgraphNode*, CUgraphNode*, uint64_t*, size_t*);
  static const auto get_edges = reinterpret_cast<GetEdges>(driver_function("cuGraphGetEdges_v2"));
  size_t count = 0;
  check(get_edges(graph, nullptr, nullptr, nullptr, &count), "cuGraphGetEdges");
  if (count == 0) return {};
  Edges edges{std::vector<CUgraphNode>(count), std::vector<CUgraphNode>(count)};
  std::vector<uint64_t> data(count);
  check(get_edges(graph, edges.from.data(), edges.to.data(), data.data(), &count),
        "cuGraphGetEdges");
  return edges;
}

}  // namespace

WaitCall wait_call_of(std::string_view name) {
  if (name.starts_with("cuEventRecord")) return WaitCall::kRecordEvent;
  if (name == "cuEventDestroy") return WaitCall::kDestroyEvent;
  if (name == "cuStreamWaitEvent") return WaitCall::kStreamForEvent;
  if (name == "cuEventSynchronize") return WaitCall::kHostForEvent;
  if (name == "cuStreamSynchronize") return WaitCall::kHostForStream;
  return name == "cuCtxSynchronize" ? WaitCall::kHostForDevice : WaitCall::kNone;
}

void record_wait(WaitCall kind, const CUpti_CallbackData& call) {
  if (kind == WaitCall::kDestroyEvent) {
    return agent::forget_event(params_of<cuEventDestroy_v2_params>(call).hEvent);
  }
  if (!agent::collecting()) return;
  const uint64_t correlation = wide_correlation(call.correlationId);
  if (kind == WaitCall::kRecordEvent) {
    // The function with flags has them after these.
    const auto& params = params_of<cuEventRecord_params>(call);
    return agent::note_event(params.hEvent, correlation, id_of(params.hStream, call));
  }
  model::Wait wait{.correlation = correlation, .device = device_of(call)};
  const void* event = nullptr;
  if (kind == WaitCall::kStreamForEvent) {
    const auto& params = params_of<cuStreamWaitEvent_params>(call);
    wait.kind = Kind::kStreamForEvent;
    wait.stream = id_of(params.hStream, call);
    event = params.hEvent;
  } else if (kind == WaitCall::kHostForEvent) {
    wait.kind = Kind::kHostForEvent;
    event = params_of<cuEventSynchronize_params>(call).hEvent;
  } else if (kind == WaitCall::kHostForStream) {
    wait.kind = Kind::kHostForStream;
    wait.stream = id_of(params_of<cuStreamSynchronize_params>(call).hStream, call);
  }
  agent::emit_wait(wait, event);
}

// Also while collection is paused, since the graph may run later.
void record_graph_edges(const CUpti_CallbackData& instantiation) {
  const OwnCalls own_calls;
  try {
    const Edges edges =
        edges_of(params_of<cuGraphInstantiateWithFlags_params>(instantiation).hGraph);
    for (size_t i = 0; i < edges.from.size(); ++i) {
      agent::emit_wait({.correlation = original_node(node_id(edges.to[i])),
                        .event_correlation = original_node(node_id(edges.from[i])),
                        .kind = Kind::kNodeForNode});
    }
  } catch (const Failure&) {
    agent::note("this driver does not list a graph's edges, so they are inferred from times");
  }
}

}  // namespace waveprof::cuda
