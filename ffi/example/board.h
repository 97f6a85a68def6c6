// Start-up, a timer and an instruction counter, for QEMU's mps2-an386.
#include <stdint.h>

// The emulated instructions since start-up. They are not cycles.
uint32_t board_count_instructions(void);

// Calls `handler` from an interrupt, once in every 100,000 instructions.
void board_start_timer(void (*handler)(void));
