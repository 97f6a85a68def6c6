/* salient: tells a camera where the subject is. MIT OR Apache-2.0.
 *
 * Call salient_detector_init once. Then, for each frame, call salient_detector_detect; or
 * salient_detector_push for each chunk, and salient_detector_process. The other objects are the
 * detector's separate steps. There is no global state and no allocation, so calls on different
 * objects may interrupt each other.
 *
 * A null or misaligned pointer, a short buffer, an unknown constant and a call out of order each
 * give an error. Memory that an _init function keeps must stay valid, and be left alone. */

#ifndef SALIENT_H
#define SALIENT_H

/* Generated from ffi/src by: SALIENT_BLESS=1 cargo test -p salient-ffi */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SALIENT_MAX_(a, b) ((a) > (b) ? (a) : (b))
#define SALIENT_SIDE_(side, longer, grid, step) \
  ((SALIENT_MAX_(1, ((size_t)(side) * (grid) + (longer) / 2) / (longer)) + step - 1) / step)
#define SALIENT_BYTES_(w, h, grid, step, floor, per_cell, per_column, constant_term) \
  SALIENT_MAX_(floor, SALIENT_SIDE_(w, SALIENT_MAX_(w, h), grid, step) * \
    (SALIENT_SIDE_(h, SALIENT_MAX_(w, h), grid, step) * per_cell + per_column) + constant_term)

// The cells on the grid's longer side, unless the sensor says otherwise.
#define SALIENT_DEFAULT_GRID 64

// Enough for static buffers, for a frame of `w` by `h` pixels on a grid from 1 to 160.
#define SALIENT_INTAKE_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 1, 3, 8, 6)
#define SALIENT_JPEG_INTAKE_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 1, 3, 6, 4267)
#define SALIENT_DOUBLE_BUFFER_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 1, 3, 0, 3)
#define SALIENT_MAP_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 1, 1, 0, 0)
#define SALIENT_REGIONAL_SCRATCH_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 2, 10368, 16, 0, 4467)
#define SALIENT_REGIONAL_PAPER_SCRATCH_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 111260, 32, 0, 35192)
#define SALIENT_BACKGROUND_SCRATCH_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 2, 8352, 19, 18, 4054)
#define SALIENT_BACKGROUND_PAPER_SCRATCH_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 7926, 58, 18, 4057)
#define SALIENT_FUSED_SCRATCH_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 35297, 0, 0, 0)
#define SALIENT_FUSED_SMALL_SCRATCH_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 19225, 0, 0, 0)
#define SALIENT_OBJECTS_SCRATCH_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 1, 2, 0, 3)
#define SALIENT_STEADIER_BYTES(w, h, grid) SALIENT_BYTES_(w, h, grid, 1, 1, 3, 0, 6)
#define SALIENT_SHORTER_(w, h, grid) SALIENT_SIDE_((w) < (h) ? (w) : (h), SALIENT_MAX_(w, h), grid, 1)
#define SALIENT_PADDED_(grid) (((size_t)(grid) + 31) / 32 * 32)
#define SALIENT_TRACKER_BYTES(w, h, grid) \
  (8 * SALIENT_SHORTER_(w, h, grid) * (grid) + \
   (8 * SALIENT_PADDED_(grid) + 32) * ((SALIENT_SHORTER_(w, h, grid) + 1) / 2 + 1) + 15)
#define SALIENT_TRACKER_SCRATCH_BYTES(w, h, grid) \
  (SALIENT_MAX_((20 * SALIENT_PADDED_(grid) + 192) * SALIENT_MAX_((SALIENT_SHORTER_(w, h, grid) + 7) / 8, 2) + \
     44 * SALIENT_PADDED_(grid), 3 * SALIENT_SHORTER_(w, h, grid) * (grid)) + 431)
#define SALIENT_REFINE_STATE_ 12288
#define SALIENT_IGNORE_MASK_BYTES(w, h, grid) ((SALIENT_MAP_BYTES(w, h, grid) * 1 + 7) / 8)
#define SALIENT_SNAPSHOT_BYTES(w, h, grid) ((SALIENT_MAP_BYTES(w, h, grid) * 17 + 13312) / 16)

// A resampler's scratch, from frames of `frame_w` columns to an image of `w` by `h` pixels.
#define SALIENT_RESAMPLER_SCRATCH_BYTES(frame_w, w, h) (4 * (size_t)(frame_w) + 11 * (size_t)SALIENT_MAX_(w, h) + 11)
#define SALIENT_JPEG_RESAMPLER_SCRATCH_BYTES(w, h) (6 * (size_t)SALIENT_MAX_(w, h) + 4920)

// The length of a detector's one buffer. `options` is one SALIENT_METHOD_ constant and any
// SALIENT_OPTION_ constants, combined with `|`.
#define SALIENT_DETECTOR_BYTES(w, h, grid, options) \
  (SALIENT_IF_(options, OPTION_JPEG, SALIENT_JPEG_INTAKE_BYTES(w, h, grid), SALIENT_INTAKE_BYTES(w, h, grid)) + \
   SALIENT_IF_(options, OPTION_DOUBLE_BUFFER, SALIENT_DOUBLE_BUFFER_BYTES(w, h, grid), 0) + \
   SALIENT_IF_(options, OPTION_VIDEO, SALIENT_TRACKER_BYTES(w, h, grid), 0) + \
   SALIENT_IF_(options, OPTION_REFINE, SALIENT_REFINE_STATE_, 0) + SALIENT_MAP_BYTES(w, h, grid) + \
   SALIENT_MAX_(SALIENT_METHOD_SCRATCH_(w, h, grid, options), SALIENT_MODE_SCRATCH_(w, h, grid, options)))

// A declaration that fails to compile if the array `memory` is shorter than SALIENT_DETECTOR_BYTES.
#define SALIENT_DETECTOR_ASSERT_BYTES(memory, w, h, grid, options) \
  extern void SALIENT_ASSERT_(char memory_is_too_short[sizeof(memory) >= SALIENT_DETECTOR_BYTES(w, h, grid, options) ? 1 : -1])

// Initializes `detector` for a sensor's frames, and returns a status. It keeps `memory`, which needs
// SALIENT_DETECTOR_BYTES. Constant `options` link only the code that they name; a variable links
// all of it. `options` is evaluated more than once.
#define salient_detector_init(detector, sensor, options, memory, memory_bytes) \
  SALIENT_DETECTOR_INIT_(detector, sensor, options, NULL, SALIENT_METHOD_STAGE_(options), memory, memory_bytes)

// As salient_detector_init, with your own `salient_weights_t` and no built-in model in the link.
// The method in `options` only sizes the buffer: name the built-in model that yours resembles.
#define salient_detector_init_with_weights(detector, sensor, options, weights, memory, memory_bytes) \
  SALIENT_DETECTOR_INIT_(detector, sensor, options, weights, salient_stage_weights, memory, memory_bytes)

#define SALIENT_IF_(options, flag, then, otherwise) ((options) & SALIENT_##flag ? then : otherwise)
#define SALIENT_METHOD_SCRATCH_(w, h, grid, options) \
  SALIENT_IF_(options, METHOD_FUSED, SALIENT_FUSED_SCRATCH_BYTES(w, h, grid), \
  SALIENT_IF_(options, METHOD_FUSED_SMALL, SALIENT_FUSED_SMALL_SCRATCH_BYTES(w, h, grid), \
  SALIENT_IF_(options, METHOD_REGIONAL, SALIENT_REGIONAL_SCRATCH_BYTES(w, h, grid), \
  SALIENT_IF_(options, METHOD_BACKGROUND, SALIENT_BACKGROUND_SCRATCH_BYTES(w, h, grid), 0))))
#define SALIENT_MODE_SCRATCH_(w, h, grid, options) \
  SALIENT_IF_(options, OPTION_VIDEO, SALIENT_TRACKER_SCRATCH_BYTES(w, h, grid), \
  SALIENT_MAX_(SALIENT_OBJECTS_SCRATCH_BYTES(w, h, grid), SALIENT_IF_(options, OPTION_REFINE, SALIENT_REFINE_SCRATCH_(w, options), 0)))
#define SALIENT_REFINE_SCRATCH_(w, options) \
  SALIENT_MAX_(SALIENT_METHOD_SCRATCH_(64, 48, 64, options), SALIENT_IF_(options, OPTION_JPEG, \
    SALIENT_JPEG_RESAMPLER_SCRATCH_BYTES(64, 48), SALIENT_RESAMPLER_SCRATCH_BYTES(w, 64, 48)))
#define SALIENT_MODE_STAGE_(options) \
  SALIENT_IF_(options, OPTION_VIDEO, salient_stage_video, SALIENT_IF_(options, OPTION_REFINE, \
    SALIENT_IF_(options, OPTION_JPEG, salient_stage_refine_jpeg, salient_stage_refine_raw), NULL))
#define SALIENT_METHOD_STAGE_(options) \
  SALIENT_IF_(options, METHOD_FUSED, salient_stage_fused, \
  SALIENT_IF_(options, METHOD_FUSED_SMALL, salient_stage_fused_small, \
  SALIENT_IF_(options, METHOD_REGIONAL, salient_stage_regional, \
  SALIENT_IF_(options, METHOD_BACKGROUND, salient_stage_background, NULL))))
#define SALIENT_DETECTOR_INIT_(detector, sensor, options, weights, method_stage, memory, memory_bytes) \
  salient_detector_init_stages(detector, sensor, options, weights, \
    SALIENT_IF_(options, OPTION_JPEG, salient_stage_jpeg, salient_stage_raw), method_stage, \
    SALIENT_MODE_STAGE_(options), memory, memory_bytes)

// No scorer, for video in which only motion matters.
#define SALIENT_METHOD_NONE 0

// The fused method with the built-in `medium` model: the most accurate. The built-in models were
// trained on research data that states no licence.
#define SALIENT_METHOD_FUSED 1

// The fused method with the built-in `small` model.
#define SALIENT_METHOD_FUSED_SMALL 2

// Regional histograms.
#define SALIENT_METHOD_REGIONAL 4

// Background contrast.
#define SALIENT_METHOD_BACKGROUND 8

// The frames are one camera's video: adds motion, ids and events.
#define SALIENT_OPTION_VIDEO 256

// Links the JPEG decoder instead of the raw intake. Set it if and only if the sensor's format is
// `SALIENT_FORMAT_JPEG`.
#define SALIENT_OPTION_JPEG 512

// Adds a second grid, so that an interrupt can capture one frame while the last is processed.
#define SALIENT_OPTION_DOUBLE_BUFFER 1024

// Adds a second pass over a still image's subject. It needs `salient_detector_detect`, and excludes
// video and a double buffer.
#define SALIENT_OPTION_REFINE 2048

// The maximum number of objects in a frame.
#define SALIENT_MAX_OBJECTS 8

// For `salient_framer_select`: follow the first object for as long as its id lasts.
#define SALIENT_SELECT_AUTOMATIC 0

// For `salient_framer_select`: frame all objects together.
#define SALIENT_SELECT_GROUP 4294967295

// Samples and stops early, to fit a microcontroller.
#define SALIENT_PRESET_CHIP 0

// Every step as printed. It needs `SALIENT_..._PAPER_SCRATCH_BYTES`.
#define SALIENT_PRESET_PAPER 1

// The memory for `salient_refine_fused`: the region's pixels, and then their map.
#define SALIENT_REFINEMENT_BYTES 12288

// R G B.
#define SALIENT_IMAGE_RGB888 0

// `RRRRRGGG GGGBBBBB`.
#define SALIENT_IMAGE_RGB565BE 1

// `GGGBBBBB RRRRRGGG`.
#define SALIENT_IMAGE_RGB565LE 2

// Luma.
#define SALIENT_IMAGE_GRAY8 3

// R G B, each an `int8_t` of the value less 128: a tensor with scale 1/255 and zero point -128.
#define SALIENT_IMAGE_RGB888_SIGNED 4

// Luma, likewise.
#define SALIENT_IMAGE_GRAY8_SIGNED 5

// `RRRRRGGG GGGBBBBB`, as esp32-camera sends it.
#define SALIENT_FORMAT_RGB565BE 0

// `GGGBBBBB RRRRRGGG`, as OpenMV stores it.
#define SALIENT_FORMAT_RGB565LE 1

// Y0 U Y1 V.
#define SALIENT_FORMAT_YUYV 2

// U Y0 V Y1.
#define SALIENT_FORMAT_UYVY 3

// Y0 V Y1 U.
#define SALIENT_FORMAT_YVYU 4

// A plane of Y, then half as many rows of U V pairs.
#define SALIENT_FORMAT_NV12 5

// A plane of Y, then half as many rows of V U pairs.
#define SALIENT_FORMAT_NV21 6

// R G B.
#define SALIENT_FORMAT_RGB888 7

// B G R.
#define SALIENT_FORMAT_BGR888 8

// B G R and an unused byte.
#define SALIENT_FORMAT_XRGB8888 9

// Y alone.
#define SALIENT_FORMAT_GRAY8 10

// Linear raw Bayer: rows of R G, then of G B.
#define SALIENT_FORMAT_RGGB8 11

// Linear raw Bayer: rows of B G, then of G R.
#define SALIENT_FORMAT_BGGR8 12

// Linear raw Bayer: rows of G R, then of B G.
#define SALIENT_FORMAT_GRBG8 13

// Linear raw Bayer: rows of G B, then of R G.
#define SALIENT_FORMAT_GBRG8 14

// A plane of Y, then planes of U and of V with half the stride and half as many rows.
#define SALIENT_FORMAT_I420 15

// R G B and an unused byte.
#define SALIENT_FORMAT_RGBX8888 16

// As RGGB8, in the low 10 bits of little-endian 16-bit words.
#define SALIENT_FORMAT_RGGB10 17

// As BGGR8, in the low 10 bits of little-endian 16-bit words.
#define SALIENT_FORMAT_BGGR10 18

// As GRBG8, in the low 10 bits of little-endian 16-bit words.
#define SALIENT_FORMAT_GRBG10 19

// As GBRG8, in the low 10 bits of little-endian 16-bit words.
#define SALIENT_FORMAT_GBRG10 20

// As RGGB8, in the low 12 bits of little-endian 16-bit words.
#define SALIENT_FORMAT_RGGB12 21

// As BGGR8, in the low 12 bits of little-endian 16-bit words.
#define SALIENT_FORMAT_BGGR12 22

// As GRBG8, in the low 12 bits of little-endian 16-bit words.
#define SALIENT_FORMAT_GRBG12 23

// As GBRG8, in the low 12 bits of little-endian 16-bit words.
#define SALIENT_FORMAT_GBRG12 24

// As RGGB8, in MIPI's RAW10 packing.
#define SALIENT_FORMAT_RGGB10P 25

// As BGGR8, in MIPI's RAW10 packing.
#define SALIENT_FORMAT_BGGR10P 26

// As GRBG8, in MIPI's RAW10 packing.
#define SALIENT_FORMAT_GRBG10P 27

// As GBRG8, in MIPI's RAW10 packing.
#define SALIENT_FORMAT_GBRG10P 28

// As RGGB8, in MIPI's RAW12 packing.
#define SALIENT_FORMAT_RGGB12P 29

// As BGGR8, in MIPI's RAW12 packing.
#define SALIENT_FORMAT_BGGR12P 30

// As GRBG8, in MIPI's RAW12 packing.
#define SALIENT_FORMAT_GRBG12P 31

// As GBRG8, in MIPI's RAW12 packing.
#define SALIENT_FORMAT_GBRG12P 32

// Little-endian 16-bit grey, as thermal and 10-bit to 14-bit mono sensors send. The intake finds
// the range of the codes.
#define SALIENT_FORMAT_GRAY16 33

// As RGGB8, in little-endian 16-bit words.
#define SALIENT_FORMAT_RGGB16 34

// As BGGR8, in little-endian 16-bit words.
#define SALIENT_FORMAT_BGGR16 35

// As GRBG8, in little-endian 16-bit words.
#define SALIENT_FORMAT_GRBG16 36

// As GBRG8, in little-endian 16-bit words.
#define SALIENT_FORMAT_GBRG16 37

// Baseline JPEG, for `salient_jpeg_intake_init`.
#define SALIENT_FORMAT_JPEG 255

// Codes from 0 to 255, as in JPEG.
#define SALIENT_RANGE_FULL 0

// Y from 16 to 235 and chroma from 16 to 240, as in video.
#define SALIENT_RANGE_LIMITED 1

// ITU-R BT.601: JPEG, standard-definition video and most small sensors.
#define SALIENT_MATRIX_BT601 0

// ITU-R BT.709: HD video.
#define SALIENT_MATRIX_BT709 1

// The maximum number of ids that end in one frame.
#define SALIENT_MAX_DEPARTED 16

// The default `linger` at the default frame interval.
#define SALIENT_DEFAULT_LINGER 300

// The default for `salient_tracker_set_sensitivity`.
#define SALIENT_DEFAULT_SENSITIVITY 50

// Private: a configuration under construction.
typedef struct salient_builder_t salient_builder_t;

// `SALIENT_OK` or a `SALIENT_ERROR_` code.
typedef uint32_t salient_status_t;

// How salient each cell of the grid is.
typedef struct {
  // From 0 to 255, row by row.
  const uint8_t *cells;
  // In cells.
  uint16_t width;
  // In cells.
  uint16_t height;
  // In pixels.
  uint16_t frame_width;
  // In pixels.
  uint16_t frame_height;
  // The confidence that anything is there. From 128 on, the frame has a subject.
  uint8_t strength;
  // If the sensor has a window: its first column. The frame's size above is then the window's.
  uint16_t window_x;
  // The window's first row.
  uint16_t window_y;
  // The sensor's `rotation`, which tells a crop where a subject's top is.
  uint16_t rotation;
} salient_map_t;

// A rectangle in the sensor's pixels.
typedef struct {
  // The first column.
  uint16_t x;
  // The first row.
  uint16_t y;
  // The number of columns.
  uint16_t width;
  // The number of rows.
  uint16_t height;
} salient_rect_t;

// A 4-connected blob of the map.
typedef struct {
  // The bounding box.
  salient_rect_t bounds;
  // The column and row of its centroid.
  uint16_t centroid[2];
  // In pixels.
  uint32_t area;
  // The angle of its major axis, clockwise from the x axis, from -90 to 90.
  int8_t degrees;
  // The map's strength x its saliency / the objects' total saliency.
  uint8_t score;
} salient_object_t;

// A frame's objects, best first.
typedef struct {
  // 0 when nothing is there.
  uint32_t count;
  // Zeros follow the objects.
  salient_object_t items[SALIENT_MAX_OBJECTS];
} salient_objects_t;

// The shape of a window.
typedef struct {
  // With `height`, the aspect: 16 and 9, say.
  uint16_t width;
  // See `width`.
  uint16_t height;
  // The corner and the sides are multiples of this, up to 1024. 0 counts as 1.
  uint16_t alignment;
} salient_shape_t;

// Steadies a video. Do not copy or move it once it is set up.
typedef struct {
  // Private.
  size_t opaque[16];
} salient_steadier_t;

// What a camera sends. After the height, 0 in any field gives its default.
typedef struct {
  // A `SALIENT_FORMAT_` constant.
  uint32_t format;
  // In pixels.
  uint16_t width;
  // In pixels.
  uint16_t height;
  // The bytes from one row to the next. By default there is no padding.
  uint32_t stride;
  // A `SALIENT_RANGE_` constant, for YUV formats and 8-bit grey.
  uint32_t range;
  // The clockwise rotation that would set the image upright: 0, 90, 180 or 270.
  uint16_t rotation;
  // The cells on the grid's longer side, up to 160. By default `SALIENT_DEFAULT_GRID`.
  uint16_t grid;
  // For Bayer formats: the code for no light, in the format's own bits.
  uint16_t black_level;
  // For Bayer formats: the gains of red, green and blue, up to 4095. By default 256, or unity.
  uint16_t gains_q8[3];
  // The rows that the first plane takes up. The other planes are padded in proportion.
  uint16_t padded_height;
  // The part of the frame to score. Results are still in the frame's pixels. Give the size
  // macros this rectangle's width and height.
  salient_rect_t window;
  // A `SALIENT_MATRIX_` constant, for YUV formats.
  uint32_t matrix;
} salient_sensor_t;

// Takes a camera's bytes, and reports each frame's objects, events and map. Do not copy or move
// it once it is initialized.
typedef struct {
  // The buffer length that the sensor and the options need. `salient_detector_init` sets it,
  // even when it returns `SALIENT_ERROR_SHORT_BUFFER`.
  size_t required_bytes;
  // Private.
  uint64_t opaque[410];
} salient_detector_t;

// Weights that have been checked. Do not copy or move it once it is set up.
typedef struct {
  // Private.
  size_t opaque[4];
} salient_weights_t;

// Private: one of the `salient_stage_` functions, or null.
typedef void (*salient_stage_t)(salient_builder_t*);

// An object that is followed from frame to frame.
typedef struct {
  // Its position and shape in this frame.
  salient_object_t object;
  // A number from 1 up that lasts while the object does.
  uint32_t id;
  // 1 if it is or was in motion against the scene.
  uint8_t moved;
  // 1 in the first frame in which it has `moved`.
  uint8_t arrived;
} salient_tracked_t;

// A frame's objects and events.
typedef struct {
  // The number of objects.
  uint32_t count;
  // The objects that moved, then the most salient, then zeros.
  salient_tracked_t items[SALIENT_MAX_OBJECTS];
  // The number of objects that had arrived, and ended in this frame.
  uint32_t departed_count;
  // Their ids.
  uint32_t departed[SALIENT_MAX_DEPARTED];
  // 1 if the frame is the first of a scene.
  uint8_t cut;
} salient_tracks_t;

// What a detector found in one frame. Coordinates are the sensor's pixels.
typedef struct {
  // The objects and the events. In a still image every id is 0.
  salient_tracks_t tracks;
  // 1 if the scorer ran. In video it skips idle frames.
  uint8_t scored;
  // With a double buffer: the frames since the last report that gave no report of their own.
  uint32_t dropped_frame_count;
  // For `salient_crop` and `salient_zone_weights`. Its cells last until the next frame is
  // processed.
  salient_map_t map;
} salient_report_t;

// Follows the objects of a video. Do not copy or move it once it is initialized.
typedef struct {
  // Private.
  uint64_t opaque[330];
} salient_tracker_t;

// A digital pan and zoom. Do not copy or move it once it is initialized.
typedef struct {
  // Private.
  uint64_t opaque[20];
} salient_framer_t;

// The turn that brings a pixel to the centre of the frame, within half a degree.
typedef struct {
  // Degrees toward the frame's last column.
  float pan;
  // Degrees toward its first row, after the pan.
  float tilt;
} salient_bearing_t;

// Reduces frames to a grid while their bytes arrive. Do not copy or move it once it is initialized.
typedef struct {
  // Private.
  size_t opaque[48];
} salient_intake_t;

// Outputs one character, as `putchar` does. Its result is ignored.
typedef int (*salient_put_char_t)(int character);

// The parameters of regional histograms. Start from a preset's defaults.
typedef struct {
  // The preset. It selects every behaviour that has no field here.
  uint16_t preset;
  // q, the bins for each channel: 1 to 16.
  uint16_t bins;
  // Alpha, the percentage of the cells that the palette covers: 1 to 100.
  uint16_t coverage_percent;
  // Beta, the minimum area of a region: 10 to 1000.
  uint16_t min_area_permille;
  // Mean shift's spatial radius, in tenths of a cell that it segments: 10 to 160.
  uint16_t spatial_radius_tenths;
  // Mean shift's colour radius, in delta E: 1 to 100.
  uint16_t color_radius;
  // The maximum number of steps of one mean-shift window: 1 to 255.
  uint16_t steps;
} salient_regional_t;

// The buffers that scoring uses. They may have any alignment and hold anything.
typedef struct {
  // Free again when the call returns.
  uint8_t *scratch;
  // At least the method's `SALIENT_..._SCRATCH_BYTES`.
  size_t scratch_bytes;
  // Gets the map.
  uint8_t *cells;
  // At least `SALIENT_MAP_BYTES`.
  size_t cells_bytes;
} salient_buffers_t;

// The parameters of background contrast. Start from a preset's defaults.
typedef struct {
  // The preset. It selects every behaviour that has no field here.
  uint16_t preset;
  // The narrowest filter's sigma, in hundredths of a cell that it filters: 25 to 100.
  uint16_t filter_scale_percent;
  // K, the clusters: 1 to 16.
  uint16_t clusters;
  // The maximum number of k-means iterations: 1 to 255.
  uint16_t rounds;
  // Tau in Eq. 1: 1 to 1000. It cancels when Eq. 2 is scaled to its range, so it changes no map.
  uint16_t tau_permille;
  // Eta in Eq. 1, in thousandths of the frame's side: 10 to 1000.
  uint16_t eta_permille;
  // N in Eq. 3, the background candidates: 1 to 16.
  uint16_t candidates;
  // Sigma in Eq. 4, as a percentage of the frame's shorter side: 25 to 400.
  uint16_t sigma_percent;
  // Alpha in Eq. 5: 0 to 100.
  uint16_t alpha;
} salient_background_t;

// What a second pass reads from the frame.
typedef struct {
  // False if the map has no subject, or its region would be the whole map. The rest is then 0.
  bool needed;
  // The subject and a margin.
  salient_rect_t region;
  // The width to resample the upright region to, as RGB888.
  uint16_t width;
  // The height to resample it to.
  uint16_t height;
} salient_refinement_t;

// Crops a region of one frame and resizes it while the frame's bytes arrive. Do not copy or move it
// once it is initialized.
typedef struct {
  // Private.
  uint64_t opaque[40];
} salient_resampler_t;

// The image that a resampler writes: upright, row-major, with interleaved channels and no padding.
typedef struct {
  // A `SALIENT_IMAGE_` constant.
  uint32_t format;
  // In pixels, from 1 to 8192.
  uint16_t width;
  // In pixels, from 1 to 8192.
  uint16_t height;
} salient_image_layout_t;

// The lengths that go with a sensor, in bytes. The macros above bound them at compile time.
typedef struct {
  // One frame; 0 for JPEG, whose length varies.
  size_t frame;
  // An intake's memory.
  size_t intake;
  // A map's cells.
  size_t map;
  // The scratch for `salient_score_regional`.
  size_t regional_scratch;
  // The scratch for `salient_score_background`.
  size_t background_scratch;
  // The scratch for `salient_score_fused`.
  size_t fused_scratch;
  // The scratch for `salient_find_objects` and `salient_steady`.
  size_t objects_scratch;
  // A steadier's memory.
  size_t steadier;
} salient_sizes_t;

// Success.
#define SALIENT_OK 0

// A pointer is null or misaligned.
#define SALIENT_ERROR_POINTER 1

// A buffer is too short.
#define SALIENT_ERROR_SHORT_BUFFER 2

// Two buffers overlap.
#define SALIENT_ERROR_OVERLAP 3

// A constant is unknown, a number is outside its range, or an option is missing.
#define SALIENT_ERROR_SETTING 4

// The width, height or stride does not suit the pixel format.
#define SALIENT_ERROR_FRAME_SHAPE 5

// The frame had too few bytes or too many.
#define SALIENT_ERROR_FRAME_LENGTH 6

// The object is not initialized, or no frame was begun.
#define SALIENT_ERROR_ORDER 7

// The weights are damaged, too large, or of an unknown version.
#define SALIENT_ERROR_WEIGHTS 8

// The call interrupted another one on the same object, or the last frame is still pending.
#define SALIENT_ERROR_BUSY 9

// The frame holds no JPEG, or the JPEG's header is damaged.
#define SALIENT_ERROR_JPEG_HEADER 10

// The JPEG is progressive.
#define SALIENT_ERROR_JPEG_PROGRESSIVE 11

// The JPEG is of another kind that is not baseline.
#define SALIENT_ERROR_JPEG_UNSUPPORTED 12

// The JPEG's size is not the sensor's.
#define SALIENT_ERROR_JPEG_SIZE 13

// The JPEG's scan is truncated or damaged.
#define SALIENT_ERROR_JPEG_TORN 14

// `SALIENT_FORMAT_JPEG` needs `SALIENT_OPTION_JPEG` or `salient_jpeg_intake_init`, which take no
// other format.
#define SALIENT_ERROR_WRONG_INTAKE 15

// The call needs a frame, and none is pending.
#define SALIENT_ERROR_NO_FRAME 16

// The snapshot is damaged, of an unknown version, or for another grid.
#define SALIENT_ERROR_SNAPSHOT 17

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Private.
void salient_stage_raw(salient_builder_t *builder);

// Private.
void salient_stage_jpeg(salient_builder_t *builder);

// Private.
void salient_stage_fused(salient_builder_t *builder);

// Private.
void salient_stage_fused_small(salient_builder_t *builder);

// Private.
void salient_stage_weights(salient_builder_t *builder);

// Private.
void salient_stage_regional(salient_builder_t *builder);

// Private.
void salient_stage_background(salient_builder_t *builder);

// Private.
void salient_stage_video(salient_builder_t *builder);

// Private.
void salient_stage_refine_raw(salient_builder_t *builder);

// Private.
void salient_stage_refine_jpeg(salient_builder_t *builder);

// Finds the map's objects. `scratch` needs `SALIENT_OBJECTS_SCRATCH_BYTES`; on the default grid
// any method's will do.
salient_status_t salient_find_objects(const salient_map_t *map,
                                      uint8_t *scratch,
                                      size_t scratch_bytes,
                                      salient_objects_t *objects);

// The largest window of `shape`, placed on the subject. Of subjects that do not fit together it
// keeps one whole, and of one that is too tall it keeps the top. With no subject it is centred.
salient_status_t salient_crop(const salient_map_t *map,
                              salient_shape_t shape,
                              salient_rect_t *window);

// As `salient_crop`, with a box that must stay in, such as a face. A point is a box of one pixel.
// Where the box is larger than the window, the window is within it.
salient_status_t salient_crop_keeping(const salient_map_t *map,
                                      salient_shape_t shape,
                                      salient_rect_t kept,
                                      salient_rect_t *window);

// The smallest window of `shape` that holds `bounds` and a margin, within what the map covers.
salient_status_t salient_crop_around(const salient_map_t *map,
                                     salient_shape_t shape,
                                     salient_rect_t bounds,
                                     uint8_t margin_percent,
                                     salient_rect_t *window);

// Writes `columns` by `rows` weights of 1 to 16 `bits`, row by row. The most salient zone gets
// the greatest value; with no subject, all do.
salient_status_t salient_zone_weights(const salient_map_t *map,
                                      uint16_t columns,
                                      uint16_t rows,
                                      uint8_t bits,
                                      uint16_t *weights,
                                      size_t weights_count);

// Initializes `steadier` for a sensor's maps, or resets it. It keeps `memory`, which needs
// `SALIENT_STEADIER_BYTES`.
salient_status_t salient_steadier_init(salient_steadier_t *steadier,
                                       const salient_sensor_t *sensor,
                                       uint8_t *memory,
                                       size_t memory_bytes);

// In place of `salient_find_objects`, for video. It also points `map` at the steadied cells,
// which last until the next call.
salient_status_t salient_steady(salient_steadier_t *steadier,
                                salient_map_t *map,
                                uint8_t *scratch,
                                size_t scratch_bytes,
                                salient_objects_t *objects);

// Private: what the `salient_detector_init` macros call.
salient_status_t salient_detector_init_stages(salient_detector_t *detector,
                                              const salient_sensor_t *sensor,
                                              uint32_t options,
                                              const salient_weights_t *weights,
                                              salient_stage_t intake_stage,
                                              salient_stage_t method_stage,
                                              salient_stage_t mode_stage,
                                              uint8_t *memory,
                                              size_t memory_bytes);

// Processes a complete frame that is in memory. Chunks that were pushed before are discarded.
// With `SALIENT_OPTION_DOUBLE_BUFFER` it returns `SALIENT_ERROR_SETTING`.
salient_status_t salient_detector_detect(salient_detector_t *detector,
                                         const uint8_t *frame,
                                         size_t frame_bytes,
                                         salient_report_t *report);

// Consumes the frame's next bytes. Chunks may have any length and may split pixels. Without
// `SALIENT_OPTION_DOUBLE_BUFFER`, a call that interrupts processing returns `SALIENT_ERROR_BUSY`.
salient_status_t salient_detector_push(salient_detector_t *detector,
                                       const uint8_t *chunk,
                                       size_t chunk_bytes);

// Discards the chunks of a partial frame.
salient_status_t salient_detector_abandon(salient_detector_t *detector);

// Needs `SALIENT_OPTION_DOUBLE_BUFFER`. Ends the frame, from the interrupt, thread or core that
// pushes, and passes it to `salient_detector_process`. If that has not finished the last frame,
// this one is dropped and the result is `SALIENT_ERROR_BUSY`.
salient_status_t salient_detector_end_frame(salient_detector_t *detector);

// Ends the frame that was pushed, and processes it. After a torn frame's error, the next push
// begins a new frame. With `SALIENT_OPTION_DOUBLE_BUFFER` it processes the frame that
// `salient_detector_end_frame` has ended, or returns `SALIENT_ERROR_NO_FRAME`.
salient_status_t salient_detector_process(salient_detector_t *detector, salient_report_t *report);

// The detector's tracker, for its settings and snapshots, or null without `SALIENT_OPTION_VIDEO`.
// Use it only from the thread that processes frames. `salient_watch` and `salient_track` reject it.
salient_tracker_t *salient_detector_get_tracker(salient_detector_t *detector);

// Initializes `framer` for windows of `shape`. They get up to `zoom` times smaller than the
// largest, leave `margin_percent` of the subject's size on each side, and move by at most
// `speed_permille` of the frame's longer side in a frame. 2, 50 and 20 are a good start.
salient_status_t salient_framer_init(salient_framer_t *framer,
                                     const salient_sensor_t *sensor,
                                     salient_shape_t shape,
                                     uint8_t zoom,
                                     uint8_t margin_percent,
                                     uint16_t speed_permille);

// Sets what `salient_follow_objects` frames: an object's id, or a `SALIENT_SELECT_` constant.
salient_status_t salient_framer_select(salient_framer_t *framer, uint32_t selection);

// Gives the next frame's window, for a report's `items`, `count` and `cut`. It stays on one id,
// and jumps at a cut, or when a lost subject is replaced by one outside the window.
salient_status_t salient_follow_objects(salient_framer_t *framer,
                                        const salient_tracked_t *items,
                                        uint32_t count,
                                        uint8_t cut,
                                        salient_rect_t *window);

// Gives the next frame's window, for a box from any source. `subject` is null if there is none.
salient_status_t salient_follow(salient_framer_t *framer,
                                const salient_rect_t *subject,
                                salient_rect_t *window);

// Gives the pan and tilt to the pixel at `x` and `y`, such as an object's centroid, through a
// rectilinear lens. `field_of_view` is horizontal, from 1 to 150 degrees. This is the only
// function that uses floating point.
salient_status_t salient_get_bearing(const salient_sensor_t *sensor,
                                     float field_of_view,
                                     uint16_t x,
                                     uint16_t y,
                                     salient_bearing_t *bearing);

// Initializes `intake`. It keeps `memory`, which needs `SALIENT_INTAKE_BYTES`.
salient_status_t salient_intake_init(salient_intake_t *intake,
                                     const salient_sensor_t *sensor,
                                     uint8_t *memory,
                                     size_t memory_bytes);

// Initializes `intake` for a sensor whose format is `SALIENT_FORMAT_JPEG`. It is then used like any
// other. It keeps `memory`, which needs `SALIENT_JPEG_INTAKE_BYTES`.
salient_status_t salient_jpeg_intake_init(salient_intake_t *intake,
                                          const salient_sensor_t *sensor,
                                          uint8_t *memory,
                                          size_t memory_bytes);

// Begins a frame, and discards any partial one. From an interrupt, while the last frame is being
// watched or scored, it returns `SALIENT_ERROR_BUSY` and changes nothing.
salient_status_t salient_begin(salient_intake_t *intake);

// Consumes the frame's next bytes. Chunks may have any length and may split pixels. The work is
// bounded by the length, which suits an interrupt handler. While a frame is being scored it
// returns `SALIENT_ERROR_BUSY` and changes nothing. An empty chunk may be null.
salient_status_t salient_push(salient_intake_t *intake, const uint8_t *chunk, size_t chunk_bytes);

// Writes `report` as one line of ASCII, for `salient verify --against`. `frame_index` is the
// frame's position in the clip, from 0. Call it before the next frame is processed.
salient_status_t salient_report_log(const salient_report_t *report,
                                    uint32_t frame_index,
                                    salient_put_char_t put_char);

// Fills `parameters` with a preset's.
salient_status_t salient_regional_defaults(uint16_t preset, salient_regional_t *parameters);

// Checks the parameters. `message` gets a string: empty, or the first that is out of range and
// its range. It is truncated to fit; 96 bytes hold any.
salient_status_t salient_regional_check(const salient_regional_t *parameters,
                                        char *message,
                                        size_t message_bytes);

// Gives the scratch that these parameters need for this sensor.
salient_status_t salient_regional_scratch_bytes(const salient_regional_t *parameters,
                                                const salient_sensor_t *sensor,
                                                size_t *bytes);

// As `salient_score_regional`, with your own parameters.
salient_status_t salient_score_regional_with(const salient_regional_t *parameters,
                                             salient_intake_t *intake,
                                             const salient_buffers_t *buffers,
                                             salient_map_t *map);

// As `salient_regional_defaults`, for background contrast.
salient_status_t salient_background_defaults(uint16_t preset, salient_background_t *parameters);

// As `salient_regional_check`, for background contrast.
salient_status_t salient_background_check(const salient_background_t *parameters,
                                          char *message,
                                          size_t message_bytes);

// As `salient_regional_scratch_bytes`, for background contrast.
salient_status_t salient_background_scratch_bytes(const salient_background_t *parameters,
                                                  const salient_sensor_t *sensor,
                                                  size_t *bytes);

// As `salient_score_background`, with your own parameters.
salient_status_t salient_score_background_with(const salient_background_t *parameters,
                                               salient_intake_t *intake,
                                               const salient_buffers_t *buffers,
                                               salient_map_t *map);

// Plans the second pass for `map`.
salient_status_t salient_refinement_init(salient_refinement_t *refinement,
                                         const salient_map_t *map);

// Scores the region again with the `medium` model, and merges the result into `map`'s cells,
// which must be `buffers->cells`. `memory` needs `SALIENT_REFINEMENT_BYTES`, and starts with the
// pixels that `salient_refinement_init` asked for. If it asked for none, this does nothing.
salient_status_t salient_refine_fused(const salient_map_t *map,
                                      uint8_t *memory,
                                      size_t memory_bytes,
                                      const salient_buffers_t *buffers);

// As `salient_refine_fused`, with the `small` model.
salient_status_t salient_refine_fused_small(const salient_map_t *map,
                                            uint8_t *memory,
                                            size_t memory_bytes,
                                            const salient_buffers_t *buffers);

// As `salient_refine_fused`, with your own weights.
salient_status_t salient_refine_fused_with(const salient_weights_t *weights,
                                           const salient_map_t *map,
                                           uint8_t *memory,
                                           size_t memory_bytes,
                                           const salient_buffers_t *buffers);

// Initializes `resampler` for one raw frame, from `region` to an image of `layout`, which is made
// upright by the sensor's rotation. Until `salient_resampler_finish` it keeps `scratch`, which needs
// `SALIENT_RESAMPLER_SCRATCH_BYTES`, and `pixels`, which needs 3, 2 or 1 bytes for each pixel.
salient_status_t salient_resampler_init(salient_resampler_t *resampler,
                                        const salient_sensor_t *sensor,
                                        const salient_rect_t *region,
                                        const salient_image_layout_t *layout,
                                        uint8_t *scratch,
                                        size_t scratch_bytes,
                                        void *pixels,
                                        size_t pixels_bytes);

// The same for `SALIENT_FORMAT_JPEG`. `scratch` needs `SALIENT_JPEG_RESAMPLER_SCRATCH_BYTES`.
salient_status_t salient_jpeg_resampler_init(salient_resampler_t *resampler,
                                             const salient_sensor_t *sensor,
                                             const salient_rect_t *region,
                                             const salient_image_layout_t *layout,
                                             uint8_t *scratch,
                                             size_t scratch_bytes,
                                             void *pixels,
                                             size_t pixels_bytes);

// Consumes the frame's next bytes. Push the whole frame, in chunks of any length.
salient_status_t salient_resampler_push(salient_resampler_t *resampler,
                                        const uint8_t *chunk,
                                        size_t chunk_bytes);

// Ends the frame. On success the pixels hold the image. The next frame needs a new `_init`.
salient_status_t salient_resampler_finish(salient_resampler_t *resampler);

// Ends the frame and scores it by regional histograms.
salient_status_t salient_score_regional(salient_intake_t *intake,
                                        const salient_buffers_t *buffers,
                                        salient_map_t *map);

// Ends the frame and scores it by background contrast.
salient_status_t salient_score_background(salient_intake_t *intake,
                                          const salient_buffers_t *buffers,
                                          salient_map_t *map);

// Ends the frame and scores it by the fused method, with the built-in `medium` model.
// The built-in models were trained on research data that states no licence.
salient_status_t salient_score_fused(salient_intake_t *intake,
                                     const salient_buffers_t *buffers,
                                     salient_map_t *map);

// As `salient_score_fused`, with the `small` model. It needs `SALIENT_FUSED_SMALL_SCRATCH_BYTES`.
salient_status_t salient_score_fused_small(salient_intake_t *intake,
                                           const salient_buffers_t *buffers,
                                           salient_map_t *map);

// Checks a weights file of your own. `weights` keeps `file`, which may lie in flash.
salient_status_t salient_weights_init(salient_weights_t *weights,
                                      const uint8_t *file,
                                      size_t file_bytes);

// Gives the scratch that checked weights need, on every grid.
salient_status_t salient_weights_scratch_bytes(const salient_weights_t *weights, size_t *bytes);

// As `salient_score_fused`, with your own weights.
salient_status_t salient_score_fused_with(const salient_weights_t *weights,
                                          salient_intake_t *intake,
                                          const salient_buffers_t *buffers,
                                          salient_map_t *map);

// Checks `sensor`, and fills `sizes`.
salient_status_t salient_get_sizes(const salient_sensor_t *sensor, salient_sizes_t *sizes);

// A static string that describes a status.
const char *salient_status_message(salient_status_t status);

// Initializes `tracker` for a sensor's frames. It keeps `memory`, which needs `SALIENT_TRACKER_BYTES`.
salient_status_t salient_tracker_init(salient_tracker_t *tracker,
                                      const salient_sensor_t *sensor,
                                      uint8_t *memory,
                                      size_t memory_bytes);

// Detects motion in the intake's complete frame. `changed` gets 1 if the frame should be
// passed to a `salient_score` function. `scratch` needs `SALIENT_TRACKER_SCRATCH_BYTES`; on the
// default grid any method's will do. Until scoring or `salient_track` ends the frame, the intake
// must stay valid, and rejects the next frame with `SALIENT_ERROR_BUSY`.
salient_status_t salient_watch(salient_tracker_t *tracker,
                               salient_intake_t *intake,
                               uint8_t *scratch,
                               size_t scratch_bytes,
                               uint8_t *changed);

// Writes the objects of the frame that was watched. `map` is null if it was not scored. Without
// a `salient_watch` it returns `SALIENT_ERROR_NO_FRAME`.
salient_status_t salient_track(salient_tracker_t *tracker,
                               const salient_map_t *map,
                               uint8_t *scratch,
                               size_t scratch_bytes,
                               salient_tracks_t *tracks);

// Writes the last frame's steadied map, with what moves at full value. `cells` needs
// `SALIENT_MAP_BYTES`.
salient_status_t salient_tracker_map(salient_tracker_t *tracker,
                                     uint8_t *cells,
                                     size_t cells_bytes,
                                     salient_map_t *map);

// What has stopped stays a subject for `linger` frames; without this call, for ten seconds.
// Objects of fewer than `min_area` pixels are not reported.
salient_status_t salient_tracker_set(salient_tracker_t *tracker,
                                     uint16_t linger,
                                     uint32_t min_area);

// Objects of fewer than `min_area` or more than `max_area` pixels are not reported, and none
// arrives until it has been in view for `min_duration_ms`. In each, 0 is no limit.
salient_status_t salient_tracker_set_limits(salient_tracker_t *tracker,
                                            uint32_t min_area,
                                            uint32_t max_area,
                                            uint32_t min_duration_ms);

// Sets the time from each frame to the next, from 1 ms. It may change before any frame. The
// default is that of 30 frames a second.
salient_status_t salient_tracker_set_frame_interval(salient_tracker_t *tracker,
                                                    uint32_t interval_ms);

// Sets how faint a moving object may be, from 0 to 100. A higher value finds more objects, false
// ones too.
salient_status_t salient_tracker_set_sensitivity(salient_tracker_t *tracker, uint8_t sensitivity);

// Sets the cells in which nothing is an object. Cell `i`, counted row by row, is ignored if bit
// `i % 8` of byte `i / 8` is set. The tracker keeps `mask`, which needs
// `SALIENT_IGNORE_MASK_BYTES` and may lie in flash. A null `mask` of length 0 ignores nothing.
salient_status_t salient_tracker_set_ignore_mask(salient_tracker_t *tracker,
                                                 const uint8_t *mask,
                                                 size_t mask_bytes);

// Tells the tracker that a pan-tilt head has moved the view `dx` pixels right and `dy` pixels down
// since the last frame.
salient_status_t salient_tracker_report_camera_turn(salient_tracker_t *tracker,
                                                    int32_t dx,
                                                    int32_t dy);

// Writes the background model and the tracks, but no settings, to `snapshot`, which needs
// `SALIENT_SNAPSHOT_BYTES`. `length` gets the bytes used, unless it is null.
salient_status_t salient_tracker_save(salient_tracker_t *tracker,
                                      uint8_t *snapshot,
                                      size_t snapshot_bytes,
                                      size_t *length);

// Continues from a snapshot. `elapsed_ms` is the time from its last frame to the next frame. A
// damaged or foreign one gives `SALIENT_ERROR_SNAPSHOT`, and leaves a fresh tracker with the same
// settings.
salient_status_t salient_tracker_restore(salient_tracker_t *tracker,
                                         const uint8_t *snapshot,
                                         size_t snapshot_bytes,
                                         uint32_t elapsed_ms);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SALIENT_H */
