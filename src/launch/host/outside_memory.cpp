#include "launch/host/outside_memory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <utility>

#include "capture/clock.h"

namespace waveprof::launch {
namespace {

// Some containers deny process_vm_readv, and still allow this.
ssize_t read_through_proc(uint32_t tid, std::span<const iovec> here, std::span<const iovec> there) {
  const int file = open(fmt::format("/proc/{}/mem", tid).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  ssize_t total = 0;
  for (size_t index = 0; index < here.size(); ++index) {
    const ssize_t bytes =
        preadv(file, &here[index], 1, reinterpret_cast<off_t>(there[index].iov_base));
    if (bytes <= 0) break;
    total += bytes;
  }
  close(file);
  return total;
}

// The bytes that could be read in a row, or -1 if the process is gone.
ssize_t copy(uint32_t tid, std::span<const iovec> here, std::span<const iovec> there) {
  const ssize_t bytes =
      process_vm_readv(tid, here.data(), here.size(), there.data(), there.size(), 0);
  if (bytes >= 0 || errno == ESRCH) return bytes;
  return errno == EFAULT ? 0 : read_through_proc(tid, here, there);
}

}  // namespace

ssize_t OutsideMemory::copy_blocks(std::span<Block> blocks) {
  blocks = blocks.first(std::min<size_t>(blocks.size(), IOV_MAX));
  std::vector<iovec> here;
  std::vector<iovec> there;
  here.reserve(blocks.size());
  there.reserve(blocks.size());
  for (Block& block : blocks) {
    here.push_back({block.bytes.data(), block_bytes_});
    there.push_back({reinterpret_cast<void*>(block.address), block_bytes_});
  }
  const ssize_t bytes = copy(tid_, here, there);
  last_copy_ = capture::nanoseconds();
  return bytes < 0 ? -1 : bytes / static_cast<ssize_t>(block_bytes_);
}

void OutsideMemory::expire_before(model::Time time, uint32_t tid) {
  tid_ = tid;
  has_expired_ |= fetched_at_ < time;
  if (std::exchange(was_read_, false)) ++round_;
}

void OutsideMemory::fetch() {
  has_expired_ = false;
  fetched_at_ = capture::nanoseconds();
  const size_t before = blocks_.size();
  std::erase_if(blocks_, [this](const Block& block) {
    return block.bytes.empty() || round_ - block.used_in_round > rounds_;
  });
  const ssize_t copied = blocks_.empty() ? 0 : copy_blocks(blocks_);
  if (copied >= 0) blocks_.resize(copied);
  if (blocks_.size() == before) return;
  places_.clear();
  for (size_t place = 0; place < blocks_.size(); ++place) places_[blocks_[place].address] = place;
}

OutsideMemory::Block& OutsideMemory::block_at(uint64_t address) {
  const auto [place, is_new] = places_.try_emplace(address, blocks_.size());
  if (!is_new) return blocks_[place->second];
  blocks_.push_back({address, round_, std::string(block_bytes_, '\0')});
  if (copy_blocks({&blocks_.back(), 1}) != 1) blocks_.back().bytes.clear();
  return blocks_.back();
}

bool OutsideMemory::read(uint64_t address, void* bytes, size_t count) {
  if (address < binary::kPageBytes) return false;
  // So much would only push the useful blocks out.
  constexpr size_t kMostCachedBytes = 4096;
  if (count > kMostCachedBytes) {
    const iovec there{reinterpret_cast<void*>(address), count};
    const iovec here{bytes, count};
    return copy(tid_, {&here, 1}, {&there, 1}) == static_cast<ssize_t>(count);
  }
  if (has_expired_) fetch();
  was_read_ = true;
  for (size_t done = 0; done < count;) {
    const uint64_t offset = (address + done) % block_bytes_;
    Block& block = block_at(address + done - offset);
    if (block.bytes.empty()) return false;
    block.used_in_round = round_;
    done += block.bytes.copy(static_cast<char*>(bytes) + done, count - done, offset);
  }
  return true;
}

}  // namespace waveprof::launch
