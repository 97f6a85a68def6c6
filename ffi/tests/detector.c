// The detector and the framer, on heap buffers of exactly the advertised lengths.
#include "check.h"

enum { WIDTH = 320, HEIGHT = 240, GRID = SALIENT_DEFAULT_GRID };
static const salient_sensor_t sensor = {.format = SALIENT_FORMAT_GRAY8, .width = WIDTH, .height = HEIGHT};
static const uint32_t methods[] = {SALIENT_METHOD_FUSED, SALIENT_METHOD_FUSED_SMALL, SALIENT_METHOD_REGIONAL,
                                   SALIENT_METHOD_BACKGROUND, SALIENT_METHOD_NONE};
static salient_detector_t detector;
static salient_report_t report;
static uint8_t frame[HEIGHT][WIDTH], *memory;

// Draws an 80x60 box at column `x`, or none if `x` is negative.
static void render_frame(int x) {
  memset(frame, 30, sizeof frame);
  for (int y = 100; y < 160 && x >= 0; y++) memset(frame[y] + x, 220, 80);
}

static void check_subject(int x) {
  salient_rect_t box = report.tracks.items[0].object.bounds;
  CHECK(report.tracks.count == 1 && box.x == x && box.y == 100 && box.width == 80 && box.height == 60);
}

static void init_detector(uint32_t options) {
  size_t bytes = SALIENT_DETECTOR_BYTES(WIDTH, HEIGHT, GRID, options);
  CHECK_ERROR(salient_detector_init(&detector, &sensor, options, NULL, 0), SHORT_BUFFER);
  // On the default grid the macro is exact.
  CHECK(detector.required_bytes == bytes);
  free(memory), memory = malloc(bytes);
  CHECK_ERROR(salient_detector_init(&detector, &sensor, options, memory, bytes - 1), SHORT_BUFFER);
  CHECK_ERROR(salient_detector_abandon(&detector), ORDER);
  CHECK_OK(salient_detector_init(&detector, &sensor, options, memory, bytes));
}

static void test_each_method_finds_the_box(void) {
  render_frame(120);
  for (int index = 0; methods[index] != SALIENT_METHOD_NONE; index++) {
    init_detector(methods[index]);
    CHECK(salient_detector_get_tracker(&detector) == NULL);
    CHECK_OK(salient_detector_push(&detector, frame[0], 7));
    CHECK_ERROR(salient_detector_process(&detector, &report), FRAME_LENGTH);
    for (int y = 0; y < HEIGHT; y++) CHECK_OK(salient_detector_push(&detector, frame[y], WIDTH));
    CHECK_OK(salient_detector_process(&detector, &report));
    check_subject(120);
  }
  salient_rect_t window;
  CHECK_OK(salient_crop(&report.map, (salient_shape_t){1, 1, 0}, &window));
  CHECK(window.x == 40 && window.width == 240);
}

static void test_refinement_changes_the_map_and_needs_a_whole_frame(void) {
  static uint8_t unrefined[SALIENT_MAP_BYTES(WIDTH, HEIGHT, GRID)];
  // A disc, whose edge the grid cannot resolve.
  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++) frame[y][x] = (x - 150) * (x - 150) + (y - 110) * (y - 110) < 900 ? 220 : 30;
  }
  init_detector(SALIENT_METHOD_FUSED_SMALL);
  CHECK_OK(salient_detector_detect(&detector, frame[0], sizeof frame, &report));
  memcpy(unrefined, report.map.cells, sizeof unrefined);
  init_detector(SALIENT_METHOD_FUSED_SMALL | SALIENT_OPTION_REFINE);
  CHECK_OK(salient_detector_detect(&detector, frame[0], sizeof frame, &report));
  CHECK(report.tracks.count == 1 && memcmp(unrefined, report.map.cells, sizeof unrefined) != 0);
  CHECK_OK(salient_detector_push(&detector, frame[0], sizeof frame));
  CHECK_ERROR(salient_detector_process(&detector, &report), SETTING);
}

static void test_misuse_is_refused(void) {
  init_detector(SALIENT_METHOD_REGIONAL);
  CHECK_ERROR(salient_detector_detect(NULL, frame[0], sizeof frame, &report), POINTER);
  CHECK_ERROR(salient_detector_detect(&detector, NULL, sizeof frame, &report), POINTER);
  CHECK_ERROR(salient_detector_detect(&detector, frame[0], sizeof frame, NULL), POINTER);
  CHECK_ERROR(salient_detector_end_frame(&detector), SETTING);
  static salient_detector_t copy;
  copy = detector;
  CHECK_ERROR(salient_detector_process(&copy, &report), ORDER);
  CHECK_ERROR(salient_tracker_set(salient_detector_get_tracker(&detector), 1, 1), POINTER);

  static uint8_t large[1 << 17];
  SALIENT_DETECTOR_ASSERT_BYTES(large, WIDTH, HEIGHT, GRID, SALIENT_METHOD_FUSED | SALIENT_OPTION_VIDEO);
  const uint32_t invalid[] = {SALIENT_METHOD_NONE, SALIENT_METHOD_FUSED | SALIENT_METHOD_REGIONAL,
                              SALIENT_METHOD_FUSED | 1 << 20,
                              SALIENT_METHOD_FUSED | SALIENT_OPTION_VIDEO | SALIENT_OPTION_REFINE};
  for (int index = 0; index < 4; index++) {
    CHECK_ERROR(salient_detector_init(&detector, &sensor, invalid[index], large, sizeof large), SETTING);
  }
  const salient_sensor_t jpeg = {.format = SALIENT_FORMAT_JPEG, .width = WIDTH, .height = HEIGHT};
  const uint32_t raw_options = SALIENT_METHOD_FUSED, jpeg_options = raw_options | SALIENT_OPTION_JPEG;
  CHECK_ERROR(salient_detector_init(&detector, &jpeg, raw_options, large, sizeof large), WRONG_INTAKE);
  CHECK_ERROR(salient_detector_init(&detector, &sensor, jpeg_options, large, sizeof large), WRONG_INTAKE);
  CHECK_OK(salient_detector_init(&detector, &jpeg, jpeg_options, large, sizeof large));
  CHECK_ERROR(salient_detector_detect(&detector, frame[0], WIDTH, &report), JPEG_HEADER);
}

static void test_the_size_macro_covers_every_configuration(void) {
  for (int iteration = 0; iteration < 3000; iteration++) {
    int width = 1 + rand() % (iteration % 2 ? 120 : 2000), height = 1 + rand() % (iteration % 3 ? 120 : 2000);
    int grid = 1 + rand() % 160;
    uint32_t options = methods[rand() % 4] | rand() % 8 * SALIENT_OPTION_VIDEO;
    if (iteration % 4 == 0) options = (options & ~SALIENT_OPTION_VIDEO & ~SALIENT_OPTION_DOUBLE_BUFFER) | SALIENT_OPTION_REFINE;
    uint32_t format = options & SALIENT_OPTION_JPEG ? SALIENT_FORMAT_JPEG : SALIENT_FORMAT_RGB888;
    salient_sensor_t random = {.format = format, .width = width, .height = height, .grid = grid};
    CHECK_ERROR(salient_detector_init(&detector, &random, options, NULL, 0), SHORT_BUFFER);
    CHECK(detector.required_bytes <= SALIENT_DETECTOR_BYTES(width, height, grid, options));
  }
}

static void test_custom_weights(const char *path) {
  static uint8_t file[1 << 18], buffer[SALIENT_DETECTOR_BYTES(WIDTH, HEIGHT, GRID, SALIENT_METHOD_FUSED)];
  static salient_weights_t weights;
  FILE *stream = fopen(path, "rb");
  size_t length = fread(file, 1, sizeof file, stream);
  fclose(stream);
#define INIT(weights) \
  salient_detector_init_with_weights(&detector, &sensor, SALIENT_METHOD_FUSED, weights, buffer, sizeof buffer)
  CHECK_ERROR(INIT(NULL), SETTING);
  CHECK_ERROR(INIT(&weights), ORDER);
  CHECK_OK(salient_weights_init(&weights, file, length));
  CHECK_OK(INIT(&weights));
  render_frame(120);
  CHECK_OK(salient_detector_detect(&detector, frame[0], sizeof frame, &report));
  check_subject(120);
}

static void test_a_double_buffer_holds_one_frame_while_the_next_arrives(void) {
  init_detector(SALIENT_METHOD_REGIONAL | SALIENT_OPTION_DOUBLE_BUFFER);
  CHECK_ERROR(salient_detector_process(&detector, &report), NO_FRAME);
  CHECK_ERROR(salient_detector_detect(&detector, frame[0], sizeof frame, &report), SETTING);
  for (int index = 0; index < 3; index++) {
    render_frame(100 + 20 * index);
    CHECK_OK(salient_detector_push(&detector, frame[0], sizeof frame));
    if (index == 0) CHECK_OK(salient_detector_end_frame(&detector));
    if (index == 1) CHECK_ERROR(salient_detector_end_frame(&detector), BUSY);
  }
  CHECK_OK(salient_detector_process(&detector, &report));
  check_subject(100);
  CHECK_OK(salient_detector_end_frame(&detector));
  CHECK_OK(salient_detector_process(&detector, &report));
  check_subject(140);
  CHECK(report.dropped_frame_count == 1);
}

// Runs a clip in which a box crosses the scene in frames 10 to 29. Returns the number of arrivals.
static int count_arrivals(salient_framer_t *framer) {
  int arrival_count = 0, departure_count = 0;
  for (int index = 0; index < 60; index++) {
    render_frame(index >= 10 && index < 30 ? 5 * index : -1);
    CHECK_OK(salient_detector_detect(&detector, frame[0], sizeof frame, &report));
    arrival_count += report.tracks.items[0].arrived, departure_count += report.tracks.departed_count;
    salient_rect_t window, box = report.tracks.items[0].object.bounds;
    CHECK_OK(salient_follow_objects(framer, report.tracks.items, report.tracks.count, report.tracks.cut, &window));
    if (report.tracks.count) CHECK(window.x <= box.x && box.x + box.width <= window.x + window.width);
  }
  CHECK(departure_count == arrival_count);
  return arrival_count;
}

static void test_video_reports_events_and_takes_settings(void) {
  static salient_framer_t framer;
  CHECK_OK(salient_framer_init(&framer, &sensor, (salient_shape_t){4, 3, 2}, 2, 50, 20));
  init_detector(SALIENT_METHOD_NONE | SALIENT_OPTION_VIDEO);
  CHECK(count_arrivals(&framer) == 1 && !report.scored);
  salient_tracker_t *tracker = salient_detector_get_tracker(&detector);
  salient_tracks_t tracks;
  CHECK_ERROR(salient_track(tracker, NULL, frame[0], sizeof frame, &tracks), ORDER);
  CHECK_OK(salient_tracker_set(tracker, SALIENT_DEFAULT_LINGER, 20000));
  CHECK(count_arrivals(&framer) == 0);
}

static void test_the_framer_follows_the_selection(void) {
  static salient_framer_t framer;
  const salient_tracked_t items[] = {{.object.bounds = {20, 100, 20, 20}, .id = 1},
                                     {.object.bounds = {200, 100, 20, 20}, .id = 2}};
  const uint32_t selections[] = {SALIENT_SELECT_AUTOMATIC, 2, SALIENT_SELECT_GROUP};
  const int expected_x[] = {0, 150, 0}, expected_width[] = {120, 120, 240};
  salient_rect_t window;
  CHECK_ERROR(salient_framer_select(&framer, 1), ORDER);
  CHECK_OK(salient_framer_init(&framer, &sensor, (salient_shape_t){1, 1, 0}, 2, 50, 20));
  for (int index = 0; index < 3; index++) {
    CHECK_OK(salient_framer_select(&framer, selections[index]));
    CHECK_OK(salient_follow_objects(&framer, items, 2, 1, &window));
    CHECK(window.x == expected_x[index] && window.width == expected_width[index]);
  }
  CHECK_ERROR(salient_follow_objects(&framer, items, SALIENT_MAX_OBJECTS + 1, 0, &window), SETTING);
}

static void test_the_frames_edge_is_at_half_the_field_of_view(void) {
  salient_bearing_t bearing;
  CHECK_OK(salient_get_bearing(&sensor, 66, WIDTH - 1, 0, &bearing));
  CHECK(bearing.pan > 32.4 && bearing.pan < 33.5 && bearing.tilt > 21.6 && bearing.tilt < 22.7);
  CHECK_ERROR(salient_get_bearing(&sensor, 180, 0, 0, &bearing), SETTING);
}

static char log_line[256];

static int append_to_log(int character) {
  CHECK(strlen(log_line) + 1 < sizeof log_line);
  return log_line[strlen(log_line)] = (char)character;
}

static void test_the_log_line_has_every_field(void) {
  const uint8_t cells[2] = {0};
  salient_report_t logged = {.tracks = {.count = 1, .departed_count = 2, .departed = {3, 4000000000u}, .cut = 1}};
  logged.tracks.items[0] = (salient_tracked_t){{{10, 20, 30, 40}, {25, 41}, 900, -45, 200}, 7, 1, 0};
  logged.map = (salient_map_t){.cells = cells, .width = 2, .height = 1, .frame_width = 64, .frame_height = 64};
  CHECK_OK(salient_report_log(&logged, 100, append_to_log));
  CHECK(!strcmp(log_line,
                "salient frame=100 cut=1 objects=1 id=7 box=10,20,30,40 centroid=25,41 area=900 degrees=-45 "
                "score=200 moved=1 arrived=0 departed=3,4000000000 strength=0 map=131073\n"));
  CHECK_ERROR(salient_report_log(&logged, 0, NULL), POINTER);
  logged.tracks.count = SALIENT_MAX_OBJECTS + 1;
  CHECK_ERROR(salient_report_log(&logged, 0, append_to_log), SETTING);
}

int main(int argument_count, char **arguments) {
  CHECK(argument_count == 2);
  test_each_method_finds_the_box();
  test_refinement_changes_the_map_and_needs_a_whole_frame();
  test_misuse_is_refused();
  test_the_size_macro_covers_every_configuration();
  test_custom_weights(arguments[1]);
  test_a_double_buffer_holds_one_frame_while_the_next_arrives();
  test_video_reports_events_and_takes_settings();
  test_the_framer_follows_the_selection();
  test_the_frames_edge_is_at_half_the_field_of_view();
  test_the_log_line_has_every_field();
  free(memory);
  return 0;
}
