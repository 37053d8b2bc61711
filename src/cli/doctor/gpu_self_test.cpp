// Records a kernel whose counts are known, and compares. The recorded program is waveprof itself,
// under a name that makes it run the kernel.
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/doctor/checks.h"
#include "command/command.h"
#include "launch/gpu/compute_device.h"
#include "launch/passes.h"
#include "trace/open.h"

namespace waveprof::cli {
namespace {

constexpr char kProgramName[] = "waveprof-known-kernel";
constexpr char kKernelName[] = "waveprof_known_kernel";
constexpr unsigned kLaunches = 3;
constexpr unsigned kGroupsPerStep = 1024;  // launch N has N times as many
constexpr unsigned kThreads = 256;

class KnownKernel : public Command {
 public:
  void declare(Options& /*options*/) override {}

  int run() override {
    const launch::FoundGpu found = launch::find_gpus().at(0);
    launch::ComputeDevice device(found.vendor->id(), found.gpu);
    device.load(fmt::format("extern \"C\" __global__ void {}() {{}}", kKernelName));
    for (unsigned step = 1; step <= kLaunches; ++step) {
      device.run(device.find_kernel(kKernelName), step * kGroupsPerStep, kThreads, nullptr);
    }
    return 0;
  }
};

void record_known_kernel(const std::string& counter, model::Trace& trace) {
  const TemporaryFolder folder;
  const std::string program = join_path(folder.path(), kProgramName);
  if (symlink(absolute_path("/proc/self/exe").c_str(), program.c_str()) != 0)
    fail_errno("make", program);
  launch::Plan plan{.command = {program}, .folder = join_path(folder.path(), "capture")};
  plan.sampling = launch::StackSampling::none();
  plan.in_kernels.counter_sets = {launch::CounterSet{counter}};
  const launch::Outcome outcome = launch::run(plan);
  if (outcome.status != 0) fail("the test program failed with status {}", outcome.status);
  trace::open({plan.folder}).read(trace.catalog, trace);
}

// Throws the first thing that is not as it must be.
void compare(const model::Trace& trace, const std::string& counter, uint64_t wave_size) {
  unsigned launches = 0;
  for (const model::Kernel& kernel : trace.kernels) {
    if (trace.catalog[kernel.name] != kKernelName) continue;
    const uint64_t work_items = uint64_t{++launches} * kGroupsPerStep * kThreads;
    if (kernel.grid_x != work_items || kernel.workgroup.x != kThreads) {
      fail("launch {} has {} work-items in groups of {}, not {} in groups of {}", launches,
           kernel.grid_x, kernel.workgroup.x, work_items, kThreads);
    }
    if (kernel.end <= kernel.start) fail("launch {} has no duration", launches);
    double waves = 0;
    for (const model::CounterValue& value : trace.counter_values) {
      if (value.dispatch == kernel.dispatch) waves += value.value;
    }
    if (waves * wave_size != work_items)
      fail("{} is {} for launch {}, not {}", counter, waves, launches, work_items / wave_size);
  }
  if (launches != kLaunches) fail("{} of {} launches were recorded", launches, kLaunches);
}

void test_gpu(Checkup& checkup) {
  const std::vector<launch::FoundGpu> gpus =
      checkup.self_test ? launch::find_gpus() : std::vector<launch::FoundGpu>();
  if (gpus.empty()) return;
  const auto& [vendor, gpu] = gpus.front();
  const std::string counter =
      vendor->id() == model::Vendor::kAmd ? "SQ_WAVES" : "smsp__warps_launched.sum";
  try {
    vendor->check_access(gpu);
    model::Trace trace;
    record_known_kernel(counter, trace);
    compare(trace, counter, parse_unsigned(gpu.facts.at("wave_size")).value_or(1));
    checkup.checks.push_back({"GPU self-test", Check::Result::kWorks,
                              fmt::format("{} launches on the {} have the right sizes and {}",
                                          kLaunches, gpu.name, counter)});
  } catch (const Error& error) {
    checkup.checks.push_back({"GPU self-test", Check::Result::kBroken, error.what(),
                              "fix what is listed above; if nothing is, report this output"});
  }
}

const Registration<KnownKernel> kCommand({"",
                                          "Run the kernel of `doctor --self-test`",
                                          {kProgramName}});
const CheckRegistration kRegistration(90, test_gpu);

}  // namespace
}  // namespace waveprof::cli
