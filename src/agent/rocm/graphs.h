// Ties the work of a HIP graph to the calls that made its nodes while a stream was captured. Such a
// call's span has the node's id as its value.
//
// The SDK does not say which node a dispatch is of. But HIP issues a graph's work during the
// launch, on the launching thread, and keeps the order of each captured stream. So the n-th
// dispatch of a kernel is the n-th node with that kernel. Where that is in doubt, the work has a
// node of no call.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace waveprof::rocm {

// What a node does: a kernel, by its mangled name, a copy or a fill.
enum class Work : uint64_t { kUnknown, kCopy, kFill };
Work work_of_kernel(std::string_view name);

// A node's id has its graph's above this many bits, and 40 bits in all.
inline constexpr unsigned kNodeBits = 20;

// Streams go by their numbers.
void begin_capture(uint64_t stream);
void end_capture(uint64_t stream, const void* graph);
bool is_any_stream_captured();
bool is_captured(uint64_t stream);
uint64_t add_node(uint64_t stream, Work work);
// These two return whether the call is part of a capture, in which nothing really waits.
bool capture_event(uint64_t stream, const void* event);
bool capture_wait(uint64_t stream, const void* event);

// Graphs and their executable forms alike.
void note_copy_of_graph(const void* copy, const void* original);
void forget_graph(const void* graph);

// Around hipGraphLaunch, on its thread.
void begin_graph_launch(const void* graph);
void end_graph_launch();

struct IssuedNode {
  uint64_t id;
  std::optional<uint64_t> stream;  // if it was captured on another than the graph's own
};
// For each piece of work between those two.
IssuedNode next_node(Work work);

}  // namespace waveprof::rocm
