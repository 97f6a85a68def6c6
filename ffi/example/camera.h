// The camera: the one module that a real driver replaces.
#include "salient.h"

enum { CAMERA_WIDTH = 320, CAMERA_HEIGHT = 240, CAMERA_ROW_BYTES = 2 * CAMERA_WIDTH };
extern const salient_sensor_t camera_sensor;

// A still image, in flash.
extern const uint8_t camera_photo[CAMERA_HEIGHT * CAMERA_ROW_BYTES];

// Starts a video, and calls `on_row` from an interrupt with each of its rows. In frames 10 to 29 a
// visitor crosses the photo.
void camera_start(void (*on_row)(const uint8_t *row, int is_last_row));
