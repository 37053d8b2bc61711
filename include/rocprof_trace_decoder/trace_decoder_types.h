/* The records of a decoded thread trace. Names and layouts are those of AMD's
 * rocprof-trace-decoder 0.2, so programs written for that library compile and run with this one.
 * Times are shader clock cycles since the trace began. On RDNA, `cu` is the shader array in its
 * top bit and the workgroup processor below. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ROCPROFILER_TRACE_DECODER_CU_SA_SHIFT 0x7
#define ROCPROFILER_TRACE_DECODER_CU_SA_MASK 0x80
#define ROCPROFILER_TRACE_DECODER_CU_WGP_SHIFT 0x0
#define ROCPROFILER_TRACE_DECODER_CU_WGP_MASK 0x7F

typedef enum rocprofiler_thread_trace_decoder_record_type_t {
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_GFXIP, /* the pointer itself is the major version */
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_OCCUPANCY,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_PERFEVENT,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_WAVE,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INFO,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_EVENT,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_SHADERDATA,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REALTIME,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_RT_FREQUENCY, /* a uint64_t, in Hz */
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_INST_OTHER_SIMD,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_DISPATCH,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_MARKER, /* only when a record filter asks for it */
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_LAST
} rocprofiler_thread_trace_decoder_record_type_t;

typedef enum rocprofiler_thread_trace_decoder_info_t {
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_NONE,
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_DATA_LOST,
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_STITCH_INCOMPLETE,
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_WAVE_INCOMPLETE,
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_MARKER_INCOMPLETE,
  ROCPROFILER_THREAD_TRACE_DECODER_INFO_LAST
} rocprofiler_thread_trace_decoder_info_t;

/* An address in a code object's ELF file or, with id 0, in GPU memory. All zero means unknown. */
typedef struct rocprofiler_thread_trace_decoder_pc_t {
  uint64_t address;
  uint64_t code_object_id;
} rocprofiler_thread_trace_decoder_pc_t;

/* A wave starts or ends, anywhere on the shader engine. */
typedef struct rocprofiler_thread_trace_decoder_occupancy_t {
  rocprofiler_thread_trace_decoder_pc_t pc; /* the kernel's entry */
  uint64_t time;
  uint8_t reserved;
  uint8_t cu;
  uint8_t simd;
  uint8_t wave_id; /* the slot */
  uint32_t start : 1;
  uint32_t me_id : 3;
  uint32_t pipe_id : 4;
  uint32_t is_ext : 1; /* whether workgroup_id is known */
  uint32_t workgroup_id : 7;
  uint32_t cluster_id : 5;
  uint32_t _rsvd : 11;
} rocprofiler_thread_trace_decoder_occupancy_t;

/* Four streamed counters: 0 to 3 in bank 0, and 4 to 7 in bank 1. */
typedef struct rocprofiler_thread_trace_decoder_perfevent_t {
  int64_t time;
  uint16_t events0;
  uint16_t events1;
  uint16_t events2;
  uint16_t events3;
  uint8_t CU;
  uint8_t bank;
} rocprofiler_thread_trace_decoder_perfevent_t;

typedef enum rocprofiler_thread_trace_decoder_wstate_type_t {
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EMPTY,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_IDLE,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_EXEC,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_WAIT,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_STALL,
  ROCPROFILER_THREAD_TRACE_DECODER_WSTATE_LAST
} rocprofiler_thread_trace_decoder_wstate_type_t;

typedef struct rocprofiler_thread_trace_decoder_wave_state_t {
  int32_t type;
  int32_t duration;
} rocprofiler_thread_trace_decoder_wave_state_t;

typedef enum rocprofiler_thread_trace_decoder_inst_category_t {
  ROCPROFILER_THREAD_TRACE_DECODER_INST_NONE,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_SMEM,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_SALU,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_VMEM,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_FLAT,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_LDS,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_VALU,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_JUMP, /* a branch that was taken */
  ROCPROFILER_THREAD_TRACE_DECODER_INST_NEXT, /* one that was not */
  ROCPROFILER_THREAD_TRACE_DECODER_INST_IMMED,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_CONTEXT, /* time in a trap handler, or saved */
  ROCPROFILER_THREAD_TRACE_DECODER_INST_MESSAGE,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_BVH,
  ROCPROFILER_THREAD_TRACE_DECODER_INST_LAST
} rocprofiler_thread_trace_decoder_inst_category_t;

/* The wave first tried to issue at `time` and did so `stall` cycles later. `duration` is the
 * stall plus the time to issue (gfx9) or to execute (later chips). */
typedef struct rocprofiler_thread_trace_decoder_inst_t {
  uint32_t category : 8;
  uint32_t stall : 24;
  int32_t duration;
  int64_t time;
  rocprofiler_thread_trace_decoder_pc_t pc;
} rocprofiler_thread_trace_decoder_inst_t;

/* A wave on the traced compute unit. */
typedef struct rocprofiler_thread_trace_decoder_wave_t {
  uint8_t cu;
  uint8_t simd;
  uint8_t wave_id;
  uint8_t contexts;   /* context saves and restores */
  uint8_t dispatcher; /* micro engine << 4 | pipe */
  uint8_t workgroup_id;
  uint8_t cluster_id;
  uint8_t reserved;
  uint64_t size;
  int64_t begin_time;
  int64_t end_time;
  uint64_t timeline_size;
  uint64_t instructions_size;
  rocprofiler_thread_trace_decoder_wave_state_t* timeline_array;
  rocprofiler_thread_trace_decoder_inst_t* instructions_array;
} rocprofiler_thread_trace_decoder_wave_t;

/* One moment on both the shader clock and the constant-rate clock. */
typedef struct rocprofiler_thread_trace_decoder_realtime_t {
  int64_t shader_clock;
  uint64_t realtime_clock;
  uint64_t reserved;
} rocprofiler_thread_trace_decoder_realtime_t;

/* Bit numbers, not masks. */
typedef enum rocprofiler_thread_trace_decoder_shaderdata_flags_t {
  ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_IMM, /* from s_ttracedata_imm */
  ROCPROFILER_THREAD_TRACE_DECODER_SHADERDATA_FLAGS_PRIV /* from the trap handler */
} rocprofiler_thread_trace_decoder_shaderdata_flags_t;

/* A value that a wave wrote with s_ttracedata. */
typedef struct rocprofiler_thread_trace_decoder_shaderdata_t {
  int64_t time;
  uint64_t value;
  uint8_t cu;
  uint8_t simd;
  uint8_t wave_id;
  uint8_t flags;
  uint32_t reserved;
} rocprofiler_thread_trace_decoder_shaderdata_t;

/* A memory instruction of the SIMD that shares its memory pipes with the traced one. */
typedef struct rocprofiler_thread_trace_decoder_inst_other_simd_t {
  uint64_t size;
  int64_t time;
  uint16_t cycles;
  uint8_t wgp;
  uint8_t category;
} rocprofiler_thread_trace_decoder_inst_other_simd_t;

typedef enum rocprofiler_thread_trace_decoder_event_type_t {
  ROCPROF_TRACE_DECODER_EVENT_NONE,
  ROCPROF_TRACE_DECODER_EVENT_CS_PARTIAL_FLUSH,
  ROCPROF_TRACE_DECODER_EVENT_BOTTOM_OF_PIPE_TS,
  ROCPROF_TRACE_DECODER_EVENT_SAVE_CONTEXT,
  ROCPROF_TRACE_DECODER_EVENT_DISPATCH_END,
  ROCPROF_TRACE_DECODER_EVENT_CACHE_FLUSH,
  ROCPROF_TRACE_DECODER_EVENT_PACKET_LOSS,
  ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_LOAD,
  ROCPROF_TRACE_DECODER_EVENT_CODE_OBJECT_UNLOAD,
  ROCPROF_TRACE_DECODER_EVENT_TT_STALL_BEGIN,
  ROCPROF_TRACE_DECODER_EVENT_TT_STALL_END,
  ROCPROF_TRACE_DECODER_EVENT_TT_FLUSH,
  ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_BEGIN,
  ROCPROF_TRACE_DECODER_EVENT_DIDT_STALL_END,
  ROCPROF_TRACE_DECODER_EVENT_CLUSTER_BARRIER,
  ROCPROF_TRACE_DECODER_EVENT_RESERVED,
  ROCPROF_TRACE_DECODER_EVENT_GC_RINSE,
  ROCPROF_TRACE_DECODER_EVENT_SPM_SAMPLE,
  ROCPROF_TRACE_DECODER_EVENT_LAST
} rocprofiler_thread_trace_decoder_event_type_t;

typedef enum rocprofiler_thread_trace_decoder_event_flags_t {
  ROCPROF_TRACE_DECODER_EVENT_FLAGS_NONE = 0,
  ROCPROF_TRACE_DECODER_EVENT_FLAGS_PER_PIPE = 1,
  ROCPROF_TRACE_DECODER_EVENT_FLAGS_BOP = 2,
  ROCPROF_TRACE_DECODER_EVENT_FLAGS_LAST = 2
} rocprofiler_thread_trace_decoder_event_flags_t;

typedef union rocprofiler_thread_trace_decoder_event_payload_t {
  uint64_t raw;
  uint64_t code_object_id;
  struct {
    int32_t cluster_id;
    int32_t barrier_id;
  } cluster_barrier;
} rocprofiler_thread_trace_decoder_event_payload_t;

typedef struct rocprofiler_thread_trace_decoder_event_t {
  uint64_t size;
  int64_t time;
  rocprofiler_thread_trace_decoder_event_type_t type;
  uint8_t me_id;
  uint8_t pipe_id;
  uint16_t flags;
  rocprofiler_thread_trace_decoder_event_payload_t payload;
  uint64_t byte_offset;
} rocprofiler_thread_trace_decoder_event_t;

typedef enum rocprofiler_thread_trace_decoder_dispatch_flags_t {
  ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_NONE = 0,
  ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_SCALAR_CACHE_INVALIDATE = 1,
  ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_VECTOR_CACHE_INVALIDATE = 2,
  ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_IS_CTX_RESTORE = 4,
  ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_SCRATCH_ENABLED = 8,
  ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_REALTIME_TS = 16,
  ROCPROFILER_THREAD_TRACE_DECODER_DISPATCH_FLAGS_LAST = 16
} rocprofiler_thread_trace_decoder_dispatch_flags_t;

typedef struct rocprofiler_thread_trace_decoder_dispatch_t {
  uint64_t size;
  int64_t time;
  uint8_t me_id;
  uint8_t pipe_id;
  uint16_t user_sgprs;
  int flags;
  uint32_t vgprs;
  uint32_t sgprs;
  uint32_t lds_size;
  uint32_t thread_dim_x;
  uint32_t thread_dim_y;
  uint32_t thread_dim_z;
  uint64_t dispatch_pkt_addr;
  uint64_t byte_offset;
  rocprofiler_thread_trace_decoder_pc_t entry_point;
} rocprofiler_thread_trace_decoder_dispatch_t;

typedef enum rocprofiler_thread_trace_decoder_marker_kind_t {
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_KIND_UNKNOWN,
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_KIND_FUNCTION,
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_KIND_USER_SCOPE,
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_KIND_POINT,
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_KIND_LAST
} rocprofiler_thread_trace_decoder_marker_kind_t;

typedef enum rocprofiler_thread_trace_decoder_marker_flags_t {
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_FLAGS_NONE = 0,
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_FLAGS_EXIT_PREVIOUS = 1,
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_FLAGS_ENTER = 2,
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_FLAGS_NEW_WAVE = 4,   /* the first of its wave */
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_FLAGS_INCOMPLETE = 8, /* payload words are missing */
  ROCPROFILER_THREAD_TRACE_DECODER_MARKER_FLAGS_LAST = 8
} rocprofiler_thread_trace_decoder_marker_flags_t;

/* What .sqtt_funcmap says of a marker. A plain exit has that of the scope it closes. */
typedef struct rocprofiler_thread_trace_decoder_marker_metadata_t {
  uint64_t size;
  uint64_t code_object_id;
  const char* name;            /* may be NULL */
  const char* source_location; /* may be NULL */
  uint32_t marker_id;
  uint32_t marker_kind;
  uint32_t payload_count;
  uint8_t wave_size;
  uint8_t reserved[3];
} rocprofiler_thread_trace_decoder_marker_metadata_t;

typedef struct rocprofiler_thread_trace_decoder_marker_t {
  uint64_t size;
  rocprofiler_thread_trace_decoder_shaderdata_t shaderdata; /* with the corrected time */
  rocprofiler_thread_trace_decoder_pc_t kernel_entry;
  const rocprofiler_thread_trace_decoder_marker_metadata_t* metadata;
  const uint32_t* payload;
  uint32_t marker_flags;
  uint32_t payload_count;
} rocprofiler_thread_trace_decoder_marker_t;

typedef enum rocprofiler_thread_trace_decoder_record_request_flags_t {
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REQUEST_FLAGS_NONE = 0,
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REQUEST_FLAGS_IMMEDIATE = 1, /* one record a call */
  ROCPROFILER_THREAD_TRACE_DECODER_RECORD_REQUEST_FLAGS_LAST = 1
} rocprofiler_thread_trace_decoder_record_request_flags_t;

typedef struct rocprofiler_thread_trace_decoder_record_request_t {
  uint64_t size;
  rocprofiler_thread_trace_decoder_record_type_t type;
  uint32_t flags;
} rocprofiler_thread_trace_decoder_record_request_t;

typedef struct rocprofiler_thread_trace_decoder_record_filter_t {
  uint64_t size;
  const rocprofiler_thread_trace_decoder_record_request_t* records;
  uint64_t record_count;
} rocprofiler_thread_trace_decoder_record_filter_t;
