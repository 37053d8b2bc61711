#pragma once

namespace waveprof::model {

// The name of the start/stop range that lasts from rocprofsys_user_stop_thread_trace to
// rocprofsys_user_start_thread_trace. The rocprof-sys outputs leave out the thread's spans in it.
inline constexpr char kThreadTraceStopped[] = "[thread trace stopped]";

}  // namespace waveprof::model
