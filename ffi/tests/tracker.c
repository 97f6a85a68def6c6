// The tracker's call order, settings and snapshots.
#include "check.h"

enum { WIDTH = 64, HEIGHT = 48, FRAME_COUNT = 30 };
#define BYTES(kind) SALIENT_##kind##_BYTES(WIDTH, HEIGHT, SALIENT_DEFAULT_GRID)

static const salient_sensor_t sensor = {.format = SALIENT_FORMAT_GRAY8, .width = WIDTH, .height = HEIGHT};
static uint8_t intake_memory[BYTES(INTAKE)], tracker_memory[BYTES(TRACKER)];
static uint8_t scratch[BYTES(FUSED_SCRATCH)], cells[BYTES(MAP)], frame[HEIGHT][WIDTH];
static const salient_buffers_t buffers = {scratch, sizeof scratch, cells, sizeof cells};
static salient_intake_t intake;
static salient_tracker_t tracker;
static salient_tracks_t tracks;

static void init_tracker(void) {
  CHECK_OK(salient_tracker_init(&tracker, &sensor, tracker_memory, sizeof tracker_memory));
}

// From frame 10 on, a 10x10 box moves right by 2 pixels a frame.
static salient_status_t watch_frame(int index) {
  uint8_t changed;
  memset(frame, 30, sizeof frame);
  for (int y = 20; y < 30 && index >= 10; y++) memset(frame[y] + 2 * (index - 8), 220, 10);
  CHECK_OK(salient_begin(&intake));
  CHECK_OK(salient_push(&intake, frame[0], sizeof frame));
  return salient_watch(&tracker, &intake, scratch, sizeof scratch, &changed);
}

static salient_status_t track_frame(const salient_map_t *map) {
  return salient_track(&tracker, map, scratch, sizeof scratch, &tracks);
}

// Returns the first frame from `start` on in which something arrives, or -1.
static int find_arrival(int start) {
  for (int index = start; index < FRAME_COUNT; index++) {
    CHECK_OK(watch_frame(index));
    CHECK_OK(track_frame(NULL));
    if (tracks.items[0].arrived) return index;
  }
  return -1;
}

static void test_tracking_needs_a_watched_frame(void) {
  uint8_t changed;
  init_tracker();
  CHECK_ERROR(track_frame(NULL), NO_FRAME);
  CHECK_OK(watch_frame(0));
  CHECK_OK(track_frame(NULL));
  CHECK_ERROR(track_frame(NULL), NO_FRAME);
  CHECK_OK(salient_begin(&intake));
  CHECK_ERROR(salient_watch(&tracker, &intake, scratch, sizeof scratch, &changed), FRAME_LENGTH);
  CHECK_ERROR(track_frame(NULL), NO_FRAME);
}

// The begin and push calls are those of an interrupt between the main loop's calls.
static void test_a_watched_intake_is_busy_until_its_frame_ends(void) {
  salient_map_t map;
  init_tracker();
  for (int is_scored = 0; is_scored < 2; is_scored++) {
    CHECK_OK(watch_frame(15));
    CHECK_ERROR(salient_begin(&intake), BUSY);
    CHECK_ERROR(salient_push(&intake, frame[0], WIDTH), BUSY);
    CHECK_OK(is_scored ? salient_score_regional(&intake, &buffers, &map) : track_frame(NULL));
    CHECK_OK(salient_begin(&intake));
  }
  CHECK_OK(salient_push(&intake, frame[0], sizeof frame));
  CHECK_OK(track_frame(&map));
  CHECK_OK(salient_score_regional(&intake, &buffers, &map));
}

static void test_limits_and_the_frame_interval_gate_arrivals(void) {
  init_tracker();
  int default_index = find_arrival(0);
  CHECK(default_index >= 10 && default_index < 15 && tracks.items[0].object.area > 40);
  init_tracker();
  CHECK_OK(salient_tracker_set_limits(&tracker, 0, 40, 0));
  CHECK(find_arrival(0) == -1 && tracks.count == 0);
  init_tracker();
  CHECK_OK(salient_tracker_set_limits(&tracker, 40, 400, 0));
  CHECK(find_arrival(0) == default_index);
  init_tracker();
  CHECK_OK(salient_tracker_set_limits(&tracker, 400, 0, 0));
  CHECK(find_arrival(0) == -1);
  init_tracker();
  CHECK_OK(salient_tracker_set_limits(&tracker, 0, 0, 1000));
  CHECK(find_arrival(0) == -1);
  // The box appears in frame 10, and arrives in the first frame at least `min_duration_ms` later.
  init_tracker();
  CHECK_OK(salient_tracker_set_limits(&tracker, 0, 0, 10 * 33));
  CHECK(find_arrival(0) == 20);
  init_tracker();
  CHECK_OK(salient_tracker_set_limits(&tracker, 0, 0, 1000));
  CHECK_OK(salient_tracker_set_frame_interval(&tracker, 400));
  CHECK(find_arrival(0) == 13);

  CHECK_ERROR(salient_tracker_set_limits(&tracker, 2, 1, 0), SETTING);
  CHECK_ERROR(salient_tracker_set_frame_interval(&tracker, 0), SETTING);
  CHECK_ERROR(salient_tracker_set_sensitivity(&tracker, 101), SETTING);
  CHECK_OK(salient_tracker_set_sensitivity(&tracker, SALIENT_DEFAULT_SENSITIVITY));
  CHECK_OK(salient_tracker_report_camera_turn(&tracker, INT32_MIN, INT32_MAX));
}

static void test_an_ignore_mask_hides_its_cells(void) {
  static uint8_t mask[BYTES(IGNORE_MASK)];
  memset(mask + 16 * WIDTH / 8, 0xff, 18 * WIDTH / 8);
  init_tracker();
  CHECK_ERROR(salient_tracker_set_ignore_mask(&tracker, mask, sizeof mask - 1), SHORT_BUFFER);
  CHECK_ERROR(salient_tracker_set_ignore_mask(&tracker, NULL, sizeof mask), POINTER);
  CHECK_OK(salient_tracker_set_ignore_mask(&tracker, mask, sizeof mask));
  CHECK(find_arrival(0) == -1);
  CHECK_OK(salient_tracker_set_ignore_mask(&tracker, NULL, 0));
  CHECK(find_arrival(0) >= 10);
}

static void test_a_snapshot_keeps_ids_and_detects_damage(void) {
  static uint8_t snapshot[BYTES(SNAPSHOT)];
  size_t length;
  init_tracker();
  int index = find_arrival(0);
  uint32_t id = tracks.items[0].id;
  CHECK_ERROR(salient_tracker_save(&tracker, snapshot, sizeof snapshot - 1, &length), SHORT_BUFFER);
  CHECK_OK(salient_tracker_save(&tracker, snapshot, sizeof snapshot, &length));
  init_tracker();
  CHECK_OK(salient_tracker_restore(&tracker, snapshot, length, 33));
  CHECK(find_arrival(index + 1) == -1 && tracks.count == 1 && tracks.items[0].id == id);
  snapshot[length / 2] ^= 1;
  CHECK_ERROR(salient_tracker_restore(&tracker, snapshot, length, 33), SNAPSHOT);
  CHECK(find_arrival(0) == index);
}

int main(void) {
  CHECK_OK(salient_intake_init(&intake, &sensor, intake_memory, sizeof intake_memory));
  test_tracking_needs_a_watched_frame();
  test_a_watched_intake_is_busy_until_its_frame_ends();
  test_limits_and_the_frame_interval_gate_arrivals();
  test_an_ignore_mask_hides_its_cells();
  test_a_snapshot_keeps_ids_and_detects_damage();
  return 0;
}
