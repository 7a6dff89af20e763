//! Images, in a form and size that both Tesseract and vision models accept.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Rgb, RgbImage};

use crate::Scan;
use crate::draft::Draft;
use crate::limits::MAX_MEGAPIXELS;
use crate::problem::{Problem, damaged};

/// An A4 page at about 200 dots an inch.
const MOST_PIXELS: f64 = 4e6;
const LONGEST_SIDE: f64 = 7900.0;
/// Under 5 MB once in Base64.
const MOST_BYTES: usize = 3_500_000;

pub(super) fn read(bytes: Vec<u8>, draft: &mut Draft) -> Result<(), Problem> {
    let mut reader = ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
    // The pixel limit below and the worker's memory limit apply instead.
    reader.no_limits();
    let format = reader.format();
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_MEGAPIXELS * 1_000_000 {
        return Err(Problem::TooManyPixels);
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    let scale = largest_scale(width.into(), height.into());
    let fits = scale >= 1.0 && bytes.len() <= MOST_BYTES;
    if let Some(format @ (ImageFormat::Png | ImageFormat::Jpeg)) = format
        && fits
        && orientation == Orientation::NoTransforms
        && !image.has_alpha()
    {
        draft.scan(Scan { page: None, media_type: format.to_mime_type().to_owned(), bytes });
        return Ok(());
    }
    if scale < 1.0 {
        let scaled = |side: u32| ((f64::from(side) * scale) as u32).max(1);
        image = image.resize_exact(scaled(width), scaled(height), image::imageops::FilterType::Triangle);
    }
    image.apply_orientation(orientation);
    draft.scan(encode(image)?);
    Ok(())
}

/// The factor that brings a picture to the largest size allowed.
pub(super) fn largest_scale(width: f64, height: f64) -> f64 {
    (MOST_PIXELS / (width * height)).sqrt().min(LONGEST_SIDE / width.max(height))
}

pub(super) fn encode(image: DynamicImage) -> Result<Scan, Problem> {
    let image = on_white(image);
    let mut bytes = Vec::new();
    for quality in [88, 60, 25] {
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, quality).encode_image(&image).map_err(damaged)?;
        if bytes.len() <= MOST_BYTES {
            break;
        }
    }
    Ok(Scan { page: None, media_type: ImageFormat::Jpeg.to_mime_type().to_owned(), bytes })
}

/// Transparent pixels are mostly stored as black, like the writing on them.
fn on_white(image: DynamicImage) -> RgbImage {
    if !image.has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u16::from);
        Rgb([red, green, blue].map(|colour| (255 - (255 - colour) * alpha / 255) as u8))
    })
}
