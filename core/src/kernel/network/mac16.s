# One row's dot product with each of four cells.
#   a2  the row, as 16-bit weights multiplied by 256 and aligned to four bytes
#   a3  the cells' batches
#   a4  the batch count, which is even and not zero
#   a5  four 32-bit results
# It modifies a2 to a4, a6, a8 to a14, and the accumulator.
#
# It avoids the registers m0 to m3 and the instructions that load them: QEMU reads stale values
# from them, so they cannot be tested.

.macro salient_load_weights batch
  l32i a8, a2, 16 * \batch
  l32i a9, a2, 16 * \batch + 4
  l32i a10, a2, 16 * \batch + 8
  l32i a11, a2, 16 * \batch + 12
.endm
.macro salient_multiply_pair weights, offset
  l32i a6, a3, \offset
  mula.aa.ll a6, \weights
  mula.aa.hh a6, \weights
.endm
.macro salient_multiply_cell batch, cell
  salient_multiply_pair a8, 64*\batch+16*\cell
  salient_multiply_pair a9, 64*\batch+16*\cell+4
  salient_multiply_pair a10, 64*\batch+16*\cell+8
  salient_multiply_pair a11, 64*\batch+16*\cell+12
.endm

  # a4 becomes the row's end.
  slli a4, a4, 4
  add a4, a4, a2
  # Between iterations, the accumulator has cell 0's sum, and a12 to a14 have the others.
  movi a12, 0
  movi a13, 0
  movi a14, 0
  wsr a12, acclo
2:
  salient_load_weights 0
  salient_multiply_cell 0, 0
  xsr a12, acclo
  salient_multiply_cell 0, 1
  xsr a13, acclo
  salient_multiply_cell 0, 2
  xsr a14, acclo
  salient_multiply_cell 0, 3
  # The reverse order undoes those exchanges.
  salient_load_weights 1
  salient_multiply_cell 1, 3
  xsr a14, acclo
  salient_multiply_cell 1, 2
  xsr a13, acclo
  salient_multiply_cell 1, 1
  xsr a12, acclo
  salient_multiply_cell 1, 0
  addi a2, a2, 32
  beq a2, a4, 3f
  addi a3, a3, 64
  addi a3, a3, 64
  j 2b
3:
  rsr a6, acclo
  s32i a6, a5, 0
  s32i a12, a5, 4
  s32i a13, a5, 8
  s32i a14, a5, 12

.purgem salient_load_weights
.purgem salient_multiply_pair
.purgem salient_multiply_cell
