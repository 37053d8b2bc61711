// Findings about idle GPUs and the copies that feed them.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/findings/host_work_finding.h"
#include "analysis/findings/idle_fixes.h"
#include "analysis/findings/rules.h"
#include "analysis/operators/wording.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

using model::index_of;

constexpr uint64_t kLeastCostNs = 100'000;
constexpr uint64_t kFewestLaunchGaps = 10;
constexpr uint64_t kFewestTinyCopies = 50;
constexpr double kMostlyCopying = 0.5;

// The steady work of one kind.
struct WorkOfKind {
  Tally tally;
  Places places;
};

class IdleRules {
 public:
  IdleRules(const SteadyState& steady, const Activity& activity, const IdleGaps& gaps)
      : steady_(steady),
        activity_(activity),
        gaps_(gaps),
        is_optimizer_explained_(steady.has_raised("unfused-optimizer")) {
    for (const DeviceIdle& device : gaps.devices) {
      window_ns_ += device.window_ns;
      for (size_t cause = 0; cause < kIdleCauses; ++cause)
        unexplained_[cause] += device.of_cause[cause];
    }
    unexplained(IdleCause::kCopy) -= gaps.in_page_faults_ns;
    for (const WorkLane* lane : steady.lanes) {
      lane->for_steady_work([this](const GpuWork& work) { add_to_its_kind(work); });
    }
  }

  // The specific rules go first, and take their share of a cause from the general ones.
  void apply() {
    if (find_data_loading(steady_, activity_, gaps_)) {
      for (size_t cause = 0; cause < kIdleCauses; ++cause) {
        unexplained_[cause] -= gaps_.loading_ns[cause];
      }
      is_loading_explained_ = true;
    }
    tiny_copies();
    pageable_copies();
    exposed_copies();
    launches();
    synchronization();
    copies();
    allocations();
    host_work();
  }

 private:
  void add_to_its_kind(const GpuWork& work) {
    WorkOfKind& of_kind = of_kind_[index_of(work.kind)];
    ++of_kind.tally.count;
    of_kind.tally.nanoseconds += work.ns();
    if (work.kind < WorkKind::kCopy) return;
    of_kind.tally.bytes += static_cast<uint64_t>(work.size);
    of_kind.places.add(*steady_.labels[work.label()].site, work.ns());
  }

  bool is_noteworthy(uint64_t total_ns) const {
    return total_ns >= kLeastCostNs && total_ns >= kNoteworthyShare * window_ns_;
  }

  bool raise(uint64_t total_ns, IdleCause cause, Finding finding, const auto& make_change) {
    if (!is_noteworthy(total_ns)) return false;
    finding.change = make_change(steady_);
    if (finding.instance.length() == 0) finding.instance = gaps_.longest[index_of(cause)];
    steady_.add(static_cast<double>(total_ns), std::move(finding));
    return true;
  }

  uint64_t before(IdleCause cause, WorkKind kind) {
    return std::min(gaps_.before_work[index_of(cause)][index_of(kind)], unexplained(cause));
  }

  uint64_t closable_before(WorkKind kind) const {
    const uint64_t in_optimizer = is_optimizer_explained_ ? 0 : gaps_.closable[1][index_of(kind)];
    return gaps_.closable[0][index_of(kind)] + in_optimizer;
  }

  uint64_t& unexplained(IdleCause cause) { return unexplained_[index_of(cause)]; }

  std::string idle(uint64_t total_ns) const {
    return "The GPU was idle for " + steady_.time_and_share(static_cast<double>(total_ns));
  }

  // The idle time is the average GPU's, and so may be less than the pause.
  std::string one_pause(uint64_t ns) const {
    return fmt::format(" One pause of {}{} is most of it.", format_duration(ns),
                       steady_.lanes.size() > 1 ? " on one GPU" : "");
  }

  std::string gap_count(IdleCause cause) const {
    return steady_.count(gaps_.gaps[index_of(cause)], "gap");
  }

  std::pair<std::string_view, uint64_t> worst_call(IdleCause cause) const {
    const std::vector<uint64_t>& totals = gaps_.in_call[index_of(cause)];
    const auto worst = std::max_element(totals.begin(), totals.end());
    if (worst == totals.end()) return {"", 0};
    return {activity_.catalog[static_cast<model::StringId>(worst - totals.begin())], *worst};
  }

  Places places_of(std::span<const uint64_t> by_label) const {
    Places places;
    for (uint32_t id = 0; id < by_label.size(); ++id) {
      if (by_label[id] > 0) places.add(*steady_.labels[LabelId{id}].site, by_label[id]);
    }
    return places;
  }

  // The calls are placed by the operators that made them, or else by the samples taken in them.
  Finding blame_calls(IdleCause cause, Finding finding, const Places& operators = {}) {
    const auto [call, nanoseconds] = worst_call(cause);
    finding.evidence = fmt::format("{}, in {}", idle(unexplained(cause)), gap_count(cause));
    if (nanoseconds > 0) finding.evidence += fmt::format("; {} accounts for the most", call);
    finding.subject = operators.subject();
    if (!finding.subject.empty()) {
      finding.evidence += ", for a value that is read" + operators.in_words();
    } else if (is_noteworthy(unexplained(cause))) {
      const BlamedCode code = name_host_work(activity_, gaps_.on_host[index_of(cause)]).code;
      if (code.share >= kLeadingShare && !code.function.empty()) {
        finding.evidence += ", called from " + code.place;
      }
    }
    finding.evidence += ".";
    return finding;
  }

  std::string slowest_to_launch() const {
    constexpr size_t kMostNamed = 3;
    std::vector<uint64_t> by_label = gaps_.before_label[index_of(IdleCause::kLaunch)];
    std::map<std::string_view, uint64_t> by_name;
    for (uint32_t id = 0; id < by_label.size(); ++id) {
      const Label& label = steady_.labels[LabelId{id}];
      if (label.is_in_optimizer && is_optimizer_explained_) by_label[id] = 0;
      if (by_label[id] > 0 && label.has_operator()) by_name[label.operator_name] += by_label[id];
    }
    std::vector<std::pair<uint64_t, std::string_view>> ranked;
    ranked.reserve(by_name.size());
    for (const auto& [name, ns] : by_name) ranked.emplace_back(ns, name);
    std::ranges::sort(ranked, std::greater());
    std::vector<std::string> names;
    for (size_t i = 0; i < std::min(ranked.size(), kMostNamed); ++i) {
      names.push_back(brief_name(ranked[i].second));
    }
    if (names.empty()) return "";
    const std::string place = places_of(by_label).in_words();
    return fmt::format(" It waits longest for {}{}{}.", join(names, ", "),
                       place.empty() ? "" : ", and most", place);
  }

  void tiny_kernels(uint64_t cost) {
    const Tally& tiny = of_kind_[index_of(WorkKind::kTinyKernel)].tally;
    const Finding finding{
        "tiny-kernels", "Runs of tiny kernels cannot keep the GPU busy",
        fmt::format("{} around {} that take {} on average and are launched one by one.{}",
                    idle(cost), steady_.count(tiny.count, "kernel"),
                    format_duration(1.0 * tiny.nanoseconds / tiny.count), slowest_to_launch()),
        steady_.advice(
            "Capture each run as a CUDA or HIP graph and replay it, or fuse the kernels.",
            {"In PyTorch, torch.compile(mode=\"reduce-overhead\") does both, and optimizers take "
             "fused=True.",
             kGraphHints.jax, kGraphHints.tensorflow})};
    raise(cost, IdleCause::kLaunch, finding, with_graphs);
  }

  void raise_for_copies(WorkKind kind, Change (*make_change)(const SteadyState&), Finding finding) {
    const WorkOfKind& copies = of_kind_[index_of(kind)];
    const uint64_t waiting = before(IdleCause::kCopy, kind);
    finding.subject = copies.places.subject();
    finding.evidence += fmt::format(" They take {}, and the GPU waits {} for them.",
                                    steady_.time(static_cast<double>(copies.tally.nanoseconds)),
                                    steady_.time(static_cast<double>(waiting)));
    if (!finding.subject.empty()) finding.evidence += " Most are" + copies.places.in_words() + ".";
    finding.instance =
        steady_.instance_of([](const Label& label) { return label.engine == Engine::kHostCopy; });
    if (raise(copies.tally.nanoseconds + waiting, IdleCause::kCopy, std::move(finding),
              make_change)) {
      unexplained(IdleCause::kCopy) -= waiting;
    }
  }

  void tiny_copies() {
    const Tally& copies = of_kind_[index_of(WorkKind::kTinyCopy)].tally;
    if (copies.count < kFewestTinyCopies) return;
    raise_for_copies(
        WorkKind::kTinyCopy, with_packed_copies,
        {"tiny-copies", "Many tiny copies each pay the full price of a transfer",
         fmt::format("The program makes {} between host and GPU, of {} on average.",
                     steady_.count(copies.count, "transfer"),
                     format_bytes(1.0 * copies.bytes / copies.count)),
         "Pack the values into one buffer and copy it once, or keep them on the GPU."});
  }

  void pageable_copies() {
    const Tally& copies = of_kind_[index_of(WorkKind::kPageableCopy)].tally;
    if (copies.count == 0) return;
    raise_for_copies(
        WorkKind::kPageableCopy, with_pinned_copies,
        {"pageable-copies", "Copies go through pageable memory",
         fmt::format("The program makes {}, of {} on average, at {}/s.",
                     steady_.count(copies.count, "transfer"),
                     format_bytes(1.0 * copies.bytes / copies.count),
                     format_bytes(1e9 * copies.bytes / copies.nanoseconds)),
         steady_.advice(
             "Pin the host buffers (cudaMallocHost, hipHostMalloc): the copies get faster, and can "
             "overlap kernels on another stream.",
             {.pytorch = "In PyTorch, that is pin_memory=True with non_blocking=True."})});
  }

  // Pinning cannot help these, and they leave no gap for another rule to find.
  void exposed_copies() {
    Tally copies;
    Places places;
    for (const WorkLane* lane : steady_.lanes) {
      lane->for_steady_work([&](const GpuWork& work) {
        const Label& label = steady_.labels[work.label()];
        if (work.kind != WorkKind::kCopy || label.engine != Engine::kHostCopy) return;
        ++copies.count;
        copies.nanoseconds += work.ns();
        copies.bytes += static_cast<uint64_t>(work.size);
        places.add(*label.site, work.ns());
      });
    }
    const uint64_t cost = std::min(copies.nanoseconds, steady_.split.copy_ns);
    if (steady_.steps == 0 || cost < kMostlyCopying * window_ns_) return;
    raise(cost, IdleCause::kCopy,
          {.rule = "exposed-copies",
           .title = "The GPU spends most of a step on copies, and computes nothing meanwhile",
           .evidence =
               fmt::format("The program moves {} a step between host and GPU, in {}, at {}/s{}. "
                           "For {} no kernel runs beside them.",
                           format_bytes(1.0 * copies.bytes / steady_.steps),
                           steady_.count(copies.count, "transfer"),
                           format_bytes(1e9 * copies.bytes / copies.nanoseconds), places.in_words(),
                           steady_.time_and_share(static_cast<double>(cost))),
           .advice = steady_.advice(
               "Move less: keep what every step needs on the GPU, or send it in a narrower type. "
               "Copy the rest on a second stream, beside the kernels.",
               {.pytorch =
                    "If these are offloaded weights, turn the offloading off where they fit."}),
           .subject = places.subject(),
           .instance = steady_.instance_of(
               [](const Label& label) { return label.engine == Engine::kHostCopy; })},
          with_fewer_bytes);
  }

  void launches() {
    if (gaps_.gaps[index_of(IdleCause::kLaunch)] < kFewestLaunchGaps) return;
    const uint64_t in_graphs = before(IdleCause::kLaunch, WorkKind::kGraphKernel);
    raise(in_graphs, IdleCause::kLaunch,
          {"graph-gaps", "The gaps inside graphs add up",
           idle(in_graphs) + " between kernels that graphs launch.",
           "A graph cannot close these. Fuse the smallest kernels, or put independent ones on "
           "parallel branches."},
          with_fused_graph_nodes);
    // One graph closes the gaps before kernels of any size, so they make one finding.
    uint64_t cost = 0;
    for (size_t index = 0; index < kWorkKinds; ++index) {
      const auto kind = static_cast<WorkKind>(index);
      if (kind != WorkKind::kGraphKernel) cost += closable_before(kind);
    }
    cost = std::min(cost, unexplained(IdleCause::kLaunch) - in_graphs);
    if (closable_before(WorkKind::kTinyKernel) > closable_before(WorkKind::kKernel)) {
      return tiny_kernels(cost);
    }
    raise(cost, IdleCause::kLaunch,
          {"launch-bound", "The GPU waits for launches",
           idle(cost) + " in short gaps between one piece of work and the next." +
               slowest_to_launch(),
           steady_.advice("Give each launch more work (a larger batch, fused kernels), or replay "
                          "the sequence as a graph.",
                          kGraphHints)},
          with_graphs);
  }

  Finding queued_work(uint64_t cost) const {
    const auto is_shared = [](const WorkLane* lane) { return lane->sampled.is_shared; };
    if (std::ranges::any_of(steady_.lanes, is_shared)) {
      return {.rule = "shared-gpu",
              .title = "Launched work waits while the GPU works for another process",
              .evidence = fmt::format("For {} the next kernel had been launched and did not start. "
                                      "The GPU's counters show work that is not in this trace.",
                                      steady_.time_and_share(static_cast<double>(cost))),
              .advice =
                  "See `nvidia-smi` or `amd-smi process` for who else uses this GPU, and "
                  "record on a free one: the kernels' own times are too long as well.",
              .prediction = {.why_none = "the other process is not in the trace"}};
    }
    Finding finding{
        .rule = "synchronization",
        .title = "Launched work waits before it starts",
        .evidence = idle(cost) + ", mostly while its next kernel had been launched already.",
        .advice =
            "Look for stream or event waits on another GPU or on the host, and for other "
            "processes on this GPU.",
        .prediction = {.why_none = "the input does not show what the work waits for"}};
    const Interval longest = gaps_.longest[index_of(IdleCause::kSynchronization)];
    if (steady_.steps == 0 && longest.length() > cost / 2) {
      finding.evidence += one_pause(longest.length());
      finding.advice =
          "If the recording began while the program ran, the GPU may have been busy with earlier "
          "work that the trace lacks: leave that out with --start. " +
          finding.advice;
    }
    return finding;
  }

  void synchronization() {
    constexpr IdleCause kCause = IdleCause::kSynchronization;
    const uint64_t cost = unexplained(kCause);
    if (gaps_.queued_ns > cost / 2) {
      raise(cost, kCause, queued_work(cost), [](const SteadyState&) { return std::nullopt; });
      return;
    }
    raise(cost, kCause,
          blame_calls(
              kCause,
              {"synchronization", "The host waits for the GPU, and then the GPU for the host", "",
               steady_.advice("Take the wait out of the loop, so that the host runs ahead: add "
                              "values up on the GPU and read them rarely.",
                              {"In PyTorch, .item(), .cpu(), print and `if tensor` all wait.",
                               "In JAX, float(), np.asarray, print and block_until_ready all wait.",
                               "In TensorFlow, .numpy(), float() and print all wait."})},
              places_of(gaps_.after_reading)),
          without_waits);
  }

  void copies() {
    raise(unexplained(IdleCause::kCopy), IdleCause::kCopy,
          blame_calls(IdleCause::kCopy,
                      {"blocking-copies", "The GPU waits while the host is in copies", "",
                       "Copy asynchronously from pinned memory on a second stream, one step ahead "
                       "of the kernels that need the data."}),
          with_copies_ahead);
  }

  void allocations() {
    raise(unexplained(IdleCause::kAllocation), IdleCause::kAllocation,
          blame_calls(
              IdleCause::kAllocation,
              {"allocation", "The GPU waits while memory is allocated and freed", "",
               steady_.advice("Allocate once and reuse the buffers, or use a pool "
                              "(cudaMallocAsync, hipMallocAsync).",
                              {.pytorch = "In PyTorch, do not call empty_cache() in the loop."})}),
          without_allocations);
  }

  ThreadIntervals times_of_host_work() const {
    ThreadIntervals times = gaps_.on_host[index_of(IdleCause::kHostWork)];
    if (!is_loading_explained_) return times;
    for (auto& [thread, intervals] : times) {
      merge_intervals(intervals);
      intervals = without(intervals, activity_.of_thread[index_of(thread)].loading);
    }
    return times;
  }

  void host_work() {
    const uint64_t cost = unexplained(IdleCause::kHostWork);
    if (!is_noteworthy(cost)) return;
    const auto [call, call_ns] = worst_call(IdleCause::kHostWork);
    Finding finding{
        "host-work", "The GPU waits for work on the host",
        fmt::format("{}, in {}.", idle(cost), gap_count(IdleCause::kHostWork)),
        steady_.advice(
            "Do that work once, do it on the GPU, or do it on other threads a step ahead.",
            {"If it prepares the next batch, move it into a DataLoader with num_workers.",
             "In JAX, call jax.device_put for the next batch before this step's result is read.",
             "For tf.data, that is prefetch()."})};
    double share = 1;
    if (call_ns > cost / 2) {
      finding.title = fmt::format("The GPU waits while the host is in {}", call);
      finding.evidence +=
          fmt::format(" {} of that is in {}.", format_percent(1.0 * call_ns / cost), call);
      finding.advice = steady_.steps > 0
                           ? "Make that call once, before the loop, and keep what it makes."
                           : "This is usually loading or set-up that happens once. Run for a few "
                             "more steps, and it is set apart as start-up.";
    } else {
      const HostWork work = name_host_work(activity_, times_of_host_work());
      share = explain_host_work(work, steady_, gaps_.untraced_ns < work.total_ns / 2, finding);
      if (work.longest_ns > work.total_ns / 2 && steady_.steps == 0) {
        finding.evidence += one_pause(work.longest_ns);
        finding.advice =
            "If that pause is start-up, leave it out with --start or --range. " + finding.advice;
      }
    }
    raise(cost, IdleCause::kHostWork, std::move(finding),
          [&](const SteadyState&) { return without_host_work(times_of_host_work(), share); });
  }

  const SteadyState& steady_;
  const Activity& activity_;
  const IdleGaps& gaps_;
  bool is_optimizer_explained_;
  WorkOfKind of_kind_[kWorkKinds];
  uint64_t window_ns_ = 0;
  uint64_t unexplained_[kIdleCauses] = {};
  bool is_loading_explained_ = false;
};

}  // namespace

void find_idle_problems(const SteadyState& steady, const Activity& activity, const IdleGaps& gaps) {
  if (!gaps.devices.empty()) IdleRules(steady, activity, gaps).apply();
}

}  // namespace waveprof::analysis
