/* QEMU's sim board, which loads this into zeroed RAM. */
ENTRY(_start)
SECTIONS
{
  . = 0x00100000;
  /* In input order, which puts each function's literals directly before it, as l32r requires. */
  .text : { KEEP(*(.vectors)) *start.a:(.text.*) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  .data : { *(.data .data.*) }
  .bss : { *(.bss .bss.*) }
  stack_top = ALIGN(16) + 64K;
  /* LLVM lowers a trap to a call of abort. */
  PROVIDE(abort = 0);
}
