/* The ROCTx API, as waveprof provides it without ROCm. Link with -lrocprofiler-sdk-roctx.
 * Calls cost almost nothing when no profiler is there. Names are copied. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ROCTX_API __attribute__((visibility("default")))

typedef uint64_t roctx_range_id_t;
typedef uint64_t roctx_thread_id_t;
struct hsa_agent_s;
struct ihipStream_t;

/* An instant. */
ROCTX_API void roctxMarkA(const char* message);

/* Ranges that nest on the calling thread. Both return the range's level, from 0; popping when
 * nothing is open returns a negative number. */
ROCTX_API int roctxRangePushA(const char* message);
ROCTX_API int roctxRangePop(void);

/* Ranges that may overlap, and that any thread may stop. */
ROCTX_API roctx_range_id_t roctxRangeStartA(const char* message);
ROCTX_API void roctxRangeStop(roctx_range_id_t id);

#define roctxMark(message) roctxMarkA(message)
#define roctxRangePush(message) roctxRangePushA(message)
#define roctxRangeStart(message) roctxRangeStartA(message)

/* The rest return 0 on success. */

/* Stop and restart collection in the whole process, whatever `tid` is. */
ROCTX_API int roctxProfilerPause(roctx_thread_id_t tid);
ROCTX_API int roctxProfilerResume(roctx_thread_id_t tid);
ROCTX_API int roctxGetThreadId(roctx_thread_id_t* tid);

/* Labels for timelines. */
ROCTX_API int roctxNameOsThread(const char* name);
ROCTX_API int roctxNameHsaAgent(const char* name, const struct hsa_agent_s* agent);
ROCTX_API int roctxNameHipDevice(const char* name, int device_id);
ROCTX_API int roctxNameHipStream(const char* name, const struct ihipStream_t* stream);

#ifdef __cplusplus
}
#endif
