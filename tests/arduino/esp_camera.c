// Prints the map of the mock camera's first frame, in the pixformat_t given as the argument.
#include <assert.h>
#include <stdlib.h>

#include "salient_esp_camera.h"

int main(int argument_count, char **arguments) {
  static uint8_t memory[1 << 17];
  static salient_detector_t detector;
  salient_esp_camera_t camera;
  salient_report_t report;
  assert(argument_count == 2);
  esp_camera_init(&(camera_config_t){.pixel_format = atoi(arguments[1])});
  camera_fb_t *frame = esp_camera_fb_get();
  assert(salient_esp_camera_init(&camera, frame) == SALIENT_OK);
  uint32_t options = SALIENT_METHOD_FUSED | (frame->format == PIXFORMAT_JPEG ? SALIENT_OPTION_JPEG : 0);
  assert(salient_detector_init(&detector, &camera.sensor, options, memory, sizeof memory) == SALIENT_OK);
  assert(salient_esp_camera_detect(&camera, &detector, frame, &report) == SALIENT_OK);
  for (int i = 0; i < report.map.width * report.map.height; i++) printf("%02x", report.map.cells[i]);

  // The same byte count in another shape, and then a format with no known layout.
  frame->width = 480;
  frame->height = 640;
  assert(salient_esp_camera_detect(&camera, &detector, frame, &report) == SALIENT_ERROR_FRAME_SHAPE);
  assert(salient_esp_camera_detect(&camera, &detector, NULL, &report) == SALIENT_ERROR_POINTER);
  frame->format = PIXFORMAT_YUV420;
  assert(salient_esp_camera_init(&camera, frame) == SALIENT_ERROR_SETTING);
  return 0;
}
