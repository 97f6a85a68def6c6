// Runs the self-test, and then tracks a square through a synthetic clip. It needs no camera.
#include <salient.hpp>
#include <salient_self_test.h>

static salient::Detector<SALIENT_TEST_WIDTH, SALIENT_TEST_HEIGHT, SALIENT_SELF_TEST_OPTIONS> detector;
static unsigned frame_index;

void setup() {
  Serial.begin(115200);
  while (!Serial) {}

  uint8_t *memory = (uint8_t *)malloc(SALIENT_SELF_TEST_BYTES);
  const char *failure = memory ? salient_run_self_test(memory, SALIENT_SELF_TEST_BYTES) : "out of memory";
  free(memory);
  Serial.print("self-test: ");
  Serial.println(failure ? failure : "passed");

  if (!detector.begin(SALIENT_FORMAT_RGB565BE)) Serial.println(detector.getErrorMessage());
}

void loop() {
  if (frame_index == SALIENT_TEST_FRAME_COUNT) return;
  // With a camera, call detector.push for each chunk, or detector.detect for a whole frame.
  salient_push_test_frame(detector.getHandle(), frame_index++);
  if (!detector.process()) {
    Serial.println(detector.getErrorMessage());
  } else if (const salient_rect_t *subject = detector.getSubject()) {
    char line[64];
    snprintf(line, sizeof line, "subject: %u,%u %ux%u%s", subject->x, subject->y, subject->width,
             subject->height, detector.hasArrival() ? " arrived" : "");
    Serial.println(line);
  }
}
