// What a blocked thread waits for and who holds that, as far as the system and glibc show it.
#pragma once

#include <span>

#include "binary/stacks/python_threads.h"
#include "launch/stacks/thread_look.h"

namespace waveprof::launch {

// Fills in the look's `awaited`, `address`, `holder` and `subject`, and its flags about the wait.
void describe_wait(const BlockedAt& call, std::span<const binary::Gil> gils,
                   binary::ProcessMemory& memory, ThreadLook& look);

// The thread that process `pid` knows by `own_tid`, which in a container is not our name for it.
// Its ids are 0 if there is none.
Task find_thread(uint32_t pid, uint32_t own_tid);
// The opposite.
uint32_t own_tid_of(Task task);

}  // namespace waveprof::launch
