use salient_core::decide::{self, Crop, Object, Steadier};
use salient_core::{Rect, Size};

use crate::pointer::{self, AddressRange, Slot, get_address_range, require_disjoint};
use crate::{read_map, run_to_status, salient_map_t, salient_status_t};

/// The maximum number of objects in a frame.
pub const SALIENT_MAX_OBJECTS: usize = 8;
const _: () = assert!(SALIENT_MAX_OBJECTS == decide::MAX_OBJECTS);

/// A rectangle in the sensor's pixels.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_rect_t {
    /// The first column.
    pub x: u16,
    /// The first row.
    pub y: u16,
    /// The number of columns.
    pub width: u16,
    /// The number of rows.
    pub height: u16,
}

impl From<Rect> for salient_rect_t {
    fn from(Rect { x, y, width, height }: Rect) -> Self {
        Self { x, y, width, height }
    }
}

impl From<salient_rect_t> for Rect {
    fn from(salient_rect_t { x, y, width, height }: salient_rect_t) -> Self {
        Self { x, y, width, height }
    }
}

/// A 4-connected blob of the map.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_object_t {
    /// The bounding box.
    pub bounds: salient_rect_t,
    /// The column and row of its centroid.
    pub centroid: [u16; 2],
    /// In pixels.
    pub area: u32,
    /// The angle of its major axis, clockwise from the x axis, from -90 to 90.
    pub degrees: i8,
    /// The map's strength x its saliency / the objects' total saliency.
    pub score: u8,
}

impl From<Object> for salient_object_t {
    fn from(Object { bounds, centroid, area, degrees, score }: Object) -> Self {
        Self { bounds: bounds.into(), centroid, area, degrees, score }
    }
}

/// A frame's objects, best first.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_objects_t {
    /// 0 when nothing is there.
    pub count: u32,
    /// Zeros follow the objects.
    pub items: [salient_object_t; SALIENT_MAX_OBJECTS],
}

impl salient_objects_t {
    fn set_objects(&mut self, objects: &[Object]) {
        self.count = objects.len() as u32;
        self.items.iter_mut().zip(objects).for_each(|(item, &object)| *item = object.into());
    }
}

/// The shape of a window.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct salient_shape_t {
    /// With `height`, the aspect: 16 and 9, say.
    pub width: u16,
    /// See `width`.
    pub height: u16,
    /// The corner and the sides are multiples of this, up to 1024. 0 counts as 1.
    pub alignment: u16,
}

impl salient_shape_t {
    pub(crate) fn to_core(self) -> Result<Crop, salient_core::Error> {
        Crop::new(self.width, self.height)?.aligned(self.alignment.max(1))
    }
}

/// Steadies a video. Do not copy or move it once it is set up.
#[derive(Debug)]
#[repr(C)]
pub struct salient_steadier_t {
    /// Private.
    pub opaque: [usize; 16],
}

const EMPTY_RANGE: AddressRange = 0..0;

/// Finds the map's objects. `scratch` needs `SALIENT_OBJECTS_SCRATCH_BYTES`; on the default grid
/// any method's will do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_find_objects(
    map: *const salient_map_t,
    scratch: *mut u8,
    scratch_bytes: usize,
    objects: *mut salient_objects_t,
) -> salient_status_t {
    // SAFETY: the crate's contract. `read_map` rejects cells that overlap the scratch.
    run_to_status(|| unsafe {
        let map = read_map(map, &get_address_range(scratch, scratch_bytes))?;
        let found = decide::objects(&map, pointer::as_slice_mut(scratch, scratch_bytes)?)?;
        pointer::as_output(objects)?.write(salient_objects_t::default()).set_objects(&found);
        Ok(())
    })
}

/// The largest window of `shape`, placed on the subject. Of subjects that do not fit together it
/// keeps one whole, and of one that is too tall it keeps the top. With no subject it is centred.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_crop(
    map: *const salient_map_t,
    shape: salient_shape_t,
    window: *mut salient_rect_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let largest = shape.to_core()?.largest(&read_map(map, &EMPTY_RANGE)?);
        pointer::as_output(window)?.write(largest.into());
        Ok(())
    })
}

/// As `salient_crop`, with a box that must stay in, such as a face. A point is a box of one pixel.
/// Where the box is larger than the window, the window is within it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_crop_keeping(
    map: *const salient_map_t,
    shape: salient_shape_t,
    kept: salient_rect_t,
    window: *mut salient_rect_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let largest = shape.to_core()?.keeping(kept.into()).largest(&read_map(map, &EMPTY_RANGE)?);
        pointer::as_output(window)?.write(largest.into());
        Ok(())
    })
}

/// The smallest window of `shape` that holds `bounds` and a margin, within what the map covers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_crop_around(
    map: *const salient_map_t,
    shape: salient_shape_t,
    bounds: salient_rect_t,
    margin_percent: u8,
    window: *mut salient_rect_t,
) -> salient_status_t {
    // SAFETY: the crate's contract.
    run_to_status(|| unsafe {
        let around =
            shape.to_core()?.tight(&read_map(map, &EMPTY_RANGE)?, bounds.into(), margin_percent);
        pointer::as_output(window)?.write(around.into());
        Ok(())
    })
}

/// Writes `columns` by `rows` weights of 1 to 16 `bits`, row by row. The most salient zone gets
/// the greatest value; with no subject, all do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_zone_weights(
    map: *const salient_map_t,
    columns: u16,
    rows: u16,
    bits: u8,
    weights: *mut u16,
    weights_count: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract. `read_map` rejects cells that overlap the weights.
    run_to_status(|| unsafe {
        let map = read_map(map, &get_address_range(weights, weights_count))?;
        let weights = pointer::as_slice_mut(weights, weights_count)?;
        Ok(decide::zone_weights(&map, Size::new(columns, rows), bits, weights)?)
    })
}

/// Initializes `steadier` for a sensor's maps, or resets it. It keeps `memory`, which needs
/// `SALIENT_STEADIER_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_steadier_init(
    steadier: *mut salient_steadier_t,
    sensor: *const crate::salient_sensor_t,
    memory: *mut u8,
    memory_bytes: usize,
) -> salient_status_t {
    // SAFETY: the crate's contract, which also lets the steadier keep `memory`.
    run_to_status(|| unsafe {
        Slot::init(steadier, || {
            let sensor = pointer::read(sensor)?.to_core()?;
            sensor.check()?;
            let inner =
                Steadier::new(sensor.grid_size(), pointer::as_slice_mut(memory, memory_bytes)?)?;
            Ok((inner, get_address_range(memory, memory_bytes)))
        })
    })
}

/// In place of `salient_find_objects`, for video. It also points `map` at the steadied cells,
/// which last until the next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn salient_steady(
    steadier: *mut salient_steadier_t,
    map: *mut salient_map_t,
    scratch: *mut u8,
    scratch_bytes: usize,
    objects: *mut salient_objects_t,
) -> salient_status_t {
    // SAFETY: the crate's contract. `get` succeeds only where `init` has put a steadier, and
    // the three buffers are checked to be disjoint.
    run_to_status(|| unsafe {
        let (steadier, memory) = &mut *Slot::<(Steadier<'_>, AddressRange)>::get(steadier)?;
        let (objects, scratch_range) =
            (pointer::as_output(objects)?, get_address_range(scratch, scratch_bytes));
        require_disjoint(memory, &scratch_range)?;
        let latest = read_map(map, memory).and(read_map(map, &scratch_range))?;
        let (steady, found) =
            steadier.update(&latest, pointer::as_slice_mut(scratch, scratch_bytes)?)?;
        objects.write(salient_objects_t::default()).set_objects(&found);
        map.write(steady.into());
        Ok(())
    })
}
