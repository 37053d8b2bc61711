// The pages of managed memory that the driver moves between the host and a GPU.
#pragma once

#include <cupti_activity.h>

namespace waveprof::cuda {

// Only a program that has such memory pays for the records.
void on_managed_allocation();
void emit_migration(const CUpti_ActivityUnifiedMemoryCounter2& record);
// After the last flush.
void count_unseen_migration();

}  // namespace waveprof::cuda
