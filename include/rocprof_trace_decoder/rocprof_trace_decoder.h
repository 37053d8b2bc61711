/* librocprof-trace-decoder.so: waveprof's thread-trace decoder behind the C interface of AMD's
 * library. Any thread may call any function; calls on one handle take turns. Callbacks run on the
 * calling thread, and must not use the handle that they were called for. */
#pragma once

#include "trace_decoder_types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ROCPROF_TRACE_DECODER_API __attribute__((visibility("default")))

typedef enum rocprofiler_thread_trace_decoder_status_t {
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED,
  ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST
} rocprofiler_thread_trace_decoder_status_t;

/* Takes `count` records, valid during the call. Anything but SUCCESS ends the parse with that
 * status. Ignore types that you do not know. */
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_trace_callback_t)(
    rocprofiler_thread_trace_decoder_record_type_t type, void* records, uint64_t count,
    void* userdata);

/* Writes the text of the instruction at `pc`, the text's length to `size`, and the instruction's
 * length in bytes to `memory_size`. `size` arrives as the room in `text`: if that is too little,
 * store what is needed and return OUT_OF_RESOURCES. */
typedef rocprofiler_thread_trace_decoder_status_t (*rocprof_trace_decoder_isa_callback_t)(
    char* text, uint64_t* memory_size, uint64_t* size, rocprofiler_thread_trace_decoder_pc_t pc,
    void* userdata);

/* Supplies the next stream, or the next piece of one, and returns non-zero; or returns 0. */
typedef uint64_t (*rocprof_trace_decoder_se_data_callback_t)(uint8_t** buffer, uint64_t* size,
                                                             void* userdata);

typedef struct {
  uint64_t handle;
} rocprof_trace_decoder_handle_t;

typedef struct {
  uint64_t size;
  uint32_t major;
  uint32_t minor;
  uint32_t patch;
} rocprof_trace_decoder_version_t;

/* The version of AMD's interface that is implemented. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_get_version(rocprof_trace_decoder_version_t* version);

ROCPROF_TRACE_DECODER_API const char* rocprof_trace_decoder_get_info_string(
    rocprofiler_thread_trace_decoder_info_t info);

ROCPROF_TRACE_DECODER_API const char* rocprof_trace_decoder_get_status_string(
    rocprofiler_thread_trace_decoder_status_t status);

/* Decodes without a handle. All three callbacks get `userdata`. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_parse_data(rocprof_trace_decoder_se_data_callback_t se_data_callback,
                                 rocprof_trace_decoder_trace_callback_t trace_callback,
                                 rocprof_trace_decoder_isa_callback_t isa_callback, void* userdata);

ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_create_handle(rocprof_trace_decoder_handle_t* handle);

ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_destroy_handle(rocprof_trace_decoder_handle_t handle);

/* Keeps a copy of a code object, for its instructions and marker names. The load range serves
 * traces that do not announce their code objects. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_codeobj_load(rocprof_trace_decoder_handle_t handle, uint64_t load_id,
                                   uint64_t load_addr, uint64_t load_size, const void* data,
                                   uint64_t data_size);

ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_codeobj_unload(rocprof_trace_decoder_handle_t handle, uint64_t load_id);

/* Takes instructions from `callback` instead of the code objects. NULL undoes that. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_set_isa_callback(rocprof_trace_decoder_handle_t handle,
                                       rocprof_trace_decoder_isa_callback_t callback,
                                       void* userdata);

/* Takes streams from `callback` instead of the buffer given to parse. NULL undoes that. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_set_se_data_callback(rocprof_trace_decoder_handle_t handle,
                                           rocprof_trace_decoder_se_data_callback_t callback,
                                           void* userdata);

/* Chooses the types of record to deliver. NULL gives all but MARKER. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_set_record_filter(
    rocprof_trace_decoder_handle_t handle,
    const rocprofiler_thread_trace_decoder_record_filter_t* filter);

/* Decodes one shader engine's stream. NOT_IMPLEMENTED means that the chip is not supported, or
 * that a code object had to be disassembled and no LLVM that knows the chip was found. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t rocprof_trace_decoder_parse(
    rocprof_trace_decoder_handle_t handle, const void* data, uint64_t data_size,
    rocprof_trace_decoder_trace_callback_t trace_callback, void* userdata);

/* Delivers only the events and dispatches of a chunk, with time 0. Chunk 0 has the stream's
 * header; any other must follow the scan of the one before it, and start with a token. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_quick_scan(rocprof_trace_decoder_handle_t handle, uint64_t chunk_index,
                                 const void* data, uint64_t data_size,
                                 rocprof_trace_decoder_trace_callback_t trace_callback,
                                 void* userdata);

/* Makes the tokens that start in [offset_begin, offset_end) of a chunk into a stream that decodes
 * alone. `size_out` arrives as the room in `data_out` and leaves as the size needed. */
ROCPROF_TRACE_DECODER_API rocprofiler_thread_trace_decoder_status_t
rocprof_trace_decoder_build_standalone(rocprof_trace_decoder_handle_t handle, uint64_t chunk_index,
                                       const void* data, uint64_t data_size, uint64_t offset_begin,
                                       uint64_t offset_end, void* data_out, uint64_t* size_out);

#ifdef __cplusplus
}
#endif
