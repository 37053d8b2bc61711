// What is traced, in rocprofv3's words. Under that name nothing is traced unless it is asked for;
// under waveprof's own, the flags change the defaults.
#include "base/error.h"
#include "base/text.h"
#include "command/flag_group.h"

namespace waveprof::compat {
namespace {

using Choice = std::optional<bool>;
using launch::Tracing;
using Rocm = Tracing::Rocm;

struct Traceable {
  const char* flags;
  const char* help;
  enum { kAlone, kPartOfHip, kPartOfHsa } family;
  bool in_runtime_trace;
  bool Tracing::* member;
  Choice Rocm::* rocm_member;
};

constexpr Traceable kTraceables[] = {
    {"--kernel-trace", "Kernels", Traceable::kAlone, true, &Tracing::kernels},
    {"--marker-trace", "ROCTx and NVTX ranges", Traceable::kAlone, true, &Tracing::ranges},
    {"--memory-copy-trace", "Copies", Traceable::kAlone, true, &Tracing::copies},
    {"--memory-allocation-trace", "Allocations", Traceable::kAlone, true, &Tracing::allocations},
    {"--scratch-memory-trace", "Scratch memory (AMD)", Traceable::kAlone, true, nullptr,
     &Rocm::scratch},
    {"--hip-runtime-trace", "HIP or CUDA runtime calls", Traceable::kPartOfHip, true,
     &Tracing::runtime_api},
    {"--hip-compiler-trace", "Calls that HIP's compiler adds", Traceable::kPartOfHip, false,
     nullptr, &Rocm::hip_compiler},
    {"--hsa-core-trace", "HSA core or CUDA driver calls", Traceable::kPartOfHsa, false,
     &Tracing::driver_api, &Rocm::hsa_core},
    {"--hsa-amd-trace", "HSA's AMD extension", Traceable::kPartOfHsa, false, nullptr,
     &Rocm::hsa_amd},
    {"--hsa-image-trace", "HSA's image extension", Traceable::kPartOfHsa, false, nullptr,
     &Rocm::hsa_image},
    {"--hsa-finalizer-trace,--hsa-finalize-trace", "HSA's finalizer extension",
     Traceable::kPartOfHsa, false, nullptr, &Rocm::hsa_finalizer},
    {"--rccl-trace", "RCCL calls", Traceable::kAlone, true, nullptr, &Rocm::rccl},
    {"--rocdecode-trace", "rocDecode calls", Traceable::kAlone, true, nullptr, &Rocm::rocdecode},
    {"--rocjpeg-trace", "rocJPEG calls", Traceable::kAlone, true, nullptr, &Rocm::rocjpeg},
};

class TracingFlags : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& amd_name) override {
    as_amd_ = !amd_name.empty();
    if (as_amd_) plan.sampling = launch::StackSampling::none();
    options.group("Tracing");
    options.toggle("-r,--runtime-trace", runtime_,
                   "All of these but HSA, the CUDA driver and HIP's compiler calls");
    options.toggle("-s,--sys-trace", system_, "All of these");
    options.toggle("--hip-trace", hip_, "All HIP calls, or the CUDA runtime's");
    options.toggle("--hsa-trace", hsa_, "All HSA calls, or the CUDA driver's");
    for (size_t i = 0; i < std::size(kTraceables); ++i) {
      options.toggle(kTraceables[i].flags, chosen_[i], kTraceables[i].help);
    }
    options.toggle("--kokkos-trace", kokkos_, "Kokkos kernels and regions, as ranges");
    const auto set_openmp = [this](const Options::Words& words) {
      openmp_ = words.empty() || parse_boolean(words[0]).value_or(true);
    };
    options
        .each("--ompt-trace", 0, Options::kUnlimited, set_openmp,
              "OpenMP; every category is traced")
        .label("[CATEGORY]");
    options
        .toggle("--hip-graph-trace", graphs_, "No meaning here: kernels always carry their graph")
        .hidden();
    options.toggle("--hip-event-trace", events_, "HIP's events, with the runtime's calls");
    const auto add_kfd = [this](const Options::Words& words) {
      bool on = true;
      if (!words.empty()) parse_word(words[0], on);
      kfd_ |= on;
    };
    options
        .each("--kfd-page-migration-trace,--kfd-dropped-events-trace,--kfd-trace", 0, 1, add_kfd,
              "Page migrations (AMD)")
        .label("[BOOL]");
    declare_refused(options);
  }

  void prepare(launch::Plan& plan) override {
    if (kokkos_) plan.runtimes.kokkos.emplace();
    plan.runtimes.openmp = openmp_.value_or(runtime_ || system_);
    Tracing& tracing = plan.tracing;
    for (size_t i = 0; i < std::size(kTraceables); ++i) {
      const Traceable& what = kTraceables[i];
      const Choice on = choice_of(what, chosen_[i]);
      if (what.member != nullptr && on) tracing.*what.member = *on;
      // Left unsaid, HSA's extensions would follow --hsa-core-trace.
      if (what.rocm_member != nullptr &&
          (on || (what.family == Traceable::kPartOfHsa && tracing.driver_api))) {
        tracing.rocm.*what.rocm_member = on.value_or(false);
      }
    }
    tracing.runtime_api |= events_;
    tracing.page_migrations = kfd_;
  }

 private:
  // The narrowest flag that was given decides.
  Choice choice_of(const Traceable& what, Choice own) const {
    if (own) return own;
    if (what.family == Traceable::kPartOfHip && hip_) return hip_;
    if (what.family == Traceable::kPartOfHsa && hsa_) return hsa_;
    if (system_ || (runtime_ && what.in_runtime_trace)) return true;
    if (kokkos_ && what.member == &Tracing::ranges) return true;
    return as_amd_ ? Choice(false) : std::nullopt;
  }

  static void declare_refused(Options& options) {
    const auto refuse_if_on = [](const Options::Words& words) {
      if (words.empty() || parse_boolean(words[0]) != false)
        fail_usage("these records are not collected");
    };
    for (const char* kind : {"kfd-page-mapping", "kfd-queue", "rocshmem", "hipfile"}) {
      options.each(fmt::format("--{}-trace", kind), 0, 1, refuse_if_on, "").hidden();
    }
  }

  bool as_amd_ = false;
  bool runtime_ = false;
  bool system_ = false;
  bool kokkos_ = false;
  bool events_ = false;
  bool kfd_ = false;
  bool graphs_ = false;
  Choice hip_;
  Choice hsa_;
  Choice openmp_;
  Choice chosen_[std::size(kTraceables)];
};

const FlagGroupRegistration<TracingFlags> kRegistration(10);

}  // namespace
}  // namespace waveprof::compat
