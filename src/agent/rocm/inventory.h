// What GPU work refers to: agents, code objects and kernels. The SDK announces every kernel of
// every library; only those that run reach the capture. Any thread may ask.
#pragma once

#include <string>
#include <vector>

#include "agent/rocm/sdk_types.h"
#include "model/ids.h"

namespace waveprof::rocm {

void set_up_inventory();
// For disassembly: a code object is saved in the capture as it is loaded.
void keep_copies_of_code();
void define_devices();

// Those that the program may use. The others may be another job's, and have no queues here.
std::vector<sdk::Agent> visible_gpus();
bool is_gpu(sdk::Handle agent);
// The driver's number of it. The SDK's own differs in each run.
uint32_t node_of(sdk::Handle agent);

// A program can choose its GPUs until the runtime starts, so this is for then.
void number_gpus_as_hip_does();
model::DeviceId device_in_hip_order(int index);

// Tells the launcher that kernels run on it.
void announce_gpu(sdk::Handle agent);

// These give "none" for what the SDK has not announced.
model::DeviceId device_of(sdk::Handle agent);
model::CodeObjectId code_object_of(uint64_t number);
model::DeviceId device_of_code_object(uint64_t number);
model::SymbolId symbol_of(uint64_t kernel);
std::string kernel_name(uint64_t kernel);  // mangled

}  // namespace waveprof::rocm
