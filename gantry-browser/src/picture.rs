//! Work on a screenshot's pixels: hiding secrets, cropping, shrinking and marking refs.
//! The page itself is never drawn on.

use std::io::Cursor;

use image::imageops::{self, FilterType};
use image::{ImageFormat, ImageResult, Rgb, RgbImage};

use crate::geometry::{Placement, Point, Rect};

/// `e` and the digits, each five rows of three pixels.
const GLYPHS: [u16; 11] = [
    0b111_101_101_101_111,
    0b010_110_010_010_111,
    0b111_001_111_100_111,
    0b111_001_111_001_111,
    0b101_101_111_001_001,
    0b111_100_111_001_111,
    0b111_100_111_101_111,
    0b111_001_010_010_010,
    0b111_101_111_101_111,
    0b111_101_111_001_111,
    0b000_111_111_100_111,
];
const DOT: f64 = 2.0;
const MARK: Rgb<u8> = Rgb([200, 0, 110]);

/// What to do to a screenshot. Boxes are in the viewport's CSS pixels.
pub(crate) struct Edits {
    pub viewport: (u32, u32),
    pub most: (u32, u32),
    pub crop: Option<Rect>,
    pub masks: Vec<Rect>,
    pub marks: Vec<(u64, Rect)>,
}

/// Returns the PNG to show, and where the viewport lies in it.
pub(crate) fn edit(png: Vec<u8>, edits: &Edits) -> ImageResult<(Vec<u8>, Placement)> {
    let (width, height) =
        image::ImageReader::with_format(Cursor::new(&png), ImageFormat::Png).into_dimensions()?;
    let mut placement = Placement {
        scale: f64::from(width) / f64::from(edits.viewport.0.max(1)),
        ..Placement::IDENTITY
    };
    let fits = width <= edits.most.0 && height <= edits.most.1;
    if fits && edits.crop.is_none() && edits.masks.is_empty() && edits.marks.is_empty() {
        return Ok((png, placement));
    }
    let mut pixels = image::load_from_memory_with_format(&png, ImageFormat::Png)?.into_rgb8();
    for mask in &edits.masks {
        fill(
            &mut pixels,
            placement.outward_rect(*mask),
            Rgb([60, 60, 60]),
        );
    }
    if let Some(crop) = edits.crop.map(|crop| placement.outward_rect(crop)) {
        let (left, top) = (
            (crop.left as u32).min(width - 1),
            (crop.top as u32).min(height - 1),
        );
        let size = |length: f64| (length.ceil() as u32).max(1);
        pixels = imageops::crop_imm(
            &pixels,
            left,
            top,
            size(crop.right - crop.left),
            size(crop.bottom - crop.top),
        )
        .to_image();
        (placement.x, placement.y) = (-f64::from(left), -f64::from(top));
    }
    let scale = (f64::from(edits.most.0) / f64::from(pixels.width()))
        .min(f64::from(edits.most.1) / f64::from(pixels.height()));
    if scale < 1.0 {
        let scaled = |side: u32| ((f64::from(side) * scale).round() as u32).max(1);
        pixels = imageops::resize(
            &pixels,
            scaled(pixels.width()),
            scaled(pixels.height()),
            FilterType::Triangle,
        );
        placement = Placement {
            scale,
            ..Placement::IDENTITY
        }
        .nest(placement);
    }
    for (id, rect) in &edits.marks {
        mark(&mut pixels, *id, placement.outward_rect(*rect));
    }
    let mut encoded = Cursor::new(Vec::new());
    pixels.write_to(&mut encoded, ImageFormat::Png)?;
    Ok((encoded.into_inner(), placement))
}

fn fill(pixels: &mut RgbImage, rect: Rect, colour: Rgb<u8>) {
    for y in rect.top as u32..(rect.bottom.ceil() as u32).min(pixels.height()) {
        for x in rect.left as u32..(rect.right.ceil() as u32).min(pixels.width()) {
            pixels.put_pixel(x, y, colour);
        }
    }
}

/// Outlines `rect`, and writes its ref above its corner.
fn mark(pixels: &mut RgbImage, id: u64, rect: Rect) {
    let rect = Rect {
        left: rect.left.floor(),
        top: rect.top.floor(),
        right: rect.right.ceil(),
        bottom: rect.bottom.ceil(),
    };
    for edge in [
        Rect {
            bottom: rect.top + 1.0,
            ..rect
        },
        Rect {
            top: rect.bottom - 1.0,
            ..rect
        },
        Rect {
            right: rect.left + 1.0,
            ..rect
        },
        Rect {
            left: rect.right - 1.0,
            ..rect
        },
    ] {
        fill(pixels, edge, MARK);
    }
    let label = format!("e{id}");
    let corner = Point {
        x: rect.left.max(0.0),
        y: (rect.top - 5.0 * DOT).max(0.0),
    };
    let dots = Placement {
        x: corner.x,
        y: corner.y,
        scale: DOT,
    };
    let patch = |left: f64, top: f64, width: f64, height: f64| {
        dots.outward_rect(Rect {
            left,
            top,
            right: left + width,
            bottom: top + height,
        })
    };
    fill(
        pixels,
        patch(0.0, 0.0, label.len() as f64 * 4.0 + 1.0, 6.0),
        MARK,
    );
    for (place, character) in (0..).zip(label.chars()) {
        let glyph = GLYPHS[character.to_digit(10).map_or(10, |digit| digit as usize)];
        for dot in (0..15).filter(|dot| glyph >> (14 - dot) & 1 == 1) {
            let (column, row) = (f64::from(place * 4 + dot % 3), f64::from(dot / 3));
            fill(
                pixels,
                patch(column + 1.0, row + 0.5, 1.0, 1.0),
                Rgb([255; 3]),
            );
        }
    }
}
