#pragma once

namespace waveprof::agent {

// Both keep a copy of the WAVEPROF_ variables, for setting().
void load_settings_from_environment();
void load_settings_from_block(const char* block);

}  // namespace waveprof::agent
