#include "analysis/memory/ledger.h"

#include <algorithm>
#include <tuple>

#include "analysis/operators/wording.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostRises = 1024;

std::vector<MemoryShare> largest_first(const std::map<std::string, uint64_t>& sums) {
  std::vector<MemoryShare> shares;
  for (const auto& [name, bytes] : sums) {
    if (!name.empty()) shares.push_back({name, bytes});
  }
  std::ranges::stable_sort(shares, std::greater(), &MemoryShare::bytes);
  return shares;
}

}  // namespace

// The newest is always there, and stays once its turn has come.
void Rises::add(model::Time time, uint64_t number, Holding held) {
  most_ = {std::max(most_.bytes, held.bytes), std::max(most_.blocks, held.blocks)};
  if (count_ > 0 && (count_ - 1) % stride_ != 0) rises_.pop_back();
  ++count_;
  rises_.push_back({time, number, most_});
  if (rises_.size() <= kMostRises || (count_ - 1) % stride_ != 0) return;
  for (size_t i = 0; 2 * i < rises_.size(); ++i) rises_[i] = rises_[2 * i];
  rises_.resize(kMostRises / 2 + 1);
  stride_ *= 2;
}

Holding Rises::most_before(model::Time time) const {
  const auto later = std::ranges::lower_bound(rises_, time, {}, &Rise::time);
  return later == rises_.begin() ? Holding{} : later[-1].most;
}

Ledger::Block& Ledger::block_at(uint64_t address) {
  const auto [place, is_new] = addresses_.number(address);
  return is_new ? blocks_.emplace_back() : blocks_[place];
}

Holding& Ledger::change(Account& account) const {
  if (std::exchange(account.peak_number, peak_number_) != peak_number_) {
    account.at_peak = account.now;
  }
  return account.now;
}

Ledger::Account& Ledger::hold(Block& block, uint64_t bytes, OriginId origin) {
  const auto [place, is_new] = origins_.number(origin);
  Account& account = is_new ? accounts_.emplace_back(Account{origin}) : accounts_[place];
  block = {bytes, place, generation_};
  for (Holding* sum : {&change(account), &total_}) *sum = {sum->bytes + bytes, sum->blocks + 1};
  return account;
}

void Ledger::free(Block& block) {
  if (!is_held(block)) return;
  model::Time& first_free = accounts_[block.account].first_free;
  if (first_free == 0) first_free = rises_of_all_.last_allocation();
  for (Holding* sum : {&change(accounts_[block.account]), &total_}) {
    *sum = {sum->bytes - block.bytes, sum->blocks - 1};
  }
  block = {};
}

void Ledger::allocate(model::Time time, uint64_t address, uint64_t bytes, OriginId origin) {
  Block& block = block_at(address);
  free(block);  // if that went unseen
  Account& account = hold(block, bytes, origin);
  account.rises.note_allocation(time, ++allocations_, account.now);
  rises_of_all_.note_allocation(time, allocations_, total_);
}

void Ledger::forget_all() {
  for (Account& account : accounts_) change(account) = {};
  total_ = {};
  ++generation_;
}

Ledger::Holdings Ledger::holdings_now() const {
  Holdings holdings;
  for (const Account& account : accounts_) {
    if (account.now.bytes > 0) holdings.emplace_back(account.origin, account.now);
  }
  return holdings;
}

Ledger::Holdings Ledger::holdings_at_peak() const {
  Holdings holdings;
  for (const Account& account : accounts_) {
    const Holding& held = account.peak_number == peak_number_ ? account.at_peak : account.now;
    if (held.bytes > 0) holdings.emplace_back(account.origin, held);
  }
  return holdings;
}

MemoryHolders describe_holders(const Ledger::Holdings& holdings, MemoryLevel level,
                               const Origins& origins) {
  std::map<std::tuple<std::string, std::string, std::string, std::string>, MemoryOwner> owners;
  std::map<std::string, uint64_t> kinds;
  std::map<std::string, uint64_t> modules;
  std::map<std::string, uint64_t> lines;
  uint64_t known_bytes = 0;
  for (const auto& [origin, held] : holdings) {
    const MemoryOwner part = origins.describe(origin);
    const std::string common = without_layer_numbers(part.module);
    MemoryOwner& owner =
        owners.try_emplace({part.kind, common + part.name, part.line, part.user_line}, part)
            .first->second;
    if (owner.module != part.module) owner.module = common;
    owner.bytes += held.bytes;
    owner.blocks += held.blocks;
    kinds[part.kind] += held.bytes;
    modules[part.module] += held.bytes;
    lines[part.line] += held.bytes;
    known_bytes += held.bytes;
  }
  MemoryHolders holders{level};
  for (auto& [key, owner] : owners) {
    owner.name = name_of_owner(owner);
    holders.owners.push_back(std::move(owner));
  }
  if (level.used_bytes > known_bytes) {
    kinds[kUnrecordedMemory] = level.used_bytes - known_bytes;
    holders.owners.push_back({.name = "allocated before the recording, or in a pause",
                              .kind = kUnrecordedMemory,
                              .bytes = level.used_bytes - known_bytes});
  }
  std::ranges::stable_sort(holders.owners, std::greater(), &MemoryOwner::bytes);
  holders.kinds = largest_first(kinds);
  holders.modules = largest_first(modules);
  holders.lines = largest_first(lines);
  return holders;
}

}  // namespace waveprof::analysis
