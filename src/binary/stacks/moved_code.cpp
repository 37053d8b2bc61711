#include "binary/stacks/moved_code.h"

#include "binary/patch/image.h"

namespace waveprof::binary {
namespace {

using patch::ImageHeader;
using patch::Origin;

bool leave_stub(ProcessMemory& memory, uint64_t table, uint64_t& pc, uint64_t& sp) {
  const uint64_t offset = pc - memory.at(table + offsetof(MovedCode, first_stub));
  const uint64_t bytes = memory.at<uint16_t>(table + offsetof(MovedCode, stub_bytes));
  const uint64_t count = memory.at<uint32_t>(table + offsetof(MovedCode, stub_count));
  if (offset >= count * bytes) return false;
  const uint64_t pushed_at = memory.at<uint16_t>(table + offsetof(MovedCode, stub_has_pushed_at));
  if (offset % bytes >= pushed_at) sp += sizeof pc;
  const uint64_t return_addresses = memory.at(table + offsetof(MovedCode, return_addresses));
  pc = memory.at(return_addresses + offset / bytes * sizeof pc);
  return true;
}

// The last of `count` rows at `rows` that starts at or before `offset`.
Origin origin_of(ProcessMemory& memory, uint64_t rows, uint32_t count, uint64_t offset) {
  const auto row = [&](uint32_t index) { return memory.at<Origin>(rows + index * sizeof(Origin)); };
  uint32_t first = 0;
  for (uint32_t end = count; end - first > 1;) {
    const uint32_t middle = first + (end - first) / 2;
    (row(middle).offset <= offset ? first : end) = middle;
  }
  return row(first);
}

}  // namespace

void find_original(ProcessMemory& memory, uint64_t table, uint64_t& pc, uint64_t& sp) {
  if (leave_stub(memory, table, pc, sp)) return;
  const uint64_t count = memory.at(table + offsetof(MovedCode, image_count));
  for (uint64_t index = 0; index < count && index < MovedCode::kMaxImages; ++index) {
    const uint64_t entry = table + offsetof(MovedCode, images) + index * sizeof(MovedCode::Image);
    const uint64_t image = memory.at(entry);
    const uint64_t offset = pc - image;
    if (image == 0 || offset > UINT32_MAX) continue;
    const auto header = memory.at<ImageHeader>(image);
    if (offset - header.code.offset >= header.code.count) continue;
    const Origin origin =
        origin_of(memory, image + header.origins.offset, header.origins.count, offset);
    pc = memory.at(entry + offsetof(MovedCode::Image, module_bias)) + origin.address;
    sp += origin.pushed_bytes;
    return;
  }
}

}  // namespace waveprof::binary
