// Functions that make life hard for a patcher, packed with no padding between them.
.macro function name
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
.endm

.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

  .text
function loops_to_entry
  inc %rsi
  dec %rdi
  jnz loops_to_entry
  mov %rsi, %rax
  ret
end loops_to_entry

function loops_to_third_byte
  xor %eax, %eax
1:
  add %rdi, %rax
  dec %rdi
  jnz 1b
  ret
end loops_to_third_byte

function three_bytes
  mov %edi, %eax
  ret
end three_bytes

function counts_with_rcx
  mov %edi, %ecx
  jrcxz 2f
1:
  lea 2(%rsi), %rsi
  loop 1b
2:
  mov %rsi, %rax
  ret
end counts_with_rcx

function one_byte
  ret
end one_byte

function calls_at_once
  push %rbx
  .cfi_adjust_cfa_offset 8
  call *%rsi
  pop %rbx
  .cfi_adjust_cfa_offset -8
  add $1000, %rax
  sub $990, %rax
  add $0, %rax
  ret
end calls_at_once

function shares_tail
  mov %edi, %eax
.Lshared:
  add $100, %eax
  add $1000, %eax
  add $10000, %eax
  ret
end shares_tail

function jumps_into_other
  mov $5, %eax
  jmp .Lshared
end jumps_into_other

// The flags, and a word in the red zone, are live from one block to the next.
function keeps_flags
  movq $40, -8(%rsp)
  cmp $3, %rdi
  jl 1f
  setg %al
  movzbl %al, %eax
  add -8(%rsp), %rax
1:
  ret
end keeps_flags

.macro try callee, first, second, result
  mov $\first, %edi
  \second
  call \callee
  mov %rax, 8 * \result(%rbx)
.endm

// A compiler that knows its callees keeps values in scratch registers, as this does with %r11.
function odd_code
  push %rbx
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %rbx, 0
  mov %rdi, %rbx
  mov $1234, %r11d
  try loops_to_entry, 10, "xor %esi, %esi", 0
  try loops_to_third_byte, 10, nop, 1
  try counts_with_rcx, 4, "xor %esi, %esi", 2
  try calls_at_once, 7, "lea three_bytes(%rip), %rsi", 3
  try shares_tail, 1, nop, 4
  try jumps_into_other, 0, nop, 5
  try keeps_flags, 4, nop, 6
  call one_byte
  mov %r11, 56(%rbx)
  pop %rbx
  .cfi_adjust_cfa_offset -8
  ret
end odd_code

  .section .note.GNU-stack, "", @progbits
