/* Regions, progress points and trace control. Link with -lrocprof-sys-user.
 *
 * Each function returns a rocprofsys_user_error_t. When nothing records the process, they do
 * nothing and return ROCPROFSYS_USER_ERROR_NO_BINDING. */
#ifndef ROCPROFSYS_USER_H_
#define ROCPROFSYS_USER_H_

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Resume and pause collection in the whole process. */
int rocprofsys_user_start_trace(void);
int rocprofsys_user_stop_trace(void);
/* The same for the calling thread's regions and calls. */
int rocprofsys_user_start_thread_trace(void);
int rocprofsys_user_stop_thread_trace(void);

/* A region ends on the thread that began it, when the same name is popped. */
int rocprofsys_user_push_region(const char* name);
int rocprofsys_user_pop_region(const char* name);
int rocprofsys_user_push_annotated_region(const char* name, rocprofsys_annotation_t* annotations,
                                          size_t count);
int rocprofsys_user_pop_annotated_region(const char* name, rocprofsys_annotation_t* annotations,
                                         size_t count);

/* One unit of work is done: a mark on the timeline, and what causal experiments count. */
int rocprofsys_user_progress(const char* name);
int rocprofsys_user_annotated_progress(const char* name, rocprofsys_annotation_t* annotations,
                                       size_t count);

/* Changes what the functions above call; `previous` may be null. Not thread-safe. */
int rocprofsys_user_configure(rocprofsys_user_configure_mode_t mode,
                              rocprofsys_user_callbacks_t callbacks,
                              rocprofsys_user_callbacks_t* previous);
int rocprofsys_user_get_callbacks(rocprofsys_user_callbacks_t* current);

const char* rocprofsys_user_error_string(int code);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
