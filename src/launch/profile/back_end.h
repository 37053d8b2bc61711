// Who collects a pass, and how that is started.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/profile/request.h"
#include "launch/recording.h"

namespace waveprof::launch {

enum class BackEnd {
  kNative,               // our collector alone
  kNativeBesideAmdTool,  // ours for counters, AMD's tool library for PC samples
  kAmdTool,              // AMD's tool library, driven by the environment
  kRocprofv3,            // AMD's command, driven by flags
};

// Throws when the request needs what that back end lacks.
BackEnd choose_back_end(const ProfileRequest& request, model::Vendor vendor);
std::string_view describe(BackEnd back_end);

struct PassLaunch {
  std::vector<std::string> command;  // empty when waveprof attaches by itself
  Variables environment;
  std::optional<Plan> recording;  // when our agent takes part
  std::string results;            // the folder that counters or samples are then read from
};

PassLaunch prepare_pass(const ProfileRequest& request, BackEnd back_end, const Gpu& gpu,
                        const Pass& pass);

// Throws for what is missing on this machine, before any pass runs.
void check_back_end(const ProfileRequest& request, BackEnd back_end);
Plan plan_of_pass(const ProfileRequest& request, const PassLaunch& launch);

}  // namespace waveprof::launch
