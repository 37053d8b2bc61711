// What the advice on an idle GPU changes in a replay.
#pragma once

#include "analysis/findings/steady_state.h"

namespace waveprof::analysis {

inline constexpr Hints kGraphHints{
    .pytorch = R"(In PyTorch, that is torch.compile(mode="reduce-overhead").)",
    .jax = "In JAX, put the whole step under one jax.jit, and run several in one with lax.scan.",
    .tensorflow = "In TensorFlow, put the whole step under tf.function(jit_compile=True)."};

Change with_graphs(const SteadyState& steady);
Change with_fused_graph_nodes(const SteadyState& steady);
Change without_waits(const SteadyState& steady);
Change with_packed_copies(const SteadyState& steady);
Change with_pinned_copies(const SteadyState& steady);
Change with_copies_ahead(const SteadyState& steady);
Change with_fewer_bytes(const SteadyState& steady);
Change without_allocations(const SteadyState& steady);
// `times` are those in which the GPU waited for it, and the advice is about `share` of that.
Change without_host_work(ThreadIntervals times, double share);

}  // namespace waveprof::analysis
