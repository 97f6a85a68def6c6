// Scores a JPEG, and prints the map in hex by semihosting.
#include "salient.h"

#if defined(__riscv)
__asm__(".section .text.start, \"ax\"\n.global _start\n"
        "_start: la sp, stack_top\n li t0, 0x2000\n csrs mstatus, t0\n tail run_test\n"
        ".balign 16\n.option push\n.option norvc\n"
        "call_semihosting: slli x0, x0, 0x1f\n ebreak\n srai x0, x0, 7\n ret\n.option pop\n.text");
#elif defined(__aarch64__)
__asm__(".section .text.start, \"ax\"\n.global _start\n"
        "_start: ldr x0, =stack_top\n mov sp, x0\n mov x0, #(3 << 20)\n msr cpacr_el1, x0\n b run_test\n"
        "call_semihosting: hlt #0xf000\n ret\n.text");
#else
__asm__(".section .text.start, \"ax\"\n.global _start\n.word stack_top, _start\n.thumb_func\n"
        "_start: ldr r0, =0xe000ed88\n mov r1, #(15 << 20)\n str r1, [r0]\n isb\n b run_test\n"
        ".thumb_func\ncall_semihosting: bkpt 0xab\n bx lr\n.ltorg\n.text");
#endif
__asm__(".section .rodata\njpeg: .incbin \"ffmpeg-422.jpg\"\njpeg_end:\n.text");

extern const uint8_t jpeg[], jpeg_end[];
enum { PRINT = 0x04, EXIT = 0x20, WIDTH = 100, HEIGHT = 75 };
void call_semihosting(uintptr_t operation, const void *argument);

#define BYTES(kind) SALIENT_##kind##_BYTES(WIDTH, HEIGHT, SALIENT_DEFAULT_GRID)
static uint8_t memory[BYTES(JPEG_INTAKE)], scratch[BYTES(FUSED_SCRATCH)], cells[BYTES(MAP)];
static const salient_buffers_t buffers = {scratch, sizeof scratch, cells, sizeof cells};
static const salient_sensor_t sensor = {.format = SALIENT_FORMAT_JPEG, .width = WIDTH, .height = HEIGHT};
static salient_intake_t intake;
static char text[2 * sizeof cells + 1];

void run_test(void) {
  salient_map_t map;
  int failed = salient_jpeg_intake_init(&intake, &sensor, memory, sizeof memory) ||
               salient_begin(&intake) || salient_push(&intake, jpeg, jpeg_end - jpeg) ||
               salient_score_fused(&intake, &buffers, &map);
  for (size_t i = 0; i < 2 * sizeof cells; i++) {
    text[i] = "0123456789abcdef"[cells[i / 2] >> (i % 2 ? 0 : 4) & 15];
  }
  call_semihosting(PRINT, text);
  call_semihosting(EXIT, (uintptr_t[]){0x20026, failed});
}
