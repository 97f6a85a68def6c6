# Start-up, exception vectors and the functions that need assembly, for QEMU's de233_fpu core.

# The window overflow and underflow handlers for call4, call8 and call12, as the ISA specifies.
# `frame` is the register that has the callee's stack pointer.
.macro transfer_base op, frame
  \op a0, \frame, -16
  \op a1, \frame, -12
  \op a2, \frame, -8
  \op a3, \frame, -4
.endm
.macro transfer_four op, first, second, third, fourth, base, offset
  \op \first, \base, \offset
  \op \second, \base, \offset + 4
  \op \third, \base, \offset + 8
  \op \fourth, \base, \offset + 12
.endm

.section .vectors, "ax", @progbits
.balign 4096
vectors:
  transfer_base s32e, a5
  rfwo
.org 0x40
  transfer_base l32e, a5
  rfwu
.org 0x80
  transfer_base s32e, a9
  l32e a0, a1, -12
  transfer_four s32e, a4, a5, a6, a7, a0, -32
  rfwo
.org 0xc0
  transfer_base l32e, a9
  l32e a7, a1, -12
  transfer_four l32e, a4, a5, a6, a7, a7, -32
  rfwu
.org 0x100
  transfer_base s32e, a13
  l32e a0, a1, -12
  transfer_four s32e, a4, a5, a6, a7, a0, -48
  transfer_four s32e, a8, a9, a10, a11, a0, -32
  rfwo
.org 0x140
  transfer_base l32e, a13
  l32e a11, a1, -12
  transfer_four l32e, a4, a5, a6, a7, a11, -48
  transfer_four l32e, a8, a9, a10, a11, a11, -32
  rfwu
.org 0x340
  j handle_fault

# The program's initial register window. The first overflow reads its caller's stack pointer.
.macro enter_first_window
  movi a2, 1
  wsr a2, windowstart
  movi a2, 0
  wsr a2, windowbase
  rsync
  l32r a1, .Lstack_top
  addi a1, a1, -64
  addi a2, a1, 64
  addi a3, a1, -12
  s32i a2, a3, 0
  l32r a2, .Lprocessor_state
  wsr a2, ps
  rsync
.endm

.section .text.literal.start, "ax", @progbits
.p2align 2
.Lvectors: .long vectors
.Lstack_top: .long stack_top
.Lmain: .long main
.Lreport_fault: .long report_fault
# Window overflow detection on, user vector mode.
.Lprocessor_state: .long 0x40020

.section .text.start, "ax", @progbits
.p2align 2
.global _start
_start:
  l32r a2, .Lvectors
  wsr a2, vecbase
  enter_first_window
  l32r a8, .Lmain
  callx8 a8

handle_fault:
  enter_first_window
  rsr a10, epc1
  l32r a8, .Lreport_fault
  callx8 a8

.macro function name
  .p2align 2
  .global \name
\name:
  entry a1, 32
.endm

function invoke_simcall
  # The instruction simcall, whose operands and result are in the same registers as a function's.
  .byte 0x00, 0x51, 0x00
  retw

function read_ccount
  rsr a2, ccount
  retw

function run_delay_loop
.Lspin:
  addi a2, a2, -1
  bnez a2, .Lspin
  retw

# The caller's stack pointer, less the 16 bytes below it to which a window overflow spills.
function get_unused_stack_end
  addi a2, a1, 16
  retw
