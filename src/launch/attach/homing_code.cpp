#include "launch/attach/homing_code.h"

#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstring>

namespace waveprof::launch {
namespace {

constexpr size_t kLegacyVectorBytes = 512;
constexpr size_t kVectorHeaderBytes = 64;

// As instructions number them.
enum Register { kRax, kRcx, kRdx, kRsi = 6, kRdi, kR8, kR9, kR10, kR11 };

void append(std::string& bytes, const auto& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// This leaves the flags alone.
void append_load(std::string& code, Register target, uint64_t value) {
  code += static_cast<char>(target < kR8 ? 0x48 : 0x49);
  code += static_cast<char>(0xb8 + target % 8);
  append(code, value);
}

// The kernel does this itself only when it resumes the stopped thread.
user_regs_struct with_call_restarted(user_regs_struct registers) {
  if (!will_restart_call(registers)) return registers;
  registers.rax = registers.orig_rax;
  registers.rip -= kSyscallBytes;
  return registers;
}

// In the form of a signal frame. The kernel refuses room for features that the thread may not use.
std::string framed_vectors(std::string_view vectors) {
  if (vectors.size() <= kLegacyVectorBytes) return std::string(vectors);
  constexpr unsigned kStateLeaf = 0xd;
  _fpx_sw_bytes description{.magic1 = FP_XSTATE_MAGIC1,
                            .xstate_size = kLegacyVectorBytes + kVectorHeaderBytes};
  std::memcpy(&description.xstate_bv, &vectors[kLegacyVectorBytes], sizeof description.xstate_bv);
  for (unsigned feature = 2; feature < 64; ++feature) {
    unsigned size = 0;
    unsigned offset = 0;
    unsigned unused = 0;
    if ((description.xstate_bv >> feature & 1) == 0) continue;
    __get_cpuid_count(kStateLeaf, feature, &size, &offset, &unused, &unused);
    description.xstate_size = std::max(description.xstate_size, offset + size);
  }
  description.xstate_bv |= 3;  // x87 and SSE
  description.extended_size = description.xstate_size + FP_XSTATE_MAGIC2_SIZE;
  std::string framed(vectors.substr(0, description.xstate_size));
  std::memcpy(&framed[kLegacyVectorBytes - sizeof description], &description, sizeof description);
  append(framed, uint32_t{FP_XSTATE_MAGIC2});
  return framed;
}

}  // namespace

bool will_restart_call(const user_regs_struct& registers) {
  // The kernel's own results for such a call.
  constexpr int64_t kRestartFirst = -512;
  constexpr int64_t kRestartLast = -516;
  const auto result = static_cast<int64_t>(registers.rax);
  return static_cast<int64_t>(registers.orig_rax) >= 0 && result <= kRestartFirst &&
         result >= kRestartLast;
}

std::string code_for_system_call(const ThreadHome& home, uint64_t address) {
  constexpr std::string_view kSyscall = "\x0f\x05";
  constexpr std::string_view kJumpToNextWord{"\xff\x25\0\0\0\0", 6};
  constexpr size_t kMaskOffset = 192;
  const user_regs_struct back = with_call_restarted(home.registers);
  std::string code(kSyscall);
  append_load(code, kRax, SYS_rt_sigprocmask);
  append_load(code, kRdi, SIG_SETMASK);
  append_load(code, kRsi, address + kMaskOffset);
  append_load(code, kRdx, 0);
  append_load(code, kR10, sizeof home.blocked_signals);
  code += kSyscall;
  for (const auto& [target, value] : {std::pair(kRax, back.rax),
                                      {kRcx, back.rcx},
                                      {kRdx, back.rdx},
                                      {kRsi, back.rsi},
                                      {kRdi, back.rdi},
                                      {kR8, back.r8},
                                      {kR9, back.r9},
                                      {kR10, back.r10},
                                      {kR11, back.r11}}) {
    append_load(code, target, value);
  }
  code += kJumpToNextWord;
  append(code, back.rip);
  code.resize(kMaskOffset);
  append(code, home.blocked_signals);
  return code;
}

SignalFrame make_signal_frame(const ThreadHome& home, std::string_view vectors, uint64_t stack,
                              uint64_t return_address) {
  constexpr uint64_t kVectorAlignment = 64;
  constexpr uint64_t kContextBytes = 1024;
  static_assert(sizeof(ucontext_t) <= kContextBytes);
  const std::string framed = framed_vectors(vectors);
  const uint64_t vectors_address = (stack - framed.size()) / kVectorAlignment * kVectorAlignment;

  const user_regs_struct back = with_call_restarted(home.registers);
  const uint64_t in_frame_order[] = {back.r8,
                                     back.r9,
                                     back.r10,
                                     back.r11,
                                     back.r12,
                                     back.r13,
                                     back.r14,
                                     back.r15,
                                     back.rdi,
                                     back.rsi,
                                     back.rbp,
                                     back.rbx,
                                     back.rdx,
                                     back.rax,
                                     back.rcx,
                                     back.rsp,
                                     back.rip,
                                     back.eflags,
                                     back.cs | back.ss << 48};
  ucontext_t context{};
  std::ranges::copy(in_frame_order, context.uc_mcontext.gregs);
  context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(vectors_address);
  context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE;  // invalid, so the kernel changes nothing
  std::memcpy(&context.uc_sigmask, &home.blocked_signals, sizeof home.blocked_signals);

  SignalFrame frame{vectors_address - kContextBytes - sizeof return_address};
  append(frame.bytes, return_address);
  append(frame.bytes, context);
  frame.bytes.resize(vectors_address - frame.address);
  frame.bytes += framed;
  return frame;
}

}  // namespace waveprof::launch
