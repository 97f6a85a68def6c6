// A camera's interrupt begins and feeds the next frame while the last one is still being scored.
// tests/c_api.rs runs it on an emulated Cortex-M4.
#include "check.h"

#define SYSTICK ((volatile uint32_t *)0xe000e010)
#define BYTES(kind) SALIENT_##kind##_BYTES(WIDTH, HEIGHT, SALIENT_DEFAULT_GRID)

enum { WIDTH = 320, HEIGHT = 240, CONTROL = 0, RELOAD = 1, VALUE = 2, RUN_AND_INTERRUPT = 7 };
// At 40 instructions a tick, these all come well inside the scoring.
enum { INTERRUPT_COUNT = 20, INTERVAL_TICKS = 500 };

static uint8_t memory[BYTES(INTAKE)], scratch[BYTES(FUSED_SCRATCH)], cells[BYTES(MAP)];
static uint8_t expected_cells[sizeof cells], noise[4 * WIDTH];
static const salient_buffers_t buffers = {scratch, sizeof scratch, cells, sizeof cells};
static salient_intake_t intake;
static volatile int interrupt_count, rejection_count;

static void on_tick(void) {
  salient_map_t map;
  rejection_count += salient_begin(&intake) == SALIENT_ERROR_BUSY;
  rejection_count += salient_push(&intake, noise, sizeof noise) == SALIENT_ERROR_BUSY;
  rejection_count += salient_score_fused(&intake, &buffers, &map) == SALIENT_ERROR_BUSY;
  if (++interrupt_count == INTERRUPT_COUNT) SYSTICK[CONTROL] = 0;
}

extern char __stack[];
void _start(void);

__attribute__((section(".vectors"), used)) static const struct {
  char *stack;
  void (*handlers[15])(void);
} vectors = {__stack, {_start, abort, abort, [14] = on_tick}};

static void score_box(int is_interrupted) {
  CHECK(salient_begin(&intake) == SALIENT_OK);
  for (int y = 0; y < HEIGHT; y++) {
    uint8_t row[WIDTH];
    memset(row, 30, WIDTH);
    memset(row + 120, y >= 100 && y < 160 ? 220 : 30, 80);
    CHECK(salient_push(&intake, row, WIDTH) == SALIENT_OK);
  }
  salient_map_t map;
  SYSTICK[RELOAD] = INTERVAL_TICKS, SYSTICK[VALUE] = 0;
  SYSTICK[CONTROL] = is_interrupted ? RUN_AND_INTERRUPT : 0;
  CHECK(salient_score_fused(&intake, &buffers, &map) == SALIENT_OK && map.strength >= 128);
}

// The peak stack of initializing a video detector, found by filling the stack with a pattern.
static __attribute__((noinline)) unsigned measure_init_stack(const salient_sensor_t *sensor) {
  enum { OPTIONS = SALIENT_METHOD_FUSED | SALIENT_OPTION_VIDEO | SALIENT_OPTION_DOUBLE_BUFFER };
  enum { WORD_COUNT = 4096, PATTERN = 0x5a11e27c };
  static uint8_t buffer[SALIENT_DETECTOR_BYTES(WIDTH, HEIGHT, SALIENT_DEFAULT_GRID, OPTIONS)];
  static salient_detector_t detector;
  volatile uint32_t *top;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  for (int depth = 1; depth <= WORD_COUNT; depth++) top[-depth] = PATTERN;
  CHECK_OK(salient_detector_init(&detector, sensor, OPTIONS, buffer, sizeof buffer));
  int depth = WORD_COUNT;
  while (depth > 0 && top[-depth] == PATTERN) depth--;
  return 4 * depth;
}

int main(void) {
  salient_sensor_t sensor = {.format = SALIENT_FORMAT_GRAY8, .width = WIDTH, .height = HEIGHT};
  for (size_t i = 0; i < sizeof noise; i++) noise[i] = rand();
  CHECK(salient_intake_init(&intake, &sensor, memory, sizeof memory) == SALIENT_OK);
  score_box(0);
  memcpy(expected_cells, cells, sizeof cells);
  score_box(1);
  CHECK(memcmp(expected_cells, cells, sizeof cells) == 0);
  // The rest of the frame whose start was rejected is discarded, and the next one is complete.
  CHECK(salient_push(&intake, noise, sizeof noise) == SALIENT_ERROR_ORDER);
  score_box(0);
  CHECK(memcmp(expected_cells, cells, sizeof cells) == 0);
  unsigned stack_bytes = measure_init_stack(&sensor);
  printf("salient_detector_init: %u bytes of stack\n", stack_bytes);
  CHECK(stack_bytes <= 2048);
  printf("%d interrupts, %d calls rejected\n", interrupt_count, rejection_count);
  return 0;
}
