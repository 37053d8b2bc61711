#include "binary/patch/trampolines.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace waveprof::binary::patch {
namespace {

// Probes inside a function step over the red zone, and then save one word.
constexpr uint16_t kRedZone = 128;
constexpr uint16_t kProbeFrame = kRedZone + 8;

uint32_t site_offset(uint32_t site) {
  return sizeof(Hooks) + site * sizeof(Site);
}

}  // namespace

void Trampolines::put(std::initializer_list<uint8_t> bytes) {
  for (const uint8_t byte : bytes) code.push_back(byte);
}

uint32_t Trampolines::put_distance(uint64_t image_offset, uint32_t bytes_after) {
  const uint32_t field = code.size();
  put({0, 0, 0, 0});
  add_to_field(&code[field], image_offset - here() - bytes_after);
  return field;
}

void Trampolines::put_module_distance(uint64_t address, uint32_t bytes_after) {
  module_fields.push_back(put_distance(address - image_address_, bytes_after));
}

void Trampolines::put_data_distance(uint32_t offset, uint32_t bytes_after) {
  data_fields_.push_back(put_distance(offset, bytes_after));
}

void Trampolines::put_jump_target(uint32_t from, uint32_t to, uint64_t address) {
  if (to != kNoStep && displacement_->moved[to]) {
    pending_.push_back({put_distance(0), from, to});
  } else {
    put_module_distance(address);
  }
}

void Trampolines::stand_for(uint64_t address, uint16_t pushed_bytes, bool is_copy) {
  origins.push_back({address, here(), pushed_bytes, is_copy});
}

void Trampolines::add_function(const Body& body, const Displacement& displacement,
                               std::span<const Probe> probes, std::span<const Loop> loops) {
  const std::vector<Step>& steps = body.steps();
  displacement_ = &displacement;
  labels_.assign(steps.size(), {});
  for (size_t loop = 0; loop < loops.size(); ++loop) {
    for (const uint32_t step : loops[loop].steps) labels_[step].loop = loop + 1;
  }
  auto probe = probes.begin();
  const auto add_probes = [&](uint32_t step, Probe::Kind last) {
    for (; probe != probes.end() && probe->step == step && probe->kind <= last; ++probe) {
      add_probe(*probe, body);
    }
    return here();
  };
  code.resize(align_up(code.size(), 16), 0xcc);
  for (uint32_t index = 0; index < steps.size(); ++index) {
    if (!displacement.moved[index]) continue;
    const Step& step = steps[index];
    labels_[index].door = here();
    labels_[index].from_function = add_probes(index, Probe::kCountCall);
    labels_[index].from_loop = add_probes(index, Probe::kEnterLoop);
    add_probes(index, Probe::kCountBlock);
    add_copy(index, step);
    if (!step.instruction.goes_on() || step.instruction.is_call()) continue;
    const uint32_t next = body.touches_next(index) ? index + 1 : kNoStep;
    const bool skips_probe = probe != probes.end() && probe->step == next &&
                             probe->kind == Probe::kEnterLoop &&
                             labels_[index].loop == labels_[next].loop;
    if (next != kNoStep && displacement.moved[next] && !skips_probe) continue;
    stand_for(step.end());
    put({kNearJump});
    put_jump_target(index, next, step.end());
  }
  for (const PendingJump& jump : std::exchange(pending_, {})) {
    const Labels& to = labels_[jump.to];
    add_to_field(&code[jump.field],
                 labels_[jump.from].loop == to.loop ? to.from_loop : to.from_function);
  }
  for (const Door& door : displacement.doors) add_door(steps[door.step].address, door);
}

void Trampolines::add_probe(const Probe& probe, const Body& body) {
  const uint64_t address = body.steps()[probe.step].address;
  stand_for(address);
  switch (probe.kind) {
    case Probe::kEnterFunction:
      return add_function_entry(probe.index);
    case Probe::kCountCall:
      return add_count(address, probe.index, false);
    case Probe::kEnterLoop:
      return add_hook_call(address, offsetof(Hooks, enter_loop), probe.index);
    case Probe::kLeaveLoop:
      return add_hook_call(address, offsetof(Hooks, leave_loop), probe.index);
    case Probe::kCloseAbandoned:
      return add_hook_call(address, offsetof(Hooks, close_abandoned), probe.index);
    case Probe::kCountBlock:
      return add_count(address, probe.index, body.flags_matter_at(probe.step));
  }
}

// At a function's entry, the flags and the red zone hold nothing.
void Trampolines::add_function_entry(uint32_t site) {
  put({0x80, 0x3d});  // cmpb $0, enabled(%rip)
  put_data_distance(site_offset(site) + offsetof(Site, enabled), 1);
  put({0x00});
  put({0x74, 18});                      // je resume
  put({0x48, 0x89, 0x44, 0x24, 0xf8});  // mov %rax, -8(%rsp)
  put({0x48, 0x8d, 0x05});              // lea site(%rip), %rax
  put_data_distance(site_offset(site));
  put({0xff, 0x25});  // jmp *hook(%rip)
  put_data_distance(offsetof(Hooks, enter_function));
  sites[site].resume = here();
}

void Trampolines::add_hook_call(uint64_t address, uint32_t hook, uint32_t site) {
  put({0x48, 0x8d, 0x64, 0x24, 0x80});  // lea -128(%rsp), %rsp
  stand_for(address, kRedZone);
  put({0x51});  // push %rcx
  stand_for(address, kProbeFrame);
  put({0x48, 0x8b, 0x0d});  // mov hook(%rip), %rcx
  put_data_distance(hook);
  put({0xe3, 14});          // jrcxz done
  put({0x48, 0x8d, 0x0d});  // lea site(%rip), %rcx
  put_data_distance(site_offset(site));
  put({0xff, 0x15});  // call *hook(%rip)
  put_data_distance(hook);
  // Unwinders look one byte before a return address.
  stand_for(address + 1, kProbeFrame);
  put({0x90});
  stand_for(address, kProbeFrame);
  put({0x59});  // done: pop %rcx
  stand_for(address, kRedZone);
  put({0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0});  // lea 128(%rsp), %rsp
}

void Trampolines::add_count(uint64_t address, uint32_t counter, bool keep_flags) {
  if (keep_flags) {
    put({0x48, 0x8d, 0x64, 0x24, 0x80});  // lea -128(%rsp), %rsp
    stand_for(address, kRedZone);
    put({0x50});  // push %rax
    stand_for(address, kProbeFrame);
    put({0x9f, 0x0f, 0x90, 0xc0});  // lahf; seto %al
  }
  put({0xf0, 0x48, 0xff, 0x05});  // lock incq counter(%rip)
  counter_fields_.push_back(put_distance(counter * sizeof(uint64_t)));
  if (keep_flags) {
    put({0x04, 0x7f, 0x9e, 0x58});  // add $127, %al; sahf; pop %rax
    stand_for(address, kRedZone);
    put({0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0});  // lea 128(%rsp), %rsp
  }
}

void Trampolines::add_copy(uint32_t index, const Step& step) {
  const Instruction& instruction = step.instruction;
  stand_for(step.address, 0, true);
  if (instruction.is_call()) return add_call(step);
  if (!instruction.is_jump()) return add_verbatim(step);
  const auto opcode = static_cast<uint8_t>(step.bytes[instruction.relative_at - 1]);
  if (instruction.flow == Flow::kJump) {
    put({kNearJump});
  } else if (opcode >= 0xe0) {
    // loop and jrcxz have no long form, so they hop to a jump.
    code.insert(code.end(), step.bytes, step.bytes + instruction.relative_at);
    put({kShortJumpBytes, kShortJump, kNearJumpBytes, kNearJump});
  } else {
    put({0x0f, static_cast<uint8_t>(0x80 | (opcode & 0x0f))});
  }
  put_jump_target(index, step.jumps_to, step.target());
}

void Trampolines::add_verbatim(const Step& step) {
  const uint32_t start = code.size();
  const uint64_t address = image_address_ + here();
  code.insert(code.end(), step.bytes, step.bytes + step.instruction.length);
  if (step.instruction.relative_at == 0) return;
  module_fields.push_back(start + step.instruction.relative_at);
  add_to_field(&code[module_fields.back()], step.address - address);
}

// The callee gets the original return address, so exceptions and stack walks never meet a
// trampoline. A real call, unlike a push, keeps the processor's stack of returns in step.
void Trampolines::add_call(const Step& step) {
  put({0xe8, 0, 0, 0, 0});  // call next
  stand_for(step.address, 8);
  put({0x48, 0x81, 0x04, 0x24});  // next: addq $distance, (%rsp)
  put_module_distance(step.end() + 8);
  if (step.instruction.flow == Flow::kCall) {
    put({kNearJump});
    return put_module_distance(step.target());
  }
  const uint32_t start = code.size();
  add_verbatim(step);
  // The byte after the opcode chooses between call and jmp.
  uint8_t& modrm = std::find(code.begin() + start, code.end(), 0xff)[1];
  modrm += 0x10;
}

void Trampolines::add_door(uint64_t address, const Door& door) {
  if (door.relay) {
    const auto distance = static_cast<uint8_t>(*door.relay - address - kShortJumpBytes);
    patches.push_back({address, kShortJumpBytes, {kShortJump, distance}});
  }
  Patch jump{door.relay.value_or(address), kNearJumpBytes, {kNearJump}, door.relay.has_value()};
  add_to_field(jump.bytes + 1,
               image_address_ + labels_[door.step].door - jump.address - kNearJumpBytes);
  patches.push_back(jump);
}

void Trampolines::bind(uint32_t hooks_offset, uint32_t counters_offset) {
  for (const uint32_t field : data_fields_) add_to_field(&code[field], hooks_offset);
  for (const uint32_t field : counter_fields_) add_to_field(&code[field], counters_offset);
}

}  // namespace waveprof::binary::patch
