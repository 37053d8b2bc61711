// This process's access to the launcher's notice board. Safe in signal handlers and after vfork.
#pragma once

#include <string_view>

#include "capture/notice_board.h"

namespace waveprof::agent::notices {

// Maps the board that the settings name. A process on another host finds none.
void open();
// Null without a board.
capture::NoticeBoard* board();
void post(capture::Notice::Kind kind, uint32_t id, uint64_t value, std::string_view text = {});

}  // namespace waveprof::agent::notices
