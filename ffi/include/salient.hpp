// salient_detector_t as a C++11 class that owns its memory. It uses no heap and no exceptions.
#ifndef SALIENT_HPP
#define SALIENT_HPP

#include "salient.h"

namespace salient {

// A detector for frames of `Width` by `Height` pixels. `Options` is one SALIENT_METHOD_ constant,
// combined with any SALIENT_OPTION_ constants. An instance takes tens of kilobytes: make it static.
//
// Each method that returns bool returns false on an error, which getErrorMessage describes.
template <uint16_t Width, uint16_t Height, uint32_t Options = SALIENT_METHOD_FUSED,
          uint16_t Grid = SALIENT_DEFAULT_GRID>
class Detector {
 public:
  Detector() = default;
  // The C detector points into this object.
  Detector(const Detector &) = delete;
  Detector &operator=(const Detector &) = delete;

  // Starts, or restarts, with frames in a SALIENT_FORMAT_ and the sensor's defaults.
  bool begin(uint32_t format) {
    salient_sensor_t sensor = {};
    sensor.format = format;
    sensor.width = Width;
    sensor.height = Height;
    return begin(sensor);
  }

  // The same for any sensor whose grid fits the memory. A `grid` of 0 means `Grid`.
  bool begin(salient_sensor_t sensor) {
    if (sensor.grid == 0) sensor.grid = Grid;
    return recordResult(salient_detector_init(&detector_, &sensor, Options, memory_, sizeof memory_),
                        false);
  }

  // Processes one whole frame.
  bool detect(const uint8_t *frame, size_t byte_count) {
    return recordResult(salient_detector_detect(&detector_, frame, byte_count, &report_));
  }

  // Takes the next chunk of a frame. Call `process` after the last.
  bool push(const uint8_t *chunk, size_t byte_count) {
    salient_status_t status = salient_detector_push(&detector_, chunk, byte_count);
    // An interrupt may push while the last frame's report is being read.
    if (status != SALIENT_OK) status_ = status;
    return status == SALIENT_OK;
  }

  // Processes the frame that was pushed.
  bool process() { return recordResult(salient_detector_process(&detector_, &report_)); }

  // The last frame's results. They are empty after `begin`, and after a frame that failed.
  const salient_report_t &getReport() const { return report_; }

  // The first object's box, or nullptr if the last frame had no object.
  const salient_rect_t *getSubject() const {
    return report_.tracks.count > 0 ? &report_.tracks.items[0].object.bounds : nullptr;
  }

  // Whether an object arrived in the last frame. Needs SALIENT_OPTION_VIDEO.
  bool hasArrival() const {
    for (uint32_t i = 0; i < report_.tracks.count; i++) {
      if (report_.tracks.items[i].arrived) return true;
    }
    return false;
  }

  const char *getErrorMessage() const { return salient_status_message(status_); }

  // For the C functions, such as salient_detector_get_tracker.
  salient_detector_t *getHandle() { return &detector_; }

 protected:
  bool recordResult(salient_status_t status, bool has_report = true) {
    status_ = status;
    if (status != SALIENT_OK || !has_report) report_ = salient_report_t();
    return status == SALIENT_OK;
  }

  salient_detector_t detector_ = {};
  salient_report_t report_ = {};

 private:
  salient_status_t status_ = SALIENT_OK;
  uint8_t memory_[SALIENT_DETECTOR_BYTES(Width, Height, Grid, Options)] = {};
};

}  // namespace salient

#endif
