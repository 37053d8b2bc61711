// The whole plugin as one translation unit, because LLVM's headers are most of the time to build.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "accesses.cpp"
#include "automatic_points.cpp"
#include "chip.cpp"
#include "emitter.cpp"
#include "funcmap.cpp"
#include "function_markers.cpp"
#include "function_size.cpp"
#include "placeholders.cpp"
#include "plugin.cpp"
#include "scope_balance.cpp"
#include "settings.cpp"
#include "site.cpp"
#include "user_markers.cpp"
// NOLINTEND(bugprone-suspicious-include)
