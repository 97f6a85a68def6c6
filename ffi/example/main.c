// Finds the subject of one still image, and decides where to crop.
#include "board.h"
#include "camera.h"
#include "print.h"

#define OPTIONS SALIENT_METHOD_FUSED

enum { CHUNK_BYTES = 1024 };

static uint8_t memory[SALIENT_DETECTOR_BYTES(CAMERA_WIDTH, CAMERA_HEIGHT, SALIENT_DEFAULT_GRID, OPTIONS)];
static salient_detector_t detector;

// `xxd -r -p` turns these lines into a file for `salient verify --against`.
static void print_map(const salient_map_t *map) {
  for (int index = 0; index < map->width * map->height; index++) {
    printf("%02x%s", map->cells[index], (index + 1) % map->width ? "" : "\n");
  }
}

int main(void) {
  exit_on_error(salient_detector_init(&detector, &camera_sensor, OPTIONS, memory, sizeof memory));

  // In the chunks that DMA would deliver. `salient_detector_detect` takes a whole frame.
  salient_report_t report;
  uint32_t start = board_count_instructions();
  for (size_t offset = 0; offset < sizeof camera_photo; offset += CHUNK_BYTES) {
    exit_on_error(salient_detector_push(&detector, camera_photo + offset, CHUNK_BYTES));
  }
  exit_on_error(salient_detector_process(&detector, &report));
  unsigned long instruction_count = board_count_instructions() - start;

  print_map(&report.map);
  printf("instructions: %lu (emulated; not cycles)\n", instruction_count);
  if (report.tracks.count > 0) {
    print_rect("subject", report.tracks.items[0].object.bounds);
  }
  salient_rect_t window;
  salient_shape_t square = {.width = 1, .height = 1, .alignment = 16};
  exit_on_error(salient_crop(&report.map, square, &window));
  print_rect("square crop", window);
  return 0;
}
