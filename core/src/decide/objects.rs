use bytemuck::Zeroable;

use super::{Blob, Components, Object};
use crate::invariant::DebugUnwrap;
use crate::memory::require_length;
use crate::{Error, Map, Size};

/// A blob is no object if its area is below the largest blob's divided by this.
const MIN_AREA_DIVISOR: usize = 16;

/// The maximum number of objects in a frame.
pub const MAX_OBJECTS: usize = 8;

/// A frame's objects, best first.
pub type Objects = heapless::Vec<Object, MAX_OBJECTS>;

/// The scratch for [`objects`]. Every method's scratch is large enough on the default grid.
pub const fn objects_scratch_bytes(map: Size) -> usize {
    Components::bytes(map)
}

/// The largest objects, ranked by their total saliency. There is none unless the map
/// [has a subject](Map::has_subject).
///
/// # Errors
/// If `scratch` is too short.
pub fn objects(map: &Map<'_>, scratch: &mut [u8]) -> Result<Objects, Error> {
    let scratch = require_length(scratch, objects_scratch_bytes(map.size()))?;
    let peak = map.cells().iter().copied().fold(0, u8::max);
    if !map.has_subject() || peak == 0 {
        return Ok(Objects::new());
    }
    let mut components = Components::new(map, peak.div_ceil(2), &mut &mut *scratch)?;
    let min_area = components.max_area.div_ceil(MIN_AREA_DIVISOR);
    let mut blobs = [Blob::zeroed(); MAX_OBJECTS];
    let blobs = components.measure(min_area, &mut blobs);
    let (total_mass, mut objects) = (blobs.iter().map(|blob| blob.mass).sum(), Objects::new());
    for blob in blobs {
        objects.push(blob.to_object(map, total_mass)).ok().debug_unwrap();
    }
    Ok(objects)
}
