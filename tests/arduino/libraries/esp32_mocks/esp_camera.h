// A mock of esp32-camera. Frame N is the file frame-N in the working directory, 100 ms after the last.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>

typedef int esp_err_t;
enum { ESP_OK, FRAMESIZE_VGA, CAMERA_FB_IN_PSRAM, CAMERA_GRAB_LATEST };
typedef enum {
  PIXFORMAT_RGB565, PIXFORMAT_YUV422, PIXFORMAT_YUV420, PIXFORMAT_GRAYSCALE, PIXFORMAT_JPEG, PIXFORMAT_RGB888
} pixformat_t;

typedef struct {
  int pin_pwdn, pin_reset, pin_xclk, pin_sccb_sda, pin_sccb_scl, pin_vsync, pin_href, pin_pclk;
  int pin_d0, pin_d1, pin_d2, pin_d3, pin_d4, pin_d5, pin_d6, pin_d7;
  int xclk_freq_hz, frame_size, jpeg_quality, fb_count, fb_location, grab_mode;
  pixformat_t pixel_format;
} camera_config_t;

typedef struct {
  uint8_t *buf;
  size_t len, width, height;
  pixformat_t format;
  struct timeval timestamp;
} camera_fb_t;

static camera_fb_t mock_frame;

static inline esp_err_t esp_camera_init(const camera_config_t *config) {
  static uint8_t buffer[1 << 20];
  mock_frame.buf = buffer;
  mock_frame.format = config->pixel_format;
  mock_frame.width = 640;
  mock_frame.height = 480;
  return ESP_OK;
}

static inline camera_fb_t *esp_camera_fb_get(void) {
  static int frame_index;
  char path[32];
  snprintf(path, sizeof path, "frame-%d", frame_index);
  FILE *file = fopen(path, "rb");
  if (file == NULL) return NULL;
  mock_frame.len = fread(mock_frame.buf, 1, 1 << 20, file);
  fclose(file);
  mock_frame.timestamp.tv_sec = frame_index / 10;
  mock_frame.timestamp.tv_usec = frame_index % 10 * 100000;
  frame_index++;
  return &mock_frame;
}

static inline void esp_camera_fb_return(camera_fb_t *frame) { frame->len = 0; }
