#include "agent/probes/images.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <utility>

#include "agent/agent.h"
#include "agent/fixed_text.h"
#include "agent/probes/calls.h"
#include "agent/probes/hooks.h"
#include "agent/probes/own_work.h"
#include "binary/patch/coverage_layout.h"
#include "binary/stacks/moved_code.h"

// Samplers read this, from outside the process too.
WAVEPROF_EXPORT constinit waveprof::binary::MovedCode waveprof_moved_code{};

namespace waveprof::agent::probes {
namespace {

using namespace binary::patch;

using binary::MovedCode;

constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which kernels before 5.14 refuse
constinit MovedCode& moved = waveprof_moved_code;
constinit bool is_waiting[MovedCode::kMaxImages] = {};  // for a recording to start
constinit bool has_begun = false;

char* at(const ImageHeader& image, uint64_t offset) {
  return reinterpret_cast<char*>(reinterpret_cast<uint64_t>(&image) + offset);
}

Hooks& hooks_of(const ImageHeader& image) {
  return *reinterpret_cast<Hooks*>(at(image, image.bytes));
}

std::span<Site> sites_of(const ImageHeader& image) {
  return {reinterpret_cast<Site*>(&hooks_of(image) + 1), image.sites.count};
}

std::span<MovedCode::Image> loaded() {
  return {moved.images, moved.image_count};
}

bool remember(const ImageHeader& image, uint64_t bias, bool waits) {
  moved.first_stub = reinterpret_cast<uint64_t>(waveprof_return_stubs);
  moved.return_addresses = reinterpret_cast<uint64_t>(waveprof_return_addresses);
  moved.stub_count = WAVEPROF_STUB_COUNT;
  moved.stub_bytes = WAVEPROF_STUB_BYTES;
  moved.stub_has_pushed_at = WAVEPROF_STUB_PUSHED;
  size_t index = 0;
  while (index < moved.image_count && moved.images[index].address != 0) ++index;
  if (index == MovedCode::kMaxImages) return false;
  is_waiting[index] = waits;
  moved.images[index].module_bias = bias;
  moved.images[index].address = reinterpret_cast<uint64_t>(&image);
  if (index == moved.image_count) ++moved.image_count;
  return true;
}

// Backs the counters with a file in the capture.
bool share_counters(const ImageHeader& image) {
  static constinit uint64_t files = 0;
  FixedText<PATH_MAX> path;
  path.add(part_path()).add("-").add(files++).add(kCoverageSuffix);
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  const CoverageHeader header{kCoverageMagic, kPageBytes + image.counter_bytes};
  const std::span<const char> labels = image[image.counter_labels];
  const bool is_shared =
      posix_fallocate(file, 0, header.labels_offset + labels.size()) == 0 &&
      pwrite(file, labels.data(), labels.size(), header.labels_offset) == std::ssize(labels) &&
      pwrite(file, &header, sizeof header, 0) == sizeof header &&
      mmap(at(image, image.bytes + image.site_bytes), image.counter_bytes, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_FIXED, file, kPageBytes) != MAP_FAILED;
  if (!is_shared) unlink(path.c_str());
  close(file);
  return is_shared;
}

void set_default_variables(const ImageHeader& image) {
  const std::span<const char> text = image[image.environment];
  for (size_t offset = 0; offset < text.size(); offset += std::strlen(&text[offset]) + 1) {
    const char* equals = std::strchr(&text[offset], '=');
    FixedText<NAME_MAX> name;
    setenv(name.add({&text[offset], equals}).c_str(), equals + 1, 0);
  }
}

void switch_on(const ImageHeader& image) {
  if (!std::exchange(has_begun, true)) begin_calls(image.options);
  set_default_variables(image);
  if (image.counter_bytes > 0 && !share_counters(image)) {
    warn("the coverage of a module is lost, since its file cannot be written");
  }
  hooks_of(image) = {waveprof_hook_enter_function, waveprof_hook_enter_loop,
                     waveprof_hook_leave_loop, waveprof_hook_close_abandoned};
  Site* site = sites_of(image).data();
  for (const SiteRecord& record : image[image.sites]) {
    site->resume = at(image, record.resume);
    site->name = at(image, image.names.offset + record.name);
    site++->enabled.store(true, std::memory_order_release);
  }
}

// The images of an earlier attachment stay, since threads may be inside them, but fall silent.
class Attaching : public Listener {
  void started() override {
    const OwnWork own;
    for (size_t index = 0; index < moved.image_count; ++index) {
      const auto* image = reinterpret_cast<const ImageHeader*>(moved.images[index].address.load());
      if (image == nullptr) continue;
      for (Site& site : sites_of(*image)) site.enabled = false;
      if (!std::exchange(is_waiting[index], false)) continue;
      has_begun = false;  // the newest image's options hold
      switch_on(*image);
    }
  }
};

}  // namespace

int64_t shift_of(const ImageHeader& image, uint64_t bias) {
  return reinterpret_cast<uint64_t>(&image) - (bias + image.address);
}

// Below the module first: above a program lies its heap, which must be able to grow.
ImageHeader* map_near_module(const ImageHeader& header, uint64_t bias) {
  constexpr uint64_t kStep = 4 << 20;
  const uint64_t bytes = header.mapped_bytes();
  const uint64_t start = bias + header.module_start;
  const uint64_t end = bias + header.address;
  const uint64_t slack = (INT32_MAX - (end - start) - bytes) / kPageBytes * kPageBytes;
  const auto try_at = [bytes](uint64_t address) -> ImageHeader* {
    void* wanted = reinterpret_cast<void*>(address);
    void* memory = mmap(wanted, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != wanted && memory != MAP_FAILED) munmap(memory, bytes);
    return memory == wanted ? static_cast<ImageHeader*>(memory) : nullptr;
  };
  constexpr uint64_t kLowest = 1 << 20;  // so that null pointers still fault
  for (uint64_t gap = 0; gap < slack && gap + bytes + kLowest <= start; gap += kStep) {
    if (ImageHeader* image = try_at(start - gap - bytes)) return image;
  }
  for (uint64_t gap = 0; gap < slack; gap += kStep) {
    if (ImageHeader* image = try_at(end + slack - gap)) return image;
  }
  return nullptr;
}

bool bind_image(ImageHeader& image, uint64_t bias) {
  for (const uint32_t field : image[image.module_fields]) {
    add_to_field(at(image, image.code.offset + field), -shift_of(image, bias));
  }
  return mprotect(&image, image.bytes, PROT_READ | PROT_EXEC) == 0;
}

void activate_image(const ImageHeader& image, uint64_t bias) {
  remember(image, bias, false);  // if not, only sampled stacks suffer
  switch_on(image);
}

bool activate_image_later(const ImageHeader& image, uint64_t bias) {
  static constinit Attaching attaching;
  static constinit bool is_listening = false;
  if (!std::exchange(is_listening, true)) add_listener(attaching);
  return remember(image, bias, true);
}

void forget_image(uint64_t bias) {
  for (MovedCode::Image& entry : loaded()) {
    if (entry.module_bias == bias) entry.address = 0;
  }
}

bool write_patches(std::span<const Patch> patches, uint64_t bias, int64_t shift) {
  // Pages are unlocked in runs, since a module may have data between its segments of code.
  while (!patches.empty()) {
    size_t count = 1;
    while (count < patches.size() &&
           patches[count].address / kPageBytes <= patches[count - 1].address / kPageBytes + 1) {
      ++count;
    }
    const uint64_t start = (bias + patches[0].address) / kPageBytes * kPageBytes;
    const uint64_t bytes = bias + patches[count - 1].address + patches[count - 1].length - start;
    auto* pages = reinterpret_cast<void*>(start);
    if (mprotect(pages, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
    // One call copies the pages faster than a fault on each.
    madvise(pages, bytes, kPopulateWrite);
    for (const Patch& patch : patches.first(count)) {
      std::memcpy(reinterpret_cast<void*>(bias + patch.address), patch.shifted(shift).bytes,
                  patch.length);
    }
    mprotect(pages, bytes, PROT_READ | PROT_EXEC);
    patches = patches.subspan(count);
  }
  return true;
}

}  // namespace waveprof::agent::probes
