/* Uses the C interface as rocprofiler-sdk does, and prints what it gets. Every address of the
 * program holds a v_mov_b32, but for LAST, which holds s_endpgm.
 *
 *   stateless STREAM PIECE_SIZE LAST    parse_data, with the stream in pieces
 *   cut STREAM SECOND_CHUNK LAST        quick_scan in two chunks, then the last dispatch alone
 */
#include <inttypes.h>
#include <rocprof_trace_decoder/rocprof_trace_decoder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STATUS(name) ROCPROFILER_THREAD_TRACE_DECODER_STATUS_##name
#define RECORD(name) ROCPROFILER_THREAD_TRACE_DECODER_RECORD_##name
#define EXPECT(status, call) \
  if ((call) != STATUS(status)) exit(printf("not " #status ": " #call "\n") > 0)

typedef rocprofiler_thread_trace_decoder_status_t status_t;

static uint8_t stream[1 << 16];
static uint64_t stream_size, piece_size, given, last_address, dispatch_offset;

static uint64_t give_piece(uint8_t** buffer, uint64_t* size, void* unused) {
  (void)unused;
  const uint64_t left = stream_size - given;
  *buffer = stream + given;
  *size = left < piece_size ? left : piece_size;
  given += *size;
  return left;
}

/* Longer than the library's first buffer. */
static status_t give_instruction(char* text, uint64_t* memory_size, uint64_t* size,
                                 rocprofiler_thread_trace_decoder_pc_t pc, void* unused) {
  (void)unused;
  const uint64_t room = *size;
  *size = 300;
  *memory_size = 4;
  if (room <= *size) return STATUS(ERROR_OUT_OF_RESOURCES);
  sprintf(text, "%-300s", pc.address == last_address ? "s_endpgm" : "v_mov_b32 v0, v1");
  return STATUS(SUCCESS);
}

static status_t print_records(rocprofiler_thread_trace_decoder_record_type_t type, void* records,
                              uint64_t count, void* unused) {
  (void)unused;
  if (type == RECORD(GFXIP)) printf("gfx %" PRIuPTR "\n", (uintptr_t)records);
  for (uint64_t i = 0; i < count; ++i) {
    if (type == RECORD(INFO)) {
      const rocprofiler_thread_trace_decoder_info_t* infos = records;
      puts(rocprof_trace_decoder_get_info_string(infos[i]));
    } else if (type == RECORD(DISPATCH)) {
      const rocprofiler_thread_trace_decoder_dispatch_t* dispatches = records;
      dispatch_offset = dispatches[i].byte_offset;
      printf("dispatch %" PRIu64 ":%" PRIu64 "\n", dispatches[i].entry_point.code_object_id,
             dispatches[i].entry_point.address);
    } else if (type == RECORD(WAVE)) {
      const rocprofiler_thread_trace_decoder_wave_t* wave = records;
      printf("wave of %" PRId64 " cycles:", wave[i].end_time - wave[i].begin_time);
      for (uint64_t j = 0; j < wave[i].instructions_size; ++j) {
        printf(" %" PRIu64, wave[i].instructions_array[j].pc.address);
      }
      puts("");
    }
  }
  return STATUS(SUCCESS);
}

static void cut_last_dispatch(uint64_t first_size) {
  static uint8_t cut[1 << 16];
  const uint8_t* second = stream + first_size;
  const uint64_t size = stream_size - first_size;
  uint64_t room = 0;
  rocprof_trace_decoder_handle_t handle;
  EXPECT(SUCCESS, rocprof_trace_decoder_create_handle(&handle));
  EXPECT(ERROR_INVALID_ARGUMENT,
         rocprof_trace_decoder_quick_scan(handle, 1, second, size, print_records, NULL));
  EXPECT(SUCCESS,
         rocprof_trace_decoder_quick_scan(handle, 0, stream, first_size, print_records, NULL));
  EXPECT(SUCCESS, rocprof_trace_decoder_quick_scan(handle, 1, second, size, print_records, NULL));
  EXPECT(ERROR_OUT_OF_RESOURCES, rocprof_trace_decoder_build_standalone(
                                     handle, 1, second, size, dispatch_offset, size, cut, &room));
  EXPECT(SUCCESS, rocprof_trace_decoder_build_standalone(handle, 1, second, size, dispatch_offset,
                                                         size, cut, &room));
  EXPECT(SUCCESS, rocprof_trace_decoder_set_isa_callback(handle, give_instruction, NULL));
  EXPECT(SUCCESS, rocprof_trace_decoder_parse(handle, cut, room, print_records, NULL));
  EXPECT(SUCCESS, rocprof_trace_decoder_destroy_handle(handle));
  EXPECT(ERROR_INVALID_ARGUMENT,
         rocprof_trace_decoder_parse(handle, cut, room, print_records, NULL));
}

int main(int argc, char** argv) {
  FILE* file = argc == 5 ? fopen(argv[2], "rb") : NULL;
  if (file == NULL) return 2;
  stream_size = fread(stream, 1, sizeof stream, file);
  piece_size = strtoull(argv[3], NULL, 0);
  last_address = strtoull(argv[4], NULL, 0);

  rocprof_trace_decoder_version_t version;
  EXPECT(SUCCESS, rocprof_trace_decoder_get_version(&version));
  printf("version %u.%u.%u\n", version.major, version.minor, version.patch);
  if (strcmp(argv[1], "cut") == 0) {
    cut_last_dispatch(piece_size);
  } else {
    EXPECT(SUCCESS,
           rocprof_trace_decoder_parse_data(give_piece, print_records, give_instruction, NULL));
  }
  return 0;
}
