// Passes esp32-camera's frames to a detector. It needs that component's esp_camera.h.
#ifndef SALIENT_ESP_CAMERA_H
#define SALIENT_ESP_CAMERA_H

#include <string.h>

#include "esp_camera.h"
#include "salient.h"

typedef struct {
  // For salient_detector_init. Set its `rotation`, `grid` or `window` before that call.
  salient_sensor_t sensor;
  // Private.
  pixformat_t format;
  int64_t previous_timestamp_ms;
} salient_esp_camera_t;

// Describes the sensor from any of its frames. It takes the formats that the driver captures
// (JPEG, RGB565, YUV422 and GRAYSCALE), and RGB888 as fmt2rgb888 writes it. Any other gives
// SALIENT_ERROR_SETTING. For JPEG, the detector needs SALIENT_OPTION_JPEG.
static inline salient_status_t salient_esp_camera_init(salient_esp_camera_t *camera, const camera_fb_t *frame) {
  if (camera == NULL || frame == NULL) return SALIENT_ERROR_POINTER;
  memset(camera, 0, sizeof *camera);
  switch (frame->format) {
    case PIXFORMAT_JPEG: camera->sensor.format = SALIENT_FORMAT_JPEG; break;
    case PIXFORMAT_RGB565: camera->sensor.format = SALIENT_FORMAT_RGB565BE; break;
    case PIXFORMAT_RGB888: camera->sensor.format = SALIENT_FORMAT_BGR888; break;
    case PIXFORMAT_GRAYSCALE: camera->sensor.format = SALIENT_FORMAT_GRAY8; break;
    case PIXFORMAT_YUV422:
      camera->sensor.format = SALIENT_FORMAT_YUYV;
      camera->sensor.range = SALIENT_RANGE_LIMITED;
      break;
    default: return SALIENT_ERROR_SETTING;
  }
  camera->sensor.width = (uint16_t)frame->width;
  camera->sensor.height = (uint16_t)frame->height;
  camera->format = frame->format;
  camera->previous_timestamp_ms = -1;
  return SALIENT_OK;
}

// Processes `frame`. For video, its timestamp sets the tracker's frame interval. A frame whose format
// or size differs from the first's gives SALIENT_ERROR_FRAME_SHAPE: initialize both objects again.
static inline salient_status_t salient_esp_camera_detect(salient_esp_camera_t *camera, salient_detector_t *detector,
                                                         const camera_fb_t *frame, salient_report_t *report) {
  if (camera == NULL || frame == NULL) return SALIENT_ERROR_POINTER;
  if (frame->format != camera->format || frame->width != camera->sensor.width ||
      frame->height != camera->sensor.height) {
    return SALIENT_ERROR_FRAME_SHAPE;
  }
  int64_t timestamp_ms = (int64_t)frame->timestamp.tv_sec * 1000 + frame->timestamp.tv_usec / 1000;
  int64_t interval_ms = timestamp_ms - camera->previous_timestamp_ms;
  salient_tracker_t *tracker = salient_detector_get_tracker(detector);
  if (tracker != NULL && camera->previous_timestamp_ms >= 0 && interval_ms > 0 && interval_ms <= UINT32_MAX) {
    // It fails only for an interval of 0.
    (void)salient_tracker_set_frame_interval(tracker, (uint32_t)interval_ms);
  }
  salient_status_t status = salient_detector_detect(detector, frame->buf, frame->len, report);
  if (status == SALIENT_OK) camera->previous_timestamp_ms = timestamp_ms;
  return status;
}

#ifdef __cplusplus
#include "salient.hpp"

namespace salient {

// A Detector that takes esp32-camera's frames. The first frame sets the format.
template <uint16_t Width, uint16_t Height, uint32_t Options = SALIENT_METHOD_FUSED,
          uint16_t Grid = SALIENT_DEFAULT_GRID>
class EspCameraDetector : public Detector<Width, Height, Options, Grid> {
 public:
  bool detect(const camera_fb_t *frame) {
    if (!is_started_) {
      is_started_ = this->recordResult(salient_esp_camera_init(&camera_, frame)) && this->begin(camera_.sensor);
    }
    return is_started_ &&
           this->recordResult(salient_esp_camera_detect(&camera_, &this->detector_, frame, &this->report_));
  }

 private:
  salient_esp_camera_t camera_ = {};
  bool is_started_ = false;
};

}  // namespace salient
#endif

#endif
