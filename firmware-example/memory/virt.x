/* QEMU's virt boards, for RISC-V and AArch64. It loads this straight into cleared RAM. */
ENTRY(_start)
SECTIONS
{
  . = RAM_START;
  .text : { KEEP(*(.text.start)) *(.text .text.*) }
  .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
  .data : { *(.data .data.* .sdata .sdata.*) }
  .bss : { *(.bss .bss.* .sbss .sbss.*) }
  stack_top = ALIGN(16) + 64K;
}
