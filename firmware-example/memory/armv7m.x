/* QEMU's microbit, mps2-an385, mps2-an386 and mps2-an500. Put your chip's figures here. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 512K
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}
