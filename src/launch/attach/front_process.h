// A process that has lent us a thread crashes if we die before we give it back, and one that we
// never detach from is recorded for ever. So the work goes on in a child, outside our process
// group. The process that the user started only stands in front of it, and may be killed at will.
#pragma once

namespace waveprof::launch {

// Returns in the child. The process in front passes signals on and exits
// as the child does. When it is killed, or reads Enter if `stops_on_enter`, the child gets a signal
// that waits for its SignalRelay. No other thread may be running.
void continue_behind_front_process(bool stops_on_enter);

}  // namespace waveprof::launch
