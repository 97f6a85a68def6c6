// Saves a photo to the microSD card of an AI-Thinker ESP32-CAM when something arrives.
#include <SD_MMC.h>
#include <esp_camera.h>
#include <salient_esp_camera.h>

// Motion only. SALIENT_METHOD_FUSED also reports subjects that do not move.
static salient::EspCameraDetector<640, 480, SALIENT_METHOD_NONE | SALIENT_OPTION_VIDEO | SALIENT_OPTION_JPEG> detector;

static esp_err_t startCamera() {
  camera_config_t config = {};
  config.pin_pwdn = 32;
  config.pin_reset = -1;
  config.pin_xclk = 0;
  config.pin_sccb_sda = 26;
  config.pin_sccb_scl = 27;
  config.pin_d0 = 5;
  config.pin_d1 = 18;
  config.pin_d2 = 19;
  config.pin_d3 = 21;
  config.pin_d4 = 36;
  config.pin_d5 = 39;
  config.pin_d6 = 34;
  config.pin_d7 = 35;
  config.pin_vsync = 25;
  config.pin_href = 23;
  config.pin_pclk = 22;
  config.xclk_freq_hz = 20000000;
  config.pixel_format = PIXFORMAT_JPEG;
  config.frame_size = FRAMESIZE_VGA;
  config.jpeg_quality = 12;
  config.fb_count = 2;
  config.fb_location = CAMERA_FB_IN_PSRAM;
  config.grab_mode = CAMERA_GRAB_LATEST;
  return esp_camera_init(&config);
}

static void savePhoto(const camera_fb_t *frame) {
  static unsigned photo_index;
  char path[32];
  // Skips the photos that were saved before a reset.
  do {
    snprintf(path, sizeof path, "/%05u.jpg", photo_index++);
  } while (SD_MMC.exists(path));
  File file = SD_MMC.open(path, FILE_WRITE);
  bool is_saved = file && file.write(frame->buf, frame->len) == frame->len;
  file.close();
  Serial.print(is_saved ? "saved " : "cannot write ");
  Serial.println(path);
}

static void haltWithMessage(const char *message) {
  while (true) {
    Serial.println(message);
    delay(5000);
  }
}

void setup() {
  Serial.begin(115200);
  if (startCamera() != ESP_OK) haltWithMessage("cannot start the camera: check the board and that PSRAM is enabled");
  // One-bit mode, because the second data line is also the flash LED.
  if (!SD_MMC.begin("/sdcard", true)) haltWithMessage("cannot mount the microSD card");
}

void loop() {
  camera_fb_t *frame = esp_camera_fb_get();
  if (frame == nullptr) return;
  if (!detector.detect(frame)) {
    Serial.println(detector.getErrorMessage());
  } else if (detector.hasArrival()) {
    savePhoto(frame);
  }
  esp_camera_fb_return(frame);
}
