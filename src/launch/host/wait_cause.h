// What a blocked thread waits for, by the system call that it is in.
#pragma once

#include <string_view>

#include "binary/stacks/process_memory.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {

// One of the words of model/wait_causes.h.
std::string_view cause_of_wait(Task task, const BlockedAt& call, binary::ProcessMemory& memory);

}  // namespace waveprof::launch
