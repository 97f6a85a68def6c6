// Runs one feature on a clip and prints its result as numbers, for tests/features.rs to compare.
// Arguments: the feature, a SALIENT_FORMAT_ number, and a file of frames, each after its length.
#include "check.h"

enum { WIDTH = 160, HEIGHT = 120 };
static salient_sensor_t sensor = {.width = WIDTH, .height = HEIGHT};
static const salient_shape_t square = {1, 1, 0};
static uint8_t frame[2 * WIDTH * HEIGHT], intake_memory[1 << 15], memory[1 << 18], scratch[1 << 17];
static uint8_t cells[64 * 48];
static const salient_buffers_t buffers = {scratch, sizeof scratch, cells, sizeof cells};
static uint32_t frame_bytes;
static const char *feature;
static FILE *clip;
static salient_intake_t intake;
static salient_map_t map;

static int is_feature(const char *name) { return strcmp(feature, name) == 0; }

static int is_jpeg(void) { return sensor.format == SALIENT_FORMAT_JPEG; }

// Reads the next frame, and pushes it to `intake`. Returns 0 at the end of the clip.
static int read_frame(void) {
  if (fread(&frame_bytes, sizeof frame_bytes, 1, clip) == 0) return 0;
  CHECK(frame_bytes <= sizeof frame && fread(frame, frame_bytes, 1, clip) == 1);
  CHECK_OK(salient_begin(&intake));
  CHECK_OK(salient_push(&intake, frame, frame_bytes));
  return 1;
}

static void print_bytes(const uint8_t *bytes, size_t count) {
  for (size_t index = 0; index < count; index++) printf("%d ", bytes[index]);
}

static void print_rect(salient_rect_t rect) { printf("%d %d %d %d ", rect.x, rect.y, rect.width, rect.height); }

static void run_scorer(void) {
  salient_buffers_t exact = buffers;
  if (is_feature("regional")) {
    salient_regional_t parameters;
    CHECK_OK(salient_regional_defaults(SALIENT_PRESET_CHIP, &parameters));
    CHECK_OK(salient_regional_scratch_bytes(&parameters, &sensor, &exact.scratch_bytes));
    CHECK_OK(salient_score_regional_with(&parameters, &intake, &exact, &map));
  } else if (is_feature("background")) {
    salient_background_t parameters;
    CHECK_OK(salient_background_defaults(SALIENT_PRESET_CHIP, &parameters));
    CHECK_OK(salient_background_scratch_bytes(&parameters, &sensor, &exact.scratch_bytes));
    CHECK_OK(salient_score_background_with(&parameters, &intake, &exact, &map));
  } else {
    salient_sizes_t sizes;
    CHECK_OK(salient_get_sizes(&sensor, &sizes));
    exact.scratch_bytes = sizes.fused_scratch;
    CHECK_OK((is_feature("small") ? salient_score_fused_small : salient_score_fused)(&intake, &exact, &map));
  }
}

static void run_resampler(void) {
  static uint8_t pixels[24 * 24 * 3];
  const salient_rect_t region = {11, 31, 60, 60};
  const salient_image_layout_t layout = {SALIENT_IMAGE_RGB888_SIGNED, 24, 24};
  size_t bytes = is_jpeg() ? SALIENT_JPEG_RESAMPLER_SCRATCH_BYTES(24, 24) : SALIENT_RESAMPLER_SCRATCH_BYTES(WIDTH, 24, 24);
  salient_status_t (*init)(salient_resampler_t *, const salient_sensor_t *, const salient_rect_t *,
                           const salient_image_layout_t *, uint8_t *, size_t, void *, size_t) =
      is_jpeg() ? salient_jpeg_resampler_init : salient_resampler_init;
  salient_resampler_t resampler;
  CHECK_ERROR(init(&resampler, &sensor, &region, &layout, scratch, bytes, scratch + 1, sizeof pixels), OVERLAP);
  CHECK_ERROR(init(&resampler, &sensor, &region, &layout, scratch, bytes, pixels, sizeof pixels - 1), SHORT_BUFFER);
  CHECK_ERROR(salient_resampler_push(&resampler, frame, frame_bytes), ORDER);
  CHECK_OK(init(&resampler, &sensor, &region, &layout, scratch, bytes, pixels, sizeof pixels));
  CHECK_OK(salient_resampler_push(&resampler, frame, frame_bytes));
  CHECK_OK(salient_resampler_finish(&resampler));
  CHECK_ERROR(salient_resampler_finish(&resampler), ORDER);
  print_bytes(pixels, sizeof pixels);
}

static void run_still(void) {
  salient_objects_t objects;
  salient_rect_t window;
  uint16_t weights[16];
  run_scorer();
  if (is_feature("objects")) {
    CHECK_OK(salient_find_objects(&map, scratch, sizeof scratch, &objects));
    for (uint32_t index = 0; index < objects.count; index++) print_rect(objects.items[index].bounds);
  } else if (is_feature("crop")) {
    CHECK_OK(salient_crop(&map, square, &window));
    print_rect(window);
  } else if (is_feature("zones")) {
    CHECK_OK(salient_zone_weights(&map, 4, 4, 4, weights, 16));
    for (int index = 0; index < 16; index++) printf("%d ", weights[index]);
  } else {
    print_bytes(map.cells, sizeof cells);
  }
}

static void run_steadier(void) {
  salient_steadier_t steadier;
  salient_objects_t objects;
  CHECK_OK(salient_steadier_init(&steadier, &sensor, memory, sizeof memory));
  do {
    run_scorer();
    CHECK_OK(salient_steady(&steadier, &map, scratch, sizeof scratch, &objects));
    if (objects.count > 0) print_rect(objects.items[0].bounds);
  } while (read_frame());
}

// With the separate steps.
static void run_tracker(void) {
  static salient_tracker_t tracker;
  salient_tracks_t tracks;
  uint8_t is_changed;
  CHECK_OK(salient_tracker_init(&tracker, &sensor, memory, sizeof memory));
  do {
    CHECK_OK(salient_watch(&tracker, &intake, scratch, sizeof scratch, &is_changed));
    if (is_changed) run_scorer();
    CHECK_OK(salient_track(&tracker, is_changed ? &map : NULL, scratch, sizeof scratch, &tracks));
    for (uint32_t index = 0; index < tracks.count; index++) print_rect(tracks.items[index].object.bounds);
  } while (read_frame());
}

// With a detector.
static void run_framer(void) {
  static salient_detector_t detector;
  salient_framer_t framer;
  salient_report_t report;
  salient_rect_t window;
  uint32_t options = SALIENT_METHOD_FUSED | SALIENT_OPTION_VIDEO | (is_jpeg() ? SALIENT_OPTION_JPEG : 0);
  CHECK_OK(salient_detector_init(&detector, &sensor, options, memory, sizeof memory));
  CHECK_OK(salient_framer_init(&framer, &sensor, square, 2, 50, 20));
  do {
    CHECK_OK(salient_detector_detect(&detector, frame, frame_bytes, &report));
    CHECK_OK(salient_follow_objects(&framer, report.tracks.items, report.tracks.count, report.tracks.cut, &window));
    print_rect(window);
  } while (read_frame());
}

int main(int count, char **arguments) {
  CHECK(count == 4 && (clip = fopen(arguments[3], "rb")));
  feature = arguments[1], sensor.format = (uint32_t)atoi(arguments[2]);
  CHECK_OK((is_jpeg() ? salient_jpeg_intake_init : salient_intake_init)(&intake, &sensor, intake_memory, sizeof intake_memory));
  CHECK(read_frame());
  (is_feature("resample")   ? run_resampler
   : is_feature("steadier") ? run_steadier
   : is_feature("tracker")  ? run_tracker
   : is_feature("framer")   ? run_framer
                            : run_still)();
  return fclose(clip);
}
