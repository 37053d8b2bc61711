// One operation of each format of address trace. Only the first 20 lanes run them.
#include "device.h"

using Words = unsigned __attribute__((ext_vector_type(4)));
DEVICE unsigned load_record(Words buffer, unsigned index, unsigned offset, unsigned scalar_offset,
                            int cache) __asm__("llvm.amdgcn.struct.buffer.load.i32");

KERNEL kernel(unsigned* in, unsigned* out) {
  SHARED unsigned tile[64];
  const unsigned lane = LANE;
  if (lane >= 20) return;
  const auto buffer = __builtin_amdgcn_make_buffer_rsrc(in, 0, 4096, 0);
  const auto base = reinterpret_cast<unsigned long>(in);
  const Words records = {unsigned(base), unsigned(base >> 32) | 24 << 16, 4096, 0};

  unsigned sum = in[lane << 5];
  sum += __builtin_amdgcn_raw_buffer_load_b32(buffer, lane << 3, 128, 0);
  sum += load_record(records, lane, 4, 0, 0);
  tile[lane << 1] = sum;
  sum += __builtin_amdgcn_ds_bpermute((lane ^ 1) << 2, lane);
  synchronize();
  out[lane] = sum + tile[2];
}
