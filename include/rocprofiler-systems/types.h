/* The types of user.h. Names and values are those of rocprofiler-systems, so that its programs
 * build and run unchanged. */
#ifndef ROCPROFSYS_TYPES_H_
#define ROCPROFSYS_TYPES_H_

#include <stddef.h>

#include "categories.h"

typedef int (*rocprofsys_trace_func_t)(void);
typedef int (*rocprofsys_region_func_t)(const char* name);
typedef int (*rocprofsys_annotated_region_func_t)(const char* name,
                                                  rocprofsys_annotation_t* annotations,
                                                  size_t count);

/* What each function of user.h calls. A callback returns 0 on success. */
typedef struct rocprofsys_user_callbacks {
  rocprofsys_trace_func_t start_trace;
  rocprofsys_trace_func_t stop_trace;
  rocprofsys_trace_func_t start_thread_trace;
  rocprofsys_trace_func_t stop_thread_trace;
  rocprofsys_region_func_t push_region;
  rocprofsys_region_func_t pop_region;
  rocprofsys_region_func_t progress;
  rocprofsys_annotated_region_func_t push_annotated_region;
  rocprofsys_annotated_region_func_t pop_annotated_region;
  rocprofsys_annotated_region_func_t annotated_progress;
} rocprofsys_user_callbacks_t;

#define ROCPROFSYS_USER_CALLBACKS_INIT {0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

typedef enum ROCPROFSYS_USER_CONFIGURE_MODE {
  ROCPROFSYS_USER_UNION_CONFIG,     /* take the callbacks that are not null */
  ROCPROFSYS_USER_REPLACE_CONFIG,   /* take all of them */
  ROCPROFSYS_USER_INTERSECT_CONFIG, /* keep only those that are the same in both tables */
  ROCPROFSYS_USER_CONFIGURE_MODE_LAST
} rocprofsys_user_configure_mode_t;

typedef enum ROCPROFSYS_USER_ERROR {
  ROCPROFSYS_USER_SUCCESS,
  ROCPROFSYS_USER_ERROR_NO_BINDING, /* nothing is recording this process */
  ROCPROFSYS_USER_ERROR_BAD_VALUE,
  ROCPROFSYS_USER_ERROR_INVALID_CATEGORY,
  ROCPROFSYS_USER_ERROR_INTERNAL, /* the callback failed */
  ROCPROFSYS_USER_ERROR_LAST
} rocprofsys_user_error_t;

#endif
