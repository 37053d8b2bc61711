#include "launch/profile/back_end.h"

#include <poll.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/clock.h"
#include "launch/amd/attach.h"
#include "launch/amd/installation.h"
#include "launch/profile/amd_tools.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

std::string native_tool_path() {
  return collector_library("rocm");
}

BackEnd amd_back_end(const ProfileRequest& request) {
  const std::string chosen = environment("ROCPROF");
  if (file_name(chosen) == "rocprofv3") return BackEnd::kRocprofv3;
  if (!chosen.empty() && chosen != "rocprofiler-sdk") {
    fail_usage("ROCPROF is '{}'; it can be rocprofiler-sdk, rocprofv3 or the path of rocprofv3",
               chosen);
  }
  const int major = rocm_major_version();
  if (request.no_native_tool || request.attach_pid != 0 || (major > 0 && major < 7)) {
    return BackEnd::kAmdTool;
  }
  if (!exists(native_tool_path())) {
    fail("the native tool {} is missing; reinstall waveprof, or use --no-native-tool",
         native_tool_path());
  }
  return chosen.empty() && request.amd_tool_path.empty() ? BackEnd::kNative
                                                         : BackEnd::kNativeBesideAmdTool;
}

// Nothing but kernels is recorded, since anything else would only disturb them.
Plan recording_of(const ProfileRequest& request, const Pass& pass) {
  Plan plan{.command = request.command,
            .folder = join_path(request.folder, "captures/" + pass.name)};
  plan.overwrite = true;
  plan.copies = plan.allocations = plan.runtime_api = plan.off_cpu = false;
  plan.sample_hz = 0;
  request_filter(plan, request.filter);
  if (request.torch_trace) plan.environment["WAVEPROF_TORCH_TRACE"] = "1";
  if (!request.cache_control.empty())
    plan.environment["WAVEPROF_CACHE_CONTROL"] = request.cache_control;
  if (pass.sampling) {
    request_sampling(plan, *pass.sampling);
  } else {
    request_counters(plan, pass.counter_sets, request.multiplexing);
  }
  return plan;
}

Outcome run_without_agent(const PassLaunch& launch) {
  std::fflush(nullptr);
  const SignalRelay relay;
  Target target(launch.command, launch.environment, relay);
  target.release();
  while (true) {
    pollfd signals{.fd = relay.descriptor(), .events = POLLIN};
    poll(&signals, 1, -1);
    while (const int signal = relay.take()) {
      if (signal != SIGCHLD && !relay.reached_group(signal)) kill(target.pid(), signal);
    }
    if (const std::optional<Outcome> outcome = target.outcome()) return *outcome;
  }
}

// Ends with the duration or, without one, on Enter; or on a signal, or with the process.
void stay_attached(const ProfileRequest& request, const Variables& environment) {
  constexpr int kLivenessCheckMilliseconds = 20;
  const bool timed = request.attach_milliseconds > 0;
  const SignalRelay relay;
  const AmdAttachment attachment(request.attach_pid, environment);
  inform("attached to process {}{}", request.attach_pid, timed ? "" : "; press Enter to detach");
  const model::Time end = capture::nanoseconds() + request.attach_milliseconds * 1'000'000;
  pollfd events[] = {{.fd = relay.descriptor(), .events = POLLIN},
                     {.fd = timed ? -1 : STDIN_FILENO, .events = POLLIN}};
  while (is_running(request.attach_pid) && (!timed || capture::nanoseconds() < end)) {
    poll(events, std::size(events), kLivenessCheckMilliseconds);
    if (const int signal = relay.take(); signal != 0 && signal != SIGCHLD) return;
    char typed[256];
    if (events[1].revents == 0) continue;
    if (read(STDIN_FILENO, typed, sizeof typed) > 0) return;
    events[1].fd = -1;  // a script with no input still has signals
  }
}

}  // namespace

BackEnd choose_back_end(const ProfileRequest& request, model::Vendor vendor) {
  if (vendor != model::Vendor::kAmd) {
    if (request.attach_pid == 0) return BackEnd::kNative;
    fail_usage(
        "--attach-pid works on AMD GPUs only: CUDA cannot start counters in a running process");
  }
  const BackEnd back_end = amd_back_end(request);
  if (back_end == BackEnd::kAmdTool || back_end == BackEnd::kRocprofv3) {
    const char* flag = !request.multiplexing.empty() ? "--iteration-multiplexing"
                       : request.torch_trace         ? "--torch-trace"
                                                     : nullptr;
    if (flag != nullptr) {
      fail_usage(
          "{} needs waveprof's own collector, which is not used with ROCm 6, "
          "--no-native-tool, --attach-pid or ROCPROF=rocprofv3",
          flag);
    }
  }
  return back_end;
}

std::string_view describe(BackEnd back_end) {
  switch (back_end) {
    case BackEnd::kNative:
      return "the native tool";
    case BackEnd::kNativeBesideAmdTool:
      return "the native tool beside AMD's tool library";
    case BackEnd::kAmdTool:
      return "AMD's tool library";
    case BackEnd::kRocprofv3:
      return "AMD's rocprofv3";
  }
  return "";
}

PassLaunch prepare_pass(const ProfileRequest& request, BackEnd back_end, const Gpu& gpu,
                        const Pass& pass) {
  PassLaunch launch{.command = request.command, .results = amd_output_folder(request, pass)};
  if (back_end == BackEnd::kRocprofv3) {
    launch.command = rocprofv3_command(request, pass);
    return launch;
  }
  if (back_end == BackEnd::kAmdTool) {
    launch.environment = amd_tool_variables(request, pass, &gpu);
    if (request.attach_pid != 0) return launch;
    const std::string earlier = environment("LD_PRELOAD");
    launch.environment["LD_PRELOAD"] =
        (earlier.empty() ? "" : earlier + ":") + amd_tool_path(request);
    return launch;
  }
  Plan& plan = launch.recording.emplace(recording_of(request, pass));
  if (back_end == BackEnd::kNativeBesideAmdTool) {
    plan.environment.merge(amd_tool_variables(request, pass, nullptr));
    plan.preload = {amd_tool_path(request), native_tool_path()};
  }
  if (back_end == BackEnd::kNative || !pass.sampling) launch.results = plan.folder;
  launch.environment = target_variables(plan);
  return launch;
}

void check_back_end(const ProfileRequest& request, BackEnd back_end) {
  if (back_end == BackEnd::kRocprofv3) {
    if (find_amd_rocprofv3().empty()) {
      fail("ROCPROF asks for AMD's rocprofv3, which is not on PATH or in {}/bin", rocm_root());
    }
  } else if (back_end != BackEnd::kNative && !exists(amd_tool_path(request))) {
    fail(
        "AMD's tool library {} is missing; install rocprofiler-sdk, or give "
        "--rocprofiler-sdk-tool-path",
        amd_tool_path(request));
  }
  if (request.attach_pid != 0) check_amd_attachable(request.attach_pid);
}

Outcome run_pass(const ProfileRequest& request, const PassLaunch& launch) {
  if (launch.recording) return record(*launch.recording);
  if (!launch.command.empty()) return run_without_agent(launch);
  stay_attached(request, launch.environment);
  return {};
}

}  // namespace waveprof::launch
