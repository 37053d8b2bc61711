// The table waveprof_standstill, written and read.
#pragma once

#include "formats/rocpd/process_input.h"
#include "formats/rocpd/tables.h"

namespace waveprof::formats {

RocpdTable standstill_table();
void read_standstills(ProcessInput& input);

}  // namespace waveprof::formats
