// Where trampolines meet C++. Every register survives a hook, not just those that the ABI says:
// compilers keep values in scratch registers across calls to functions that they know.
#include "agent/probes/hooks.h"

// x87, SSE, AVX and AVX-512. Nothing that probes call uses AMX, whose state takes 8 kB.
#define VECTOR_STATE 0xe7

.macro begin name
  .p2align 4
  .globl \name
  .hidden \name
  .type \name, @function
\name:
  .cfi_startproc
.endm

.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

.macro grow_stack bytes
  lea -(\bytes)(%rsp), %rsp
  .cfi_adjust_cfa_offset \bytes
.endm

.macro save_scratch
  .set at, 0
  .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  mov %\register, at(%rsp)
  .set at, at + 8
  .endr
.endm

.macro restore_scratch
  .set at, 0
  .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  mov at(%rsp), %\register
  .set at, at + 8
  .endr
.endm

  .text

// Jumped to with the Site in %rax, and the function's %rax just below its return address.
begin waveprof_hook_enter_function
  grow_stack 88
  save_scratch
  mov (%rax), %rcx
  mov %rcx, 72(%rsp)
  mov %rax, %rdi
  lea 88(%rsp), %rsi
  call waveprof_enter_function
  mov %rax, 64(%rsp)
  test %rax, %rax
  restore_scratch
  mov 80(%rsp), %rax
  grow_stack -88
  jz 1f
  // The stub's own call takes the place of this one, which keeps returns predictable.
  grow_stack -8
  jmp *-32(%rsp)
  .cfi_adjust_cfa_offset 8
1:
  jmp *-16(%rsp)
end waveprof_hook_enter_function

// Called inside a function, with the Site in %rcx, from below the red zone and one saved word.
.macro inner_hook name, handler
begin \name
  grow_stack 80
  save_scratch
  mov %rax, 64(%rsp)
  lahf
  seto %al
  mov %rax, 72(%rsp)
  mov %rcx, %rdi
  lea (80 + 8 + 8 + 128)(%rsp), %rsi
  call \handler
  mov 72(%rsp), %rax
  add $127, %al
  sahf
  restore_scratch
  mov 64(%rsp), %rax
  grow_stack -80
  ret
end \name
.endm

inner_hook waveprof_hook_enter_loop, waveprof_enter_loop
inner_hook waveprof_hook_leave_loop, waveprof_leave_loop
inner_hook waveprof_hook_close_abandoned, waveprof_close_abandoned

begin waveprof_call_saving_vectors
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %rbp, 0
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdi, %rcx
  mov %rsi, %rdi
  mov waveprof_vector_state_bytes(%rip), %rax
  sub %rax, %rsp
  and $-64, %rsp
  test %rax, %rax
  jz 1f
  // xsave leaves most of its header unwritten, and xrstor wants it zero.
  xor %edx, %edx
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  mov %rdx, \offset(%rsp)
  .endr
  mov $VECTOR_STATE, %eax
  xsave64 (%rsp)
  call *%rcx
  xor %edx, %edx
  mov $VECTOR_STATE, %eax
  xrstor64 (%rsp)
  jmp 2f
1:
  sub $512, %rsp
  fxsave64 (%rsp)
  call *%rcx
  fxrstor64 (%rsp)
2:
  leave
  .cfi_def_cfa %rsp, 8
  ret
end waveprof_call_saving_vectors

  .p2align 12
begin waveprof_return_stubs
  // A stub has no frame, but libgcc tells frames apart by their CFA. So that is put above the stack
  // pointer, and a rule of its own gives the caller's: DW_CFA_val_expression rsp, rsp + 0.
  .cfi_escape 0x16, 0x07, 0x02, 0x77, 0x00
  // How far above is a variable, found by way of the jump. With stub = rip & -16:
  // DW_CFA_def_cfa_expression, link = stub + *(uint32_t*)(stub + 11) + 11,
  //                            rsp + *(link + *(uint32_t*)link).
  .cfi_escape 0x0f, 0x15, 0x80, 0x00, 0x09, 0xf0, 0x1a, 0x12, 0x23, 0x0b, 0x94, 0x04, 0x22, 0x23, \
              0x0b, 0x12, 0x94, 0x04, 0x22, 0x06, 0x77, 0x00, 0x22
  // The return address is in the slot that the push refers to:
  // DW_CFA_expression rip, stub + *(uint32_t*)(stub + 6) + 10.
  .cfi_escape 0x10, 0x10, 0x0d, 0x80, 0x00, 0x09, 0xf0, 0x1a, 0x12, 0x23, 0x06, 0x94, 0x04, 0x22, \
              0x23, 0x0a
  // Each stub is
  //   call *-24(%rsp);  push slot(%rip);  jmp leave_function;  int3
  // and only its two distances differ, so they are spelled out: that assembles far faster.
  .set index, 0
  .rept WAVEPROF_STUB_COUNT
  .byte 0xff, 0x54, 0x24, 0xe8, 0xff, 0x35
  .long waveprof_return_addresses + 8 * index - . - 4
  .byte 0xe9
  .long leave_function - . - 4
  .byte 0xcc
  .set index, index + 1
  .endr
end waveprof_return_stubs

  .skip 12, 0xcc
  .long waveprof_stub_frame_bytes - .  // the link, just before the jump's target
begin leave_function
  grow_stack 72
  save_scratch
  mov %rax, 64(%rsp)
  lea 72(%rsp), %rdi
  call waveprof_leave_function
  restore_scratch
  mov 64(%rsp), %rax
  grow_stack -72
  ret
end leave_function

  .bss
  .p2align 12
  .globl waveprof_return_addresses
  .hidden waveprof_return_addresses
waveprof_return_addresses:
  .skip 8 * WAVEPROF_STUB_COUNT

  .section .note.GNU-stack, "", @progbits
