/* The memory that QEMU's mps2-an505 and mps3-an547 have in common. */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 512K
  RAM   : ORIGIN = 0x80000000, LENGTH = 256K
}
