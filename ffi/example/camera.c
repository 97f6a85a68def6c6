#include "camera.h"

#include <string.h>

#include "board.h"

const salient_sensor_t camera_sensor = {
    .format = SALIENT_FORMAT_RGB565BE, .width = CAMERA_WIDTH, .height = CAMERA_HEIGHT};

__asm__(".pushsection .rodata\n"
        ".global camera_photo\n"
        "camera_photo: .incbin \"coffee-320x240.rgb565be\"\n"
        ".popsection");

static void (*volatile row_callback)(const uint8_t *row, int is_last_row);

// A timer simulates the DMA interrupt.
static void deliver_row(void) {
  static uint8_t row[CAMERA_ROW_BYTES];
  static unsigned row_count;
  unsigned frame = row_count / CAMERA_HEIGHT, y = row_count % CAMERA_HEIGHT;
  row_count++;
  memcpy(row, camera_photo + y * sizeof row, sizeof row);
  if (frame >= 10 && frame < 30 && y >= 190 && y < 220) {
    uint8_t *visitor = row + 2 * 10 * (frame - 10);
    for (int x = 0; x < 30; x++) visitor[2 * x] = 0x22, visitor[2 * x + 1] = 0x39;
  }
  row_callback(row, y == CAMERA_HEIGHT - 1);
}

void camera_start(void (*on_row)(const uint8_t *row, int is_last_row)) {
  row_callback = on_row;
  board_start_timer(deliver_row);
}
