// The separate steps, with valid and invalid arguments, on heap buffers of exactly the advertised lengths.
// tests/c_api.rs runs it under valgrind.
#include "check.h"

enum { WIDTH = 320, HEIGHT = 240 };
static const salient_sensor_t sensor = {.format = SALIENT_FORMAT_GRAY8, .width = WIDTH, .height = HEIGHT};
static salient_sizes_t sizes;
static salient_intake_t intake;
static uint8_t *memory, *cells;

static void push_bright_box(void) {
  CHECK_OK(salient_begin(&intake));
  for (int y = 0; y < HEIGHT; y++) {
    uint8_t row[WIDTH];
    memset(row, 30, WIDTH);
    memset(row + 120, y >= 100 && y < 160 ? 220 : 30, 80);
    CHECK_OK(salient_push(&intake, row, WIDTH));
  }
}

static void check_box(const salient_objects_t *objects) {
  salient_rect_t box = objects->items[0].bounds;
  CHECK(objects->count == 1 && box.x == 120 && box.y == 100 && box.width == 80 && box.height == 60);
}

typedef salient_status_t method_t(salient_intake_t *, const salient_buffers_t *, salient_map_t *);

static salient_map_t check_method(method_t *score, size_t scratch_bytes) {
  salient_buffers_t buffers = {malloc(scratch_bytes), scratch_bytes, cells, sizes.map}, invalid;
  salient_map_t map;
  salient_objects_t objects;
  push_bright_box();
  invalid = buffers, invalid.scratch_bytes--;
  CHECK_ERROR(score(&intake, &invalid, &map), SHORT_BUFFER);
  push_bright_box();
  invalid = buffers, invalid.cells = buffers.scratch;
  CHECK_ERROR(score(&intake, &invalid, &map), OVERLAP);
  invalid = buffers, invalid.cells = memory;
  CHECK_ERROR(score(&intake, &invalid, &map), OVERLAP);
  invalid = buffers, invalid.scratch = NULL;
  CHECK_ERROR(score(&intake, &invalid, &map), POINTER);
  CHECK_ERROR(score(&intake, &buffers, NULL), POINTER);
  CHECK_OK(score(&intake, &buffers, &map));
  CHECK_ERROR(score(&intake, &buffers, &map), ORDER);
  CHECK_OK(salient_find_objects(&map, buffers.scratch, sizes.objects_scratch, &objects));
  check_box(&objects);

  CHECK_OK(salient_begin(&intake));
  CHECK_ERROR(score(&intake, &buffers, &map), FRAME_LENGTH);
  free(buffers.scratch);
  return map;
}

static void test_the_intake_refuses_misuse(void) {
  salient_sensor_t invalid;
  uint8_t byte = 0;
  CHECK_ERROR(salient_begin(&intake), ORDER);
  CHECK_ERROR(salient_begin(NULL), POINTER);
  CHECK_ERROR(salient_begin((salient_intake_t *)((char *)&intake + 1)), POINTER);
  CHECK_ERROR(salient_intake_init(&intake, NULL, memory, sizes.intake), POINTER);
  CHECK_ERROR(salient_intake_init(&intake, &sensor, memory, sizes.intake - 1), SHORT_BUFFER);
  invalid = sensor, invalid.format = 200;
  CHECK_ERROR(salient_intake_init(&intake, &invalid, memory, sizes.intake), SETTING);
  invalid = sensor, invalid.range = 2;
  CHECK_ERROR(salient_intake_init(&intake, &invalid, memory, sizes.intake), SETTING);
  invalid = sensor, invalid.rotation = 45;
  CHECK_ERROR(salient_intake_init(&intake, &invalid, memory, sizes.intake), SETTING);
  invalid = sensor, invalid.stride = WIDTH - 1;
  CHECK_ERROR(salient_intake_init(&intake, &invalid, memory, sizes.intake), FRAME_SHAPE);
  CHECK_ERROR(salient_begin(&intake), ORDER);

  CHECK_OK(salient_intake_init(&intake, &sensor, memory, sizes.intake));
  CHECK_ERROR(salient_push(&intake, &byte, 1), ORDER);
  salient_intake_t copy = intake;
  CHECK_ERROR(salient_begin(&copy), ORDER);
  push_bright_box();
  CHECK_OK(salient_push(&intake, NULL, 0));
  CHECK_ERROR(salient_push(&intake, NULL, 1), POINTER);
  CHECK_ERROR(salient_push(&intake, &byte, 1), FRAME_LENGTH);
}

static void test_decisions_follow_the_box(salient_map_t map) {
  salient_rect_t window, box = {120, 100, 80, 60};
  CHECK_OK(salient_crop(&map, (salient_shape_t){1, 1, 0}, &window));
  CHECK(window.x == 40 && window.width == 240);
  CHECK_OK(salient_crop_around(&map, (salient_shape_t){1, 1, 0}, box, 0, &window));
  CHECK(window.x == 120 && window.y == 90 && window.width == 80 && window.height == 80);
  CHECK_OK(salient_crop_keeping(&map, (salient_shape_t){1, 1, 0}, (salient_rect_t){300, 9, 10, 10}, &window));
  CHECK(window.x == 70 && window.width == 240);
  salient_map_t offset_map = map;
  offset_map.window_x = 1000, offset_map.window_y = 500;
  CHECK_OK(salient_crop(&offset_map, (salient_shape_t){1, 1, 0}, &window));
  CHECK(window.x == 1040 && window.y == 500);
  CHECK_OK(salient_crop_around(&offset_map, (salient_shape_t){1, 1, 0}, (salient_rect_t){1000, 500, 20, 10}, 0, &window));
  CHECK(window.x == 1000 && window.y == 500 && window.width == 20);
  offset_map.rotation = 45;
  CHECK_ERROR(salient_crop(&offset_map, (salient_shape_t){1, 1, 0}, &window), SETTING);
  CHECK_ERROR(salient_crop(&map, (salient_shape_t){0, 1, 0}, &window), SETTING);

  uint16_t *weights = malloc(9 * sizeof *weights);
  CHECK_OK(salient_zone_weights(&map, 3, 3, 4, weights, 9));
  CHECK(weights[0] == 0 && weights[4] == 15);
  CHECK_ERROR(salient_zone_weights(&map, 3, 3, 4, weights, 8), SHORT_BUFFER);
  CHECK_ERROR(salient_zone_weights(&map, 2, 2, 4, (uint16_t *)((char *)weights + 1), 4), POINTER);
  free(weights);

  static salient_steadier_t steadier;
  salient_objects_t objects;
  uint8_t *state = malloc(sizes.steadier), *scratch = malloc(sizes.objects_scratch);
  CHECK_ERROR(salient_steady(&steadier, &map, scratch, sizes.objects_scratch, &objects), ORDER);
  CHECK_OK(salient_steadier_init(&steadier, &sensor, state, sizes.steadier));
  for (int frame = 0; frame < 3; frame++) {
    salient_map_t steady = map;
    CHECK_OK(salient_steady(&steadier, &steady, scratch, sizes.objects_scratch, &objects));
    check_box(&objects);
    CHECK_ERROR(salient_steady(&steadier, &steady, scratch, sizes.objects_scratch, &objects), OVERLAP);
  }
  free(state), free(scratch);
}

// A box enters at frame 10, crosses a uniform scene, and is gone from frame 40.
static void test_a_moving_box_arrives_and_departs(void) {
  static salient_tracker_t tracker;
  static salient_framer_t framer;
  size_t bytes = SALIENT_TRACKER_BYTES(WIDTH, HEIGHT, 64), scratch_bytes = sizes.regional_scratch;
  uint8_t *state = malloc(bytes), *scratch = malloc(scratch_bytes), changed;
  salient_buffers_t buffers = {scratch, scratch_bytes, cells, sizes.map};
  salient_tracks_t tracks;
  salient_map_t map;
  salient_rect_t window;
  CHECK_ERROR(salient_track(&tracker, NULL, scratch, scratch_bytes, &tracks), ORDER);
  CHECK_ERROR(salient_tracker_init(&tracker, &sensor, state, bytes - 1), SHORT_BUFFER);
  CHECK_OK(salient_tracker_init(&tracker, &sensor, state, bytes));
  CHECK_OK(salient_tracker_set(&tracker, SALIENT_DEFAULT_LINGER, 100));
  CHECK_ERROR(salient_framer_init(&framer, &sensor, (salient_shape_t){1, 1, 2}, 0, 50, 20), SETTING);
  CHECK_OK(salient_framer_init(&framer, &sensor, (salient_shape_t){1, 1, 2}, 2, 50, 20));
  uint32_t arrived = 0, departed = 0, scored = 0;
  for (int frame_index = 0; frame_index < 70; frame_index++) {
    CHECK_OK(salient_begin(&intake));
    for (int y = 0; y < HEIGHT; y++) {
      uint8_t row[WIDTH];
      memset(row, 30, WIDTH);
      if (frame_index >= 10 && frame_index < 40 && y >= 100 && y < 140) memset(row + 5 * frame_index, 220, 30);
      CHECK_OK(salient_push(&intake, row, WIDTH));
    }
    CHECK_ERROR(salient_watch(&tracker, &intake, state, bytes, &changed), OVERLAP);
    CHECK_OK(salient_watch(&tracker, &intake, scratch, scratch_bytes, &changed));
    CHECK_ERROR(salient_watch(&tracker, &intake, scratch, scratch_bytes, &changed), ORDER);
    if (changed) CHECK_OK(salient_score_regional(&intake, &buffers, &map)), scored++;
    CHECK_OK(salient_track(&tracker, changed ? &map : NULL, scratch, scratch_bytes, &tracks));
    CHECK_OK(salient_follow(&framer, tracks.count ? &tracks.items[0].object.bounds : NULL, &window));
    if (tracks.items[0].arrived) CHECK(arrived == 0), arrived = tracks.items[0].id;
    if (tracks.departed_count) CHECK(departed == 0), departed = tracks.departed[0];
    if (frame_index == 30) {
      CHECK(tracks.count == 1 && tracks.items[0].moved && tracks.items[0].object.bounds.x == 150);
      CHECK(window.width == window.height && window.width < HEIGHT);
      CHECK_OK(salient_tracker_map(&tracker, cells, sizes.map, &map));
      CHECK(map.strength == 255 && map.cells[24 * 64 + 32] == 255);
    }
  }
  CHECK(arrived != 0 && departed == arrived && scored < 45);
  free(state), free(scratch);
}

static salient_weights_t weights;

static salient_status_t score_with_custom_weights(salient_intake_t *in, const salient_buffers_t *buffers, salient_map_t *map) {
  return salient_score_fused_with(&weights, in, buffers, map);
}

static void test_custom_weights_are_validated(const char *path) {
  static uint8_t file[1 << 17];
  FILE *stream = fopen(path, "rb");
  size_t length = fread(file, 1, sizeof file, stream);
  fclose(stream);
  CHECK_ERROR(salient_weights_init(&weights, file, length - 1), WEIGHTS);
  CHECK_ERROR(score_with_custom_weights(&intake, NULL, NULL), ORDER);
  CHECK_OK(salient_weights_init(&weights, file, length));
  check_method(score_with_custom_weights, sizes.fused_scratch);
}

static void test_macros_cover_the_sizes(void) {
  for (int i = 0; i < 20000; i++) {
    int w = 2 + 2 * (rand() % (i % 2 ? 60 : 1000)), h = 2 + 2 * (rand() % (i % 3 ? 60 : 1000));
    int grid = 1 + rand() % 160;
    salient_sensor_t random = {.format = rand() % 15, .width = w, .height = h, .grid = grid};
    salient_sizes_t required;
    CHECK_OK(salient_get_sizes(&random, &required));
    CHECK(required.intake <= SALIENT_INTAKE_BYTES(w, h, grid));
    CHECK(required.map <= SALIENT_MAP_BYTES(w, h, grid));
    CHECK(required.regional_scratch <= SALIENT_REGIONAL_SCRATCH_BYTES(w, h, grid));
    CHECK(required.background_scratch <= SALIENT_BACKGROUND_SCRATCH_BYTES(w, h, grid));
    CHECK(required.fused_scratch <= SALIENT_FUSED_SCRATCH_BYTES(w, h, grid));
    CHECK(required.objects_scratch <= SALIENT_OBJECTS_SCRATCH_BYTES(w, h, grid));
    CHECK(required.steadier <= SALIENT_STEADIER_BYTES(w, h, grid));
  }
}

static void test_jpeg_errors_are_specific(void) {
  const salient_sensor_t jpeg = {.format = SALIENT_FORMAT_JPEG, .width = WIDTH, .height = HEIGHT};
  const uint8_t progressive[] = {0xff, 0xd8, 0xff, 0xc2};
  const uint8_t small[] = {0xff, 0xd8, 0xff, 0xc0, 0, 11, 8, 0, 16, 0, 16, 1, 1, 0x11, 0};
  salient_sizes_t required;
  salient_intake_t jpeg_intake;
  CHECK_OK(salient_get_sizes(&jpeg, &required));
  CHECK(required.frame == 0 && required.intake == SALIENT_JPEG_INTAKE_BYTES(WIDTH, HEIGHT, 64));
  uint8_t *bytes = malloc(required.intake);
  CHECK_ERROR(salient_intake_init(&jpeg_intake, &jpeg, bytes, required.intake), WRONG_INTAKE);
  CHECK_ERROR(salient_jpeg_intake_init(&jpeg_intake, &sensor, bytes, required.intake), WRONG_INTAKE);
  CHECK_ERROR(salient_jpeg_intake_init(&jpeg_intake, &jpeg, bytes, required.intake - 1), SHORT_BUFFER);
  CHECK_OK(salient_jpeg_intake_init(&jpeg_intake, &jpeg, bytes, required.intake));
  CHECK_OK(salient_begin(&jpeg_intake));
  CHECK_ERROR(salient_push(&jpeg_intake, progressive, sizeof progressive), JPEG_PROGRESSIVE);
  CHECK_OK(salient_begin(&jpeg_intake));
  CHECK_ERROR(salient_push(&jpeg_intake, small, sizeof small), JPEG_SIZE);
  free(bytes);
}

static salient_regional_t regional;
static salient_background_t background;

static salient_status_t score_with_custom_regional(salient_intake_t *i, const salient_buffers_t *b, salient_map_t *m) {
  return salient_score_regional_with(&regional, i, b, m);
}

static salient_status_t score_with_custom_background(salient_intake_t *i, const salient_buffers_t *b, salient_map_t *m) {
  return salient_score_background_with(&background, i, b, m);
}

static void test_papers_take_parameters(void) {
  size_t bytes;
  char message[96];
  CHECK_OK(salient_regional_defaults(SALIENT_PRESET_PAPER, &regional));
  CHECK_OK(salient_regional_scratch_bytes(&regional, &sensor, &bytes));
  CHECK(bytes > sizes.regional_scratch && bytes <= SALIENT_REGIONAL_PAPER_SCRATCH_BYTES(WIDTH, HEIGHT, 64));
  check_method(score_with_custom_regional, bytes);
  CHECK_OK(salient_background_defaults(SALIENT_PRESET_PAPER, &background));
  background.clusters = 2;
  CHECK_OK(salient_background_scratch_bytes(&background, &sensor, &bytes));
  CHECK(bytes > sizes.background_scratch && bytes <= SALIENT_BACKGROUND_PAPER_SCRATCH_BYTES(WIDTH, HEIGHT, 64));
  check_method(score_with_custom_background, bytes);

  CHECK_OK(salient_regional_check(&regional, message, sizeof message));
  CHECK(strcmp(message, "") == 0);
  regional.bins = 272;
  CHECK_ERROR(salient_regional_check(&regional, message, sizeof message), SETTING);
  CHECK(strcmp(message, "the number of bins must be from 1 to 16") == 0);
  CHECK_ERROR(score_with_custom_regional(&intake, NULL, NULL), SETTING);
  background.preset = 2;
  CHECK_ERROR(salient_background_check(&background, message, 11), SETTING);
  CHECK(strcmp(message, "the preset") == 0);
  CHECK_ERROR(salient_background_defaults(2, &background), SETTING);
}

int main(int argument_count, char **arguments) {
  CHECK(argument_count == 2);
  CHECK_OK(salient_get_sizes(&sensor, &sizes));
  memory = malloc(sizes.intake), cells = malloc(sizes.map);
  test_the_intake_refuses_misuse();
  check_method(salient_score_fused, sizes.fused_scratch);
  test_custom_weights_are_validated(arguments[1]);
  check_method(salient_score_background, sizes.background_scratch);
  test_decisions_follow_the_box(check_method(salient_score_regional, sizes.regional_scratch));
  test_papers_take_parameters();
  test_a_moving_box_arrives_and_departs();
  test_macros_cover_the_sizes();
  test_jpeg_errors_are_specific();
  for (salient_status_t status = 0; status <= SALIENT_ERROR_SNAPSHOT; status++) {
    CHECK(strcmp(salient_status_message(status), salient_status_message(99)) != 0);
  }
  free(memory), free(cells);
  return 0;
}
