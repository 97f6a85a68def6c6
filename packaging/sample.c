// The Zephyr sample and the ESP-IDF example: the self-test, and then a synthetic clip's subject.
#include <stdio.h>

#include "salient_self_test.h"

static uint8_t memory[SALIENT_SELF_TEST_BYTES];
static salient_detector_t detector;
static salient_report_t report;

static salient_status_t track_clip(void) {
  salient_sensor_t sensor = salient_get_test_sensor();
  salient_status_t status =
      salient_detector_init(&detector, &sensor, SALIENT_SELF_TEST_OPTIONS, memory, sizeof memory);
  for (unsigned i = 0; i < SALIENT_TEST_FRAME_COUNT && status == SALIENT_OK; i++) {
    // With a camera, call salient_detector_push for each chunk.
    status = salient_push_test_frame(&detector, i);
    if (status == SALIENT_OK) status = salient_detector_process(&detector, &report);
    if (status == SALIENT_OK && report.tracks.count > 0) {
      salient_rect_t box = report.tracks.items[0].object.bounds;
      printf("subject: %u,%u %ux%u\n", box.x, box.y, box.width, box.height);
    }
  }
  return status;
}

static int run_sample(void) {
  const char *failure = NULL;
#ifdef SALIENT_SELF_TEST_CHECKSUM
  failure = salient_run_self_test(memory, sizeof memory);
  printf("self-test: %s\n", failure ? failure : "passed");
#endif
  salient_status_t status = track_clip();
  if (status != SALIENT_OK) printf("error: %s\n", salient_status_message(status));
  return failure != NULL || status != SALIENT_OK;
}

#ifdef ESP_PLATFORM
void app_main(void) { run_sample(); }
#else
int main(void) { return run_sample(); }
#endif
