// Apart from call_frames.cpp, so that the agent can link that without libelf.
#include <elf.h>

#include "binary/call_frames.h"
#include "binary/elf_file.h"

namespace waveprof::binary {

CallFrames CallFrames::of(const ElfFile& file) {
  if (const Segment* index = file.find_segment(PT_GNU_EH_FRAME)) {
    if (const Segment* loaded = file.segment_at(index->address)) {
      const CallFrames frames(loaded->bytes, loaded->address, index->address);
      if (!frames.bytes_from(frames.first_record_).empty()) return frames;
    }
  }
  CallFrames frames;
  if (const Section* section = file.find_section(".eh_frame")) {
    frames.bytes_ = section->bytes;
    frames.address_ = section->address;
    frames.first_record_ = section->address;
  }
  return frames;
}

}  // namespace waveprof::binary
