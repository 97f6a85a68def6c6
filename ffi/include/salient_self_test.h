// A synthetic clip, and a self-test that compares this processor's results for it with the host's.
//
// A release bundle's copy of this header defines SALIENT_SELF_TEST_CHECKSUM, the host's result.
// In a checkout it is undefined, and so is salient_run_self_test.
#ifndef SALIENT_SELF_TEST_H
#define SALIENT_SELF_TEST_H

#include "salient.h"

#define SALIENT_TEST_WIDTH 160
#define SALIENT_TEST_HEIGHT 120
#define SALIENT_TEST_FRAME_COUNT 16
#define SALIENT_SELF_TEST_OPTIONS (SALIENT_METHOD_FUSED_SMALL | SALIENT_OPTION_VIDEO)
// The size of the memory that the self-test needs during the call.
#define SALIENT_SELF_TEST_BYTES \
  SALIENT_DETECTOR_BYTES(SALIENT_TEST_WIDTH, SALIENT_TEST_HEIGHT, SALIENT_DEFAULT_GRID, SALIENT_SELF_TEST_OPTIONS)

// The sensor that sends the clip.
static inline salient_sensor_t salient_get_test_sensor(void) {
  static salient_sensor_t zeros;
  salient_sensor_t sensor = zeros;
  sensor.format = SALIENT_FORMAT_RGB565BE;
  sensor.width = SALIENT_TEST_WIDTH;
  sensor.height = SALIENT_TEST_HEIGHT;
  return sensor;
}

// Pushes one frame of the clip, a row at a time. The background is a green texture. From frame 6, a
// red square of 32 pixels, whose top is row 44, moves right from column 24 by 6 pixels a frame.
static inline salient_status_t salient_push_test_frame(salient_detector_t *detector, unsigned frame_index) {
  salient_status_t status = SALIENT_OK;
  for (unsigned y = 0; y < SALIENT_TEST_HEIGHT && status == SALIENT_OK; y++) {
    uint8_t row[2 * SALIENT_TEST_WIDTH];
    for (unsigned x = 0; x < SALIENT_TEST_WIDTH; x++) {
      uint32_t texture = (uint32_t)(((x / 8 * 31 + y / 8) * (x / 8 + y / 8 * 17 + 1)) * 2654435761u) >> 29;
      int is_square = frame_index >= 6 && x - (24 + 6 * (frame_index - 6)) < 32 && y - 44 < 32;
      uint32_t pixel = is_square ? 0xf8a2 : 8 << 11 | (24 + texture) << 5 | 8;
      row[2 * x] = (uint8_t)(pixel >> 8);
      row[2 * x + 1] = (uint8_t)pixel;
    }
    status = salient_detector_push(detector, row, sizeof row);
  }
  return status;
}

// One step of 32-bit FNV-1a.
static inline uint32_t salient_update_checksum(uint32_t checksum, uint32_t value) {
  return (checksum ^ value) * 16777619u;
}

// Runs the clip through a detector in `memory`, and hashes each frame's map and objects.
static inline salient_status_t salient_compute_test_checksum(uint8_t *memory, size_t memory_bytes,
                                                             uint32_t *checksum) {
  // Static, because they take several kilobytes.
  static salient_detector_t detector;
  static salient_report_t report;
  salient_sensor_t sensor = salient_get_test_sensor();
  salient_status_t status =
      salient_detector_init(&detector, &sensor, SALIENT_SELF_TEST_OPTIONS, memory, memory_bytes);
  *checksum = 2166136261u;
  for (unsigned frame_index = 0; frame_index < SALIENT_TEST_FRAME_COUNT; frame_index++) {
    if (status == SALIENT_OK) status = salient_push_test_frame(&detector, frame_index);
    if (status == SALIENT_OK) status = salient_detector_process(&detector, &report);
    if (status != SALIENT_OK) return status;
    for (int i = 0; i < report.map.width * report.map.height; i++) {
      *checksum = salient_update_checksum(*checksum, report.map.cells[i]);
    }
    for (uint32_t i = 0; i < report.tracks.count; i++) {
      salient_rect_t bounds = report.tracks.items[i].object.bounds;
      *checksum = salient_update_checksum(*checksum, (uint32_t)bounds.x << 16 | bounds.y);
      *checksum = salient_update_checksum(*checksum, (uint32_t)bounds.width << 16 | bounds.height);
      *checksum = salient_update_checksum(*checksum, report.tracks.items[i].id);
    }
  }
  return SALIENT_OK;
}

#ifdef SALIENT_SELF_TEST_CHECKSUM
// Returns NULL if this processor's results equal the host's, and otherwise a message. `memory` has
// at least SALIENT_SELF_TEST_BYTES, and is free again on return. Not reentrant.
static inline const char *salient_run_self_test(uint8_t *memory, size_t memory_bytes) {
  uint32_t checksum;
  salient_status_t status = salient_compute_test_checksum(memory, memory_bytes, &checksum);
  if (status != SALIENT_OK) return salient_status_message(status);
  return checksum == SALIENT_SELF_TEST_CHECKSUM ? NULL : "the checksum differs from the host's";
}
#endif

#endif
