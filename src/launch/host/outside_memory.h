// Reads another process's memory through a cache of blocks. When the cache expires, the blocks that
// were used lately are fetched again by one system call, which is quick and nearly a snapshot.
#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "binary/stacks/process_memory.h"
#include "model/ids.h"

namespace waveprof::launch {

class OutsideMemory final : public binary::ProcessMemory {
 public:
  // A block must divide a page. It is fetched again until `rounds` stacks have not used it.
  OutsideMemory(size_t block_bytes, uint32_t rounds) : block_bytes_(block_bytes), rounds_(rounds) {}

  // Later reads are of the memory as it was at `time` or later, as thread `tid` sees it. Once the
  // process has ended, they are of what was last known.
  void expire_before(model::Time time, uint32_t tid);
  // Fetches the blocks in use now, whether or not they have expired.
  void fetch();
  // Lets the last fetch stand for `time`.
  void accept_for(model::Time time) { fetched_at_ = time; }
  // When the process's memory was last read.
  model::Time last_copy() const { return last_copy_; }
  bool read(uint64_t address, void* bytes, size_t count) override;

 private:
  struct Block {
    uint64_t address;
    uint32_t used_in_round;
    std::string bytes;  // empty where unreadable
  };

  // How many of them could be read in a row, or -1 if the process is gone.
  ssize_t copy_blocks(std::span<Block> blocks);
  Block& block_at(uint64_t address);

  size_t block_bytes_;
  uint32_t rounds_;
  uint32_t tid_ = 0;
  uint32_t round_ = 0;
  model::Time fetched_at_ = 0;
  model::Time last_copy_ = 0;
  bool has_expired_ = false;
  bool was_read_ = false;      // in this round
  std::vector<Block> blocks_;  // in the order of their first use
  std::unordered_map<uint64_t, size_t> places_;
};

}  // namespace waveprof::launch
