#include "agent/rocm/graphs.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "agent/gpu/waits.h"
#include "agent/operators/operators.h"

namespace waveprof::rocm {
namespace {

constexpr uint64_t kMostNodes = (uint64_t{1} << kNodeBits) - 1;
constexpr uint64_t kMostGraphs = kMostNodes;

// The nodes of a graph that do the same, in the order of their capture.
struct Twins {
  std::vector<uint64_t> nodes;
  uint64_t stream = 0;
  bool is_on_one_stream = true;
  // Whether the last launch issued one piece of work for each. HIP may split a fill or a copy, and
  // the program may change a graph.
  std::atomic<bool> is_one_for_one = false;
};

struct Graph {
  uint64_t base = 0;  // of its nodes' ids
  uint64_t node_count = 0;
  uint64_t stream = 0;
  std::deque<Twins> twins;
  std::unordered_map<Work, size_t> places;  // in `twins`
};

// The nodes that whatever comes next has to wait for.
using Tail = std::vector<uint64_t>;

struct Capture {
  std::shared_ptr<Graph> graph;
  std::map<uint64_t, Tail> streams;
  std::unordered_map<const void*, Tail> events;
  std::vector<std::pair<uint64_t, uint64_t>> edges;  // a node, and one that it waits for
};

struct Graphs {
  std::mutex mutex;
  std::map<uint64_t, Capture> captures;  // by the stream that began each
  std::unordered_map<const void*, std::shared_ptr<Graph>> by_handle;
  uint64_t count = 0;
};

Graphs& graphs() {
  static auto* const instance = new Graphs;
  return *instance;
}

constinit std::atomic<size_t> capture_count = 0;

struct Launch {
  std::shared_ptr<Graph> graph;
  std::vector<size_t> issued;  // for each of its twins
  uint64_t strangers = 0;
};
__thread Launch* launch = nullptr;

// The mutex must be held for these two.
std::shared_ptr<Graph> make_graph() {
  auto graph = std::make_shared<Graph>();
  graph->base = (graphs().count++ % kMostGraphs + 1) << kNodeBits;
  return graph;
}

Capture* capture_of(uint64_t stream) {
  for (auto& [first_stream, capture] : graphs().captures) {
    if (capture.streams.contains(stream)) return &capture;
  }
  return nullptr;
}

void emit_edges(const Capture& capture) {
  if (capture.streams.size() == 1) return;  // its order says all
  for (const auto& [node, awaited] : capture.edges) {
    agent::emit_wait({.correlation = node,
                      .event_correlation = awaited,
                      .kind = model::Wait::Kind::kNodeForNode});
  }
}

}  // namespace

// HIP does most fills and copies with kernels of its own.
Work work_of_kernel(std::string_view name) {
  if (name.starts_with("__amd_rocclr_fill")) return Work::kFill;
  if (name.starts_with("__amd_rocclr_copy")) return Work::kCopy;
  if (name.ends_with(".kd")) name.remove_suffix(3);
  return Work{std::hash<std::string_view>()(name) | uint64_t{1} << 63};
}

void begin_capture(uint64_t stream) {
  const std::lock_guard lock(graphs().mutex);
  if (capture_of(stream) != nullptr) return;
  Capture& capture = graphs().captures[stream];
  capture.graph = make_graph();
  capture.graph->stream = stream;
  capture.streams[stream] = {};
  ++capture_count;
  agent::count_graph_captures(1);
}

void end_capture(uint64_t stream, const void* graph) {
  const std::lock_guard lock(graphs().mutex);
  const auto ended = graphs().captures.extract(stream);
  if (!ended) return;
  --capture_count;
  agent::count_graph_captures(-1);
  if (graph == nullptr) return;
  graphs().by_handle[graph] = ended.mapped().graph;
  emit_edges(ended.mapped());
}

bool is_any_stream_captured() {
  return capture_count.load(std::memory_order_relaxed) > 0;
}

bool is_captured(uint64_t stream) {
  if (!is_any_stream_captured()) return false;
  const std::lock_guard lock(graphs().mutex);
  return capture_of(stream) != nullptr;
}

uint64_t add_node(uint64_t stream, Work work) {
  const std::lock_guard lock(graphs().mutex);
  Capture* capture = capture_of(stream);
  if (capture == nullptr || capture->graph->node_count == kMostNodes) return 0;
  Graph& graph = *capture->graph;
  const uint64_t node = graph.base + graph.node_count++;
  const auto [place, is_new] = graph.places.try_emplace(work, graph.twins.size());
  if (is_new) {
    graph.twins.emplace_back().stream = stream;
    graph.twins.back().is_one_for_one = work != Work::kCopy && work != Work::kFill;
  }
  Twins& twins = graph.twins[place->second];
  twins.nodes.push_back(node);
  twins.is_on_one_stream &= twins.stream == stream;

  Tail& tail = capture->streams[stream];
  for (const uint64_t awaited : tail) capture->edges.emplace_back(node, awaited);
  tail = {node};
  return node;
}

bool capture_event(uint64_t stream, const void* event) {
  if (!is_any_stream_captured()) return false;
  const std::lock_guard lock(graphs().mutex);
  for (auto& [first_stream, capture] : graphs().captures) capture.events.erase(event);
  Capture* capture = capture_of(stream);
  if (capture != nullptr) capture->events[event] = capture->streams[stream];
  return capture != nullptr;
}

// A stream joins a capture by waiting for one of its events.
bool capture_wait(uint64_t stream, const void* event) {
  if (!is_any_stream_captured()) return false;
  const std::lock_guard lock(graphs().mutex);
  for (auto& [first_stream, capture] : graphs().captures) {
    const auto found = capture.events.find(event);
    if (found == capture.events.end()) continue;
    Tail& tail = capture.streams[stream];
    for (const uint64_t node : found->second) {
      if (std::ranges::count(tail, node) == 0) tail.push_back(node);
    }
    return true;
  }
  return false;
}

void note_copy_of_graph(const void* copy, const void* original) {
  const std::lock_guard lock(graphs().mutex);
  auto& by_handle = graphs().by_handle;
  const auto found = by_handle.find(original);
  const std::shared_ptr<Graph> graph = found != by_handle.end() ? found->second : nullptr;
  by_handle[copy] = graph;
}

void forget_graph(const void* graph) {
  const std::lock_guard lock(graphs().mutex);
  graphs().by_handle.erase(graph);
}

void begin_graph_launch(const void* graph) {
  const std::lock_guard lock(graphs().mutex);
  std::shared_ptr<Graph>& known = graphs().by_handle[graph];
  if (known == nullptr) known = make_graph();  // it was built by hand, or before we came
  launch = new Launch{known, std::vector<size_t>(known->twins.size())};
}

void end_graph_launch() {
  for (size_t place = 0; place < launch->issued.size(); ++place) {
    Twins& twins = launch->graph->twins[place];
    if (launch->issued[place] > 0)
      twins.is_one_for_one = launch->issued[place] == twins.nodes.size();
  }
  delete std::exchange(launch, nullptr);
}

IssuedNode next_node(Work work) {
  const Graph& graph = *launch->graph;
  if (const auto place = graph.places.find(work); place != graph.places.end()) {
    const Twins& twins = graph.twins[place->second];
    const size_t turn = launch->issued[place->second]++;
    if (twins.is_on_one_stream && twins.is_one_for_one && turn < twins.nodes.size()) {
      return {twins.nodes[turn],
              twins.stream != graph.stream ? std::optional(twins.stream) : std::nullopt};
    }
  }
  return {graph.base + std::min(graph.node_count + launch->strangers++, kMostNodes)};
}

}  // namespace waveprof::rocm
