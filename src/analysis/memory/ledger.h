// Follows the blocks of one allocator, in order of time and at a constant cost for each. Its size
// grows with the number of addresses and origins, not of events.
#pragma once

#include <vector>

#include "analysis/memory/origins.h"

namespace waveprof::analysis {

struct Holding {
  uint64_t bytes = 0;
  uint64_t blocks = 0;
};

// When something held more than ever before. A long history is thinned out evenly.
class Rises {
 public:
  struct Rise {
    model::Time time;
    uint64_t number;  // of the allocation, among all of the ledger's
    Holding most;
  };

  void note_allocation(model::Time time, uint64_t number, Holding held) {
    last_allocation_ = time;
    if (held.bytes > most_.bytes || held.blocks > most_.blocks) add(time, number, held);
  }

  std::span<const Rise> all() const { return rises_; }
  Holding most_before(model::Time time) const;
  model::Time last_allocation() const { return last_allocation_; }

 private:
  void add(model::Time time, uint64_t number, Holding held);

  Holding most_;
  model::Time last_allocation_ = 0;
  std::vector<Rise> rises_;
  uint64_t count_ = 0;
  uint64_t stride_ = 1;
};

class Ledger {
 public:
  struct Account {
    OriginId origin{};
    Holding now;
    Rises rises;
    model::Time first_free = 0;  // roughly; 0 if it has freed nothing
    // What it held at the peak of that number. It is noted at the first change after the peak.
    Holding at_peak;
    uint64_t peak_number = 0;
  };
  using Holdings = std::vector<std::pair<OriginId, Holding>>;

  void allocate(model::Time time, uint64_t address, uint64_t bytes, OriginId origin);
  void free(uint64_t address) { free(block_at(address)); }
  // Moves a block to the origin that `choose` makes of its own. An unknown one is added.
  void identify(uint64_t address, uint64_t bytes, const auto& choose) {
    Block& block = block_at(address);
    const bool is_known = is_held(block);
    const OriginId origin = choose(is_known ? accounts_[block.account].origin : OriginId{});
    if (is_known) bytes = block.bytes;
    free(block);
    hold(block, bytes, origin);
  }
  // Takes the allocator's own total. If the blocks add up to more, some frees are missing, and as
  // nothing says which, all the blocks are forgotten.
  void check_against(uint64_t used_bytes) {
    if (total_.bytes > used_bytes) [[unlikely]] {
      forget_all();
    }
  }
  void mark_peak() { ++peak_number_; }

  uint64_t allocations() const { return allocations_; }
  std::span<const Account> accounts() const { return accounts_; }
  const Rises& rises_of_all() const { return rises_of_all_; }
  Holdings holdings_now() const;
  Holdings holdings_at_peak() const;

 private:
  struct Block {
    uint64_t bytes = 0;
    uint32_t account = 0;
    uint32_t generation = 0;  // the ledger's, while it is held
  };

  bool is_held(const Block& block) const { return block.generation == generation_; }
  Block& block_at(uint64_t address);
  Account& hold(Block& block, uint64_t bytes, OriginId origin);
  void free(Block& block);
  Holding& change(Account& account) const;
  void forget_all();

  FlatIndex<uint64_t> addresses_;
  std::vector<Block> blocks_;
  FlatIndex<OriginId> origins_;
  std::vector<Account> accounts_;
  Holding total_;
  Rises rises_of_all_;
  uint64_t allocations_ = 0;
  uint64_t peak_number_ = 0;
  uint32_t generation_ = 1;
};

// What the holdings do not account for of the level is an owner too.
MemoryHolders describe_holders(const Ledger::Holdings& holdings, MemoryLevel level,
                               const Origins& origins);

}  // namespace waveprof::analysis
