//! Decodes a file with the decoder that its signature selects.

mod cmyk_table;
mod color_space;
mod decoded;
mod fax;
mod generic;
mod jpeg;
pub(crate) mod sensor_jpeg;
mod tiff;

use std::cell::Cell;
use std::io::Read;
use std::panic::{self, UnwindSafe};
use std::sync::Once;

use anyhow::{Context, Result, anyhow, bail};
use image::ImageFormat;

use super::format::is_supported;
pub(super) use decoded::Decoded;

/// Decodes the first image in `source`.
pub(super) fn read_image(source: &mut dyn Read) -> Result<Decoded> {
    let mut bytes = Vec::new();
    source.take(512).read_to_end(&mut bytes)?;
    let format = detect_format(&bytes).context("cannot decode it")?;
    if format == ImageFormat::Jpeg {
        bytes = jpeg::read_file(bytes.chain(source))?;
    } else {
        source.read_to_end(&mut bytes)?;
    }
    let decoded = catch_panic(move || match format {
        ImageFormat::Jpeg => jpeg::decode(bytes, jpeg::Validation::Strict),
        ImageFormat::Tiff => tiff::decode(bytes),
        _ => generic::decode(&bytes, format),
    });
    // The libraries' errors repeat their sources, and some take several lines.
    decoded.map_err(|error| {
        anyhow!("cannot decode it: {}", error.to_string().trim().replace(char::is_control, " "))
    })
}

fn detect_format(header: &[u8]) -> Result<ImageFormat> {
    match (image::guess_format(header), infer::get(header)) {
        (Ok(format), _) if is_supported(&format) => Ok(format),
        _ if tiff::is_bigtiff(header) => Ok(ImageFormat::Tiff),
        (_, Some(kind)) if kind.extension() == "heif" => bail!("HEIC/HEIF is not supported"),
        (_, Some(kind)) => bail!("{} is not supported", kind.extension().to_uppercase()),
        _ => bail!("not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image; raw frames need --raw"),
    }
}

/// Turns a decoder's panic into an error, and keeps its report off standard error.
fn catch_panic<T>(decode: impl FnOnce() -> Result<T> + UnwindSafe) -> Result<T> {
    thread_local!(static DECODING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !DECODING.get() {
                previous_hook(info);
            }
        }));
    });
    DECODING.set(true);
    let outcome = panic::catch_unwind(decode);
    DECODING.set(false);
    outcome.unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str);
        bail!("the decoder failed: {}", text.or(cause.downcast_ref().copied()).unwrap_or("a panic"))
    })
}

#[test]
fn decoder_panic_becomes_an_error_with_its_message() {
    let error = catch_panic::<()>(|| panic!("tile {} is missing", std::hint::black_box(3)));
    assert_eq!(error.unwrap_err().to_string(), "the decoder failed: tile 3 is missing");
}
