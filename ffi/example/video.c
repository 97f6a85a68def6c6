// Reports what arrives and departs. An interrupt captures each frame while the last is processed.
#include "camera.h"
#include "print.h"

#define OPTIONS (SALIENT_METHOD_FUSED | SALIENT_OPTION_VIDEO | SALIENT_OPTION_DOUBLE_BUFFER)

// A product would loop forever.
enum { FRAME_COUNT = 60 };

static uint8_t memory[SALIENT_DETECTOR_BYTES(CAMERA_WIDTH, CAMERA_HEIGHT, SALIENT_DEFAULT_GRID, OPTIONS)];
static salient_detector_t detector;

// The main loop receives a torn frame's error, and the number of dropped frames.
static void on_row(const uint8_t *row, int is_last_row) {
  salient_detector_push(&detector, row, CAMERA_ROW_BYTES);
  if (is_last_row) salient_detector_end_frame(&detector);
}

int main(void) {
  exit_on_error(salient_detector_init(&detector, &camera_sensor, OPTIONS, memory, sizeof memory));
  camera_start(on_row);

  unsigned long dropped_frame_count = 0;
  for (int frame = 0; frame < FRAME_COUNT; frame++) {
    salient_report_t report;
    salient_status_t status;
    while ((status = salient_detector_process(&detector, &report)) == SALIENT_ERROR_NO_FRAME) {
      __asm__ volatile("wfi"); // the camera's next interrupt ends the sleep
    }
    exit_on_error(status);
    if (frame == 0 && report.tracks.count > 0) print_rect("subject", report.tracks.items[0].object.bounds);
    for (uint32_t index = 0; index < report.tracks.count; index++) {
      if (report.tracks.items[index].arrived) {
        printf("frame %d: %lu ", frame, (unsigned long)report.tracks.items[index].id);
        print_rect("arrived", report.tracks.items[index].object.bounds);
      }
    }
    for (uint32_t index = 0; index < report.tracks.departed_count; index++) {
      printf("frame %d: %lu departed\n", frame, (unsigned long)report.tracks.departed[index]);
    }
    dropped_frame_count += report.dropped_frame_count;
  }
  printf("%d frames processed, %lu dropped\n", FRAME_COUNT, dropped_frame_count);
  return 0;
}
