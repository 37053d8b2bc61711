/* Progress points for causal profiling. Each macro is a whole statement. Define
 * ROCPROFSYS_CAUSAL_ENABLED as 0 to compile them away. */
#ifndef ROCPROFSYS_CAUSAL_H_
#define ROCPROFSYS_CAUSAL_H_

#if !defined(ROCPROFSYS_CAUSAL_ENABLED) || ROCPROFSYS_CAUSAL_ENABLED
#include "user.h"
#define ROCPROFSYS_CAUSAL_CALL_(function, name) rocprofsys_user_##function(name);
#else
#define ROCPROFSYS_CAUSAL_CALL_(function, name)
#endif

#define ROCPROFSYS_CAUSAL_QUOTE_(text) #text
#define ROCPROFSYS_CAUSAL_PLACE_(line) __FILE__ ":" ROCPROFSYS_CAUSAL_QUOTE_(line)

/* Throughput: how often this line is reached. */
#define ROCPROFSYS_CAUSAL_PROGRESS_NAMED(name) ROCPROFSYS_CAUSAL_CALL_(progress, name)
#define ROCPROFSYS_CAUSAL_PROGRESS \
  ROCPROFSYS_CAUSAL_PROGRESS_NAMED(ROCPROFSYS_CAUSAL_PLACE_(__LINE__))

/* Latency: how long it takes from one to the other. */
#define ROCPROFSYS_CAUSAL_BEGIN(name) ROCPROFSYS_CAUSAL_CALL_(push_region, name)
#define ROCPROFSYS_CAUSAL_END(name) ROCPROFSYS_CAUSAL_CALL_(pop_region, name)

#endif
