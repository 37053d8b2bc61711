#include "binary/patch/image_builder.h"

#include <elf.h>

#include <algorithm>

#include "base/error.h"

namespace waveprof::binary::patch {
namespace {

// After these return, calls that were open below them may be gone without having returned.
constexpr std::string_view kResumingFunctions[] = {"__cxa_begin_catch", "setjmp",      "_setjmp",
                                                   "sigsetjmp",         "__sigsetjmp", "getcontext",
                                                   "swapcontext"};

void want_jumps_to(const Body& body, uint32_t step, std::vector<uint32_t>& wanted) {
  for (const Edge& jump : body.jumps_to(step)) wanted.push_back(jump.from);
}

// With its back edges moved too, a loop passes its entry probe once. A loop without calls moves
// whole, so that it does not jump between its two copies on every turn.
void want_loop(const Body& body, const Loop& loop, std::vector<uint32_t>& wanted) {
  const std::vector<Step>& steps = body.steps();
  const auto is_call = [&](uint32_t step) { return steps[step].instruction.is_call(); };
  if (std::none_of(loop.steps.begin(), loop.steps.end(), is_call)) {
    wanted.insert(wanted.end(), loop.steps.begin(), loop.steps.end());
  }
  for (const uint32_t entry : loop.entries) {
    wanted.push_back(entry);
    want_jumps_to(body, entry, wanted);
    if (!steps[entry].follows || steps[entry].is_pinned) continue;
    if (std::binary_search(loop.steps.begin(), loop.steps.end(), entry - 1)) {
      wanted.push_back(entry - 1);
    }
  }
  wanted.insert(wanted.end(), loop.exits.begin(), loop.exits.end());
}

void want_spare_bytes(const Body& body, std::vector<uint32_t>& wanted) {
  const std::vector<Step>& steps = body.steps();
  const uint64_t end = steps[0].address + 3 * kNearJumpBytes;
  for (uint32_t step = 0; steps[step].address < end && !steps[step].instruction.is_call(); ++step) {
    wanted.push_back(step);
    if (!body.touches_next(step)) break;
  }
}

template <class Row, class Rows>
void append_table(std::string& image, ImageTable<Row>& table, const Rows& rows) {
  image.resize(align_up(image.size(), alignof(Row)));
  table = {static_cast<uint32_t>(image.size()), static_cast<uint32_t>(rows.size())};
  image.append(reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row));
}

uint64_t first_address(const ElfFile& file) {
  return file.find_segment(PT_LOAD)->address / kPageBytes * kPageBytes;
}

}  // namespace

uint64_t image_address(const ElfFile& file) {
  uint64_t end = 0;
  for (const Segment& segment : file.segments()) {
    if (segment.type == PT_LOAD) end = std::max(end, segment.address + segment.memory_size);
  }
  return align_up(end, kPageBytes) + kPageBytes;
}

bool is_library(const ElfFile& file) {
  return file.header().type == ET_DYN && file.find_segment(PT_INTERP) == nullptr;
}

ImageBuilder::ImageBuilder(const CodeMap& map)
    : map_(map),
      address_(image_address(map.file())),
      trampolines_(address_),
      resuming_targets_(map.call_targets_of(kResumingFunctions)) {}

ProbeResult ImageBuilder::add(const Function& function, const ProbeRequest& request) {
  // Most functions need one probe, and only their first few instructions matter for that.
  constexpr uint64_t kPrologueBytes = 20;
  const bool needs_entry_only = !request.time_loops && request.coverage != Coverage::kBasicBlock &&
                                !(request.time_calls && may_resume(function));
  if (needs_entry_only && function.private_bytes() >= kPrologueBytes) {
    const ProbeResult result = add_body(Body(function, kPrologueBytes), request);
    if (result.is_placed) return result;
  }
  return add_body(Body(function), request);
}

bool ImageBuilder::is_resuming_call(uint64_t target) const {
  return std::find(resuming_targets_.begin(), resuming_targets_.end(), target) !=
         resuming_targets_.end();
}

void ImageBuilder::add_resume_points(const Body& body, std::vector<Probe>& probes) const {
  const std::vector<Step>& steps = body.steps();
  for (uint32_t index = 1; index < steps.size(); ++index) {
    const Step& call = steps[index - 1];
    if (call.instruction.is_call() && call.instruction.relative_at != 0 && steps[index].follows &&
        is_resuming_call(call.target())) {
      probes.push_back({index, Probe::kCloseAbandoned});
    }
  }
}

bool ImageBuilder::may_resume(const Function& function) const {
  if (resuming_targets_.empty()) return false;
  for (const Piece* piece : function.pieces) {
    for (const uint64_t target : piece->scan.calls) {
      if (is_resuming_call(target)) return true;
    }
  }
  return false;
}

ProbeResult ImageBuilder::add_body(const Body& body, const ProbeRequest& request) {
  std::vector<Loop> loops = request.time_loops ? body.outer_loops() : std::vector<Loop>();
  std::vector<Probe> probes;
  if (request.time_calls) add_resume_points(body, probes);
  if (request.coverage == Coverage::kBasicBlock) {
    for (const uint32_t step : body.block_starts()) probes.push_back({step, Probe::kCountBlock});
  }
  // A jump back to the entry is no call, so it must lead past the probe.
  std::vector<uint32_t> wanted{0};
  want_jumps_to(body, 0, wanted);
  for (const Probe& probe : probes) wanted.push_back(probe.step);
  for (const Loop& loop : loops) want_loop(body, loop, wanted);
  if (request.spares_bytes) want_spare_bytes(body, wanted);

  Displacement displacement = displace(body, std::move(wanted), spare_);
  const auto all_moved = [&](const std::vector<uint32_t>& steps) {
    return std::all_of(steps.begin(), steps.end(),
                       [&](uint32_t step) { return displacement.moved[step]; });
  };
  if (!displacement.moved[0]) return {};
  for (const Edge& jump : body.jumps_to(0)) {
    if (!displacement.moved[jump.from]) return {};
  }
  ProbeResult result{.is_placed = true};
  result.skipped_loops = std::erase_if(
      loops, [&](const Loop& loop) { return !all_moved(loop.entries) || !all_moved(loop.exits); });
  std::erase_if(probes, [&](const Probe& probe) {
    result.skipped_blocks += probe.kind == Probe::kCountBlock && !displacement.moved[probe.step];
    return !displacement.moved[probe.step];
  });
  add_sites(body, request, loops, probes);
  std::sort(probes.begin(), probes.end());
  trampolines_.add_function(body, displacement, probes, loops);
  spare_.add_all(displacement.left_over);
  return result;
}

void ImageBuilder::add_sites(const Body& body, const ProbeRequest& request,
                             std::vector<Loop>& loops, std::vector<Probe>& probes) {
  const auto counter_at = [&](uint32_t step) {
    return add_counter(request.label_counter(body.steps()[step].address));
  };
  for (Probe& probe : probes) {
    if (probe.kind == Probe::kCountBlock) probe.index = counter_at(probe.step);
  }
  if (request.coverage == Coverage::kFunction) {
    probes.push_back({0, Probe::kCountCall, counter_at(0)});
  }
  if (request.time_calls) probes.push_back({0, Probe::kEnterFunction, add_site(request.name)});
  for (const Loop& loop : loops) {
    const uint32_t site = add_site(request.name_loop(body, loop, &loop - loops.data()));
    for (const uint32_t step : loop.entries) probes.push_back({step, Probe::kEnterLoop, site});
    for (const uint32_t step : loop.exits) probes.push_back({step, Probe::kLeaveLoop, site});
  }
}

void ImageBuilder::skip(const Function& function, bool spares_bytes) {
  const bool can_move = function.hazard == Hazard::kNone;
  const ProbeRequest no_probes{.time_calls = false, .spares_bytes = true};
  if (spares_bytes && can_move && add(function, no_probes).is_placed) return;
  for (const Piece* piece : function.pieces) spare_.add(piece->end, piece->padding_end);
}

uint32_t ImageBuilder::add_site(std::string_view name) {
  trampolines_.sites.push_back({.name = static_cast<uint32_t>(names_.size())});
  names_.append(name) += '\0';
  return trampolines_.sites.size() - 1;
}

uint32_t ImageBuilder::add_counter(const std::string& label) {
  counter_labels_.append(label) += '\n';
  return counter_count_++;
}

std::string ImageBuilder::finish(const RuntimeOptions& options,
                                 const std::vector<std::string>& environment) {
  Trampolines& made = trampolines_;
  std::sort(made.patches.begin(), made.patches.end(),
            [](const Patch& a, const Patch& b) { return a.address < b.address; });
  std::string defaults;
  for (const std::string& variable : environment) defaults.append(variable) += '\0';

  ImageHeader header{.magic = kImageMagic,
                     .version = kImageVersion,
                     .address = address_,
                     .module_start = first_address(map_.file()),
                     .is_library = is_library(map_.file()),
                     .options = options};
  std::string image(Trampolines::kCodeOffset, '\0');
  append_table(image, header.code, made.code);
  append_table(image, header.module_fields, made.module_fields);
  append_table(image, header.patches, made.patches);
  append_table(image, header.origins, made.origins);
  append_table(image, header.sites, made.sites);
  append_table(image, header.names, names_);
  append_table(image, header.counter_labels, counter_labels_);
  append_table(image, header.environment, defaults);
  image.resize(align_up(image.size(), kPageBytes));
  header.bytes = image.size();
  header.site_bytes = align_up(sizeof(Hooks) + made.sites.size() * sizeof(Site), kPageBytes);
  header.counter_bytes = align_up(counter_count_ * sizeof(uint64_t), kPageBytes);
  if (address_ + image.size() + header.site_bytes + header.counter_bytes - header.module_start >
      INT32_MAX) {
    fail("{} spans more than 2 GB with its probes, which is out of a jump's reach",
         map_.file().name());
  }
  made.bind(header.bytes, header.bytes + header.site_bytes);
  std::copy(made.code.begin(), made.code.end(), image.begin() + header.code.offset);
  std::memcpy(image.data(), &header, sizeof header);
  return image;
}

}  // namespace waveprof::binary::patch
