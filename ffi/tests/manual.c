// Runs the C code of docs/guide.md, steps.md and recipes.md, which tests/c_api.rs extracts.
#include "check.h"

salient_status_t init_detector(void);
salient_status_t find_subject(const uint8_t *frame, size_t frame_bytes, salient_report_t *report);
void set_exposure_weights(const salient_map_t *map);

salient_status_t init_steps(void);
void on_frame_start(void);
void on_chunk(const uint8_t *chunk, size_t bytes);
salient_status_t find_objects(salient_objects_t *objects);
salient_status_t track_objects(salient_tracks_t *tracks);

salient_status_t init_doorbell(void);
salient_status_t on_jpeg_frame(const uint8_t *jpeg, size_t jpeg_bytes);

enum { WIDTH = 640, HEIGHT = 480, BOX_WIDTH = 160 };
static uint8_t frame[HEIGHT][WIDTH][2], weight_registers[8];

void write_register(uint16_t address, uint8_t value) { weight_registers[address - 0x5688] = value; }

void ring(uint32_t id, salient_rect_t bounds) { (void)id, (void)bounds, CHECK(!"a frame with no JPEG rang"); }

// Draws a grey YUYV frame with a bright box at column `x`, or none if `x` is negative.
static void render_frame(int x) {
  for (int row = 0; row < HEIGHT; row++) {
    for (int column = 0; column < WIDTH; column++) {
      int is_inside = x >= 0 && column >= x && column < x + BOX_WIDTH && row >= 240 && row < 360;
      frame[row][column][0] = is_inside ? 220 : 30, frame[row][column][1] = 128;
    }
  }
}

static void push_rows(int row_count) {
  on_frame_start();
  for (int row = 0; row < row_count; row++) on_chunk(frame[row][0], sizeof frame[row]);
}

int main(void) {
  salient_report_t report;
  render_frame(160);
  CHECK_OK(init_detector());
  CHECK_OK(find_subject(frame[0][0], sizeof frame, &report));
  CHECK(report.tracks.count == 1 && report.tracks.items[0].object.bounds.x == 160);
  set_exposure_weights(&report.map);
  CHECK(weight_registers[0] == 0 && weight_registers[4] >> 4 == 15);

  salient_objects_t objects;
  CHECK_OK(init_steps());
  push_rows(HEIGHT);
  CHECK_OK(find_objects(&objects));
  CHECK(objects.count == 1 && objects.items[0].bounds.x == 160);

  int arrival_count = 0;
  for (int index = 0; index < 20; index++) {
    salient_tracks_t tracks;
    render_frame(index < 10 ? -1 : 10 * index);
    push_rows(HEIGHT / 2);
    CHECK_ERROR(track_objects(&tracks), FRAME_LENGTH);
    push_rows(HEIGHT);
    CHECK_OK(track_objects(&tracks));
    arrival_count += tracks.items[0].arrived;
  }
  CHECK(arrival_count == 1);

  CHECK_OK(init_doorbell());
  CHECK_ERROR(on_jpeg_frame(frame[0][0], sizeof frame), JPEG_HEADER);
  return 0;
}
