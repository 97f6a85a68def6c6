// The second pass, step by step.
#include "check.h"

enum { WIDTH = 320, HEIGHT = 240, GRID = SALIENT_DEFAULT_GRID };
static const salient_sensor_t sensor = {.format = SALIENT_FORMAT_GRAY8, .width = WIDTH, .height = HEIGHT};
static uint8_t frame[HEIGHT][WIDTH], intake_memory[SALIENT_INTAKE_BYTES(WIDTH, HEIGHT, GRID)];
static uint8_t scratch[1 << 16], cells[64 * 48], first_cells[64 * 48], memory[SALIENT_REFINEMENT_BYTES];
static salient_intake_t intake;
static salient_resampler_t resampler;

int main(void) {
  memset(frame, 30, sizeof frame);
  for (int y = 102; y < 158; y++) memset(frame[y] + 122, 220, 76);
  salient_buffers_t buffers = {scratch, sizeof scratch, cells, sizeof cells};
  salient_map_t map;
  CHECK_OK(salient_intake_init(&intake, &sensor, intake_memory, sizeof intake_memory));
  CHECK_OK(salient_begin(&intake));
  CHECK_OK(salient_push(&intake, frame[0], sizeof frame));
  CHECK_OK(salient_score_fused(&intake, &buffers, &map));
  memcpy(first_cells, cells, sizeof cells);

  salient_refinement_t pass;
  CHECK_OK(salient_refinement_init(&pass, &map));
  CHECK(pass.needed && pass.region.x < 122 && pass.region.width < 160 && pass.width == 64);
  salient_image_layout_t layout = {SALIENT_IMAGE_RGB888, pass.width, pass.height};
  CHECK_OK(salient_resampler_init(&resampler, &sensor, &pass.region, &layout, scratch, sizeof scratch, memory,
                                  sizeof memory));
  CHECK_OK(salient_resampler_push(&resampler, frame[0], sizeof frame));
  CHECK_OK(salient_resampler_finish(&resampler));
  CHECK_ERROR(salient_refine_fused(&map, memory, sizeof memory - 1, &buffers), SHORT_BUFFER);
  CHECK_ERROR(salient_refine_fused(&map, scratch, sizeof memory, &buffers), OVERLAP);
  salient_buffers_t other_cells = {scratch, sizeof scratch, first_cells, sizeof first_cells};
  CHECK_ERROR(salient_refine_fused(&map, memory, sizeof memory, &other_cells), POINTER);
  CHECK_OK(salient_refine_fused(&map, memory, sizeof memory, &buffers));
  CHECK(memcmp(cells, first_cells, sizeof cells) != 0 && cells[26 * 64 + 32] > 200 && cells[0] == first_cells[0]);

  map.strength = 0;
  CHECK_OK(salient_refinement_init(&pass, &map));
  CHECK(!pass.needed);
  return 0;
}
