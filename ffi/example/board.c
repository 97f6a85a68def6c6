#include "board.h"

#include <stdlib.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CPACR REGISTER(0xe000ed88)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)
#define INTERRUPT_ENABLE REGISTER(0xe000e100)
#define TIMER_CONTROL REGISTER(0x40000000)
#define TIMER_RELOAD REGISTER(0x40000008)
#define TIMER_CLEAR REGISTER(0x4000000c)

enum { TIMER_INTERRUPT = 8, TIMER_WITH_INTERRUPT = 9 };
enum { MAX_TICKS = 0xffffff, INSTRUCTIONS_PER_TICK = 40 };

extern char __stack[];
void _start(void);

static void handle_reset(void) {
  // Helium needs this too, even with soft float.
#if defined(__ARM_FP) || defined(__ARM_ARCH_8M_MAIN__)
  CPACR |= 0xf << 20;
#endif
  SYSTICK_RELOAD = MAX_TICKS;
  SYSTICK_CONTROL = 5;
  _start();
}

static void (*volatile on_timer)(void);

static void handle_timer(void) {
  TIMER_CLEAR = 1;
  on_timer();
}

void board_start_timer(void (*handler)(void)) {
  on_timer = handler;
  TIMER_RELOAD = 100000 / INSTRUCTIONS_PER_TICK;
  TIMER_CONTROL = TIMER_WITH_INTERRUPT;
  INTERRUPT_ENABLE = 1 << TIMER_INTERRUPT;
}

__attribute__((section(".vectors"), used)) static const struct {
  char *stack;
  void (*handlers[16 + TIMER_INTERRUPT])(void);
} vectors = {__stack, {handle_reset, abort, abort, [15 + TIMER_INTERRUPT] = handle_timer}};

uint32_t board_count_instructions(void) { return (MAX_TICKS - SYSTICK_VALUE) * INSTRUCTIONS_PER_TICK; }
