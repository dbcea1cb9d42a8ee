//! Screenshots: capture, mask, downscale and encode, and the way back from their pixels to the screen.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use fast_image_resize::{
    FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer,
    images::{Image, ImageRef},
};
use image::{
    ExtendedColorType, ImageEncoder,
    codecs::{jpeg::JpegEncoder, png},
};

use crate::{Desktop, Error, Point, Rect, Result, Stack, Window, lock};

/// A PNG larger than this shows a photograph, for which JPEG is far smaller, though several times slower to encode.
const PNG_LIMIT: usize = 3_000_000;
const JPEG_QUALITY: u8 = 85;

/// A monitor's place on the desktop.
pub(crate) struct Monitor {
    pub(crate) rect: Rect,
    pub(crate) primary: bool,
}

/// Captured pixels, four bytes each. On a scaled display there are more of them than screen coordinates.
#[derive(PartialEq)]
pub(crate) struct Frame {
    pub(crate) size: (u32, u32),
    pub(crate) blue_first: bool,
    pub(crate) pixels: Vec<u8>,
}

/// An encoded image of one monitor.
#[derive(Debug, Clone)]
pub struct Screenshot {
    /// The encoded image. An unchanged screen gives the same buffer again.
    pub bytes: Bytes,
    /// `image/png` or `image/jpeg`.
    pub media_type: &'static str,
    /// Its width and height in pixels.
    pub size: (u32, u32),
    /// The part of the desktop that it shows.
    pub area: Rect,
    /// The windows as they were at that moment.
    pub windows: Stack,
}

impl Screenshot {
    /// The point of the screen under the middle of one of its pixels.
    pub fn to_screen(&self, pixel: Point) -> Result<Point> {
        let (width, height) = self.size;
        let along = |at: i32, pixels: u32, start: i32, length: i32| {
            let at = u32::try_from(at).ok().filter(|at| *at < pixels)?;
            Some(start + ((f64::from(at) + 0.5) * f64::from(length) / f64::from(pixels)) as i32)
        };
        let x = along(pixel.x, width, self.area.x, self.area.width);
        let y = along(pixel.y, height, self.area.y, self.area.height);
        let outside = || Error::Outside {
            point: pixel,
            area: format!("the {width}x{height} image"),
        };
        x.zip(y).map(|(x, y)| Point { x, y }).ok_or_else(outside)
    }
}

/// Takes screenshots of one monitor.
#[derive(Clone)]
pub struct Screen {
    desktop: Desktop,
    monitor: Option<usize>,
    limit: Option<(u32, u32)>,
    last: Arc<Mutex<Option<(Frame, Screenshot)>>>,
}

impl Screen {
    /// Images of `monitor` (numbered from 0; by default the primary one) that fit within `limit`.
    pub fn new(desktop: Desktop, monitor: Option<usize>, limit: Option<(u32, u32)>) -> Self {
        Self {
            desktop,
            monitor,
            limit,
            last: Arc::default(),
        }
    }

    /// Takes a screenshot, off the async threads. With no monitor chosen, that of `window` comes before the primary.
    pub async fn capture(&self, window: Option<&Window>) -> Result<Screenshot> {
        let patches = self.desktop.patches().await?;
        let (screen, near) = (self.clone(), window.map(|window| window.rect.center()));
        self.desktop
            .with_display(move |display| {
                let area = choose(&display.monitors()?, screen.monitor, near)?;
                let (windows, mut frame) = {
                    let _still = display.hold_still()?;
                    (display.stack()?, display.capture(area)?)
                };
                for rect in patches.iter().filter_map(|patch| patch.place(&windows)) {
                    frame.paint_over(area, rect);
                }
                let mut last = lock(&screen.last);
                let screenshot = match last.take() {
                    Some((before, screenshot)) if before == frame => Screenshot {
                        area,
                        windows,
                        ..screenshot
                    },
                    _ => {
                        let size = fit(frame.size, screen.limit);
                        let (bytes, media_type) = frame.encode(size).map_err(|error| {
                            Error::Platform(format!("the screenshot could not be encoded: {error}"))
                        })?;
                        Screenshot {
                            bytes: bytes.into(),
                            media_type,
                            size,
                            area,
                            windows,
                        }
                    }
                };
                *last = Some((frame, screenshot.clone()));
                Ok(screenshot)
            })
            .await
    }
}

fn choose(monitors: &[Monitor], index: Option<usize>, near: Option<Point>) -> Result<Rect> {
    let monitor = match index {
        Some(index) => monitors.get(index),
        None => (monitors
            .iter()
            .find(|monitor| near.is_some_and(|point| monitor.rect.contains(point))))
        .or_else(|| monitors.iter().find(|monitor| monitor.primary))
        .or(monitors.first()),
    };
    monitor.map(|monitor| monitor.rect).ok_or(Error::NoMonitor {
        index: index.unwrap_or(0),
        count: monitors.len(),
    })
}

/// The largest size within `limit` that has the shape of `size`, and is no larger.
fn fit(size: (u32, u32), limit: Option<(u32, u32)>) -> (u32, u32) {
    let limit = limit.unwrap_or(size);
    let scale = (f64::from(limit.0) / f64::from(size.0))
        .min(f64::from(limit.1) / f64::from(size.1))
        .min(1.0);
    let scaled = |length: u32| ((f64::from(length) * scale).round() as u32).max(1);
    (scaled(size.0), scaled(size.1))
}

impl Frame {
    /// Blacks out `rect`, where the frame shows `area` of the screen.
    fn paint_over(&mut self, area: Rect, rect: Rect) {
        let Some(rect) = rect.intersect(area) else {
            return;
        };
        let span = |start: i32, length: i32, whole: i32, pixels: u32| {
            let pixel = |at: i32| f64::from(at) * f64::from(pixels) / f64::from(whole);
            pixel(start).floor() as usize..pixel(start + length).ceil() as usize
        };
        let columns = span(rect.x - area.x, rect.width, area.width, self.size.0);
        for row in span(rect.y - area.y, rect.height, area.height, self.size.1) {
            let start = row * self.size.0 as usize;
            self.pixels[(start + columns.start) * 4..(start + columns.end) * 4].fill(0);
        }
    }

    fn encode(
        &self,
        (width, height): (u32, u32),
    ) -> Result<(Vec<u8>, &'static str), Box<dyn std::error::Error>> {
        let rgb = if (width, height) == self.size {
            self.to_rgb(&self.pixels)
        } else {
            let source = ImageRef::new(self.size.0, self.size.1, &self.pixels, PixelType::U8x4)?;
            let mut small = Image::new(width, height, PixelType::U8x4);
            let options =
                ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom));
            Resizer::new().resize(&source, &mut small, &options.use_alpha(false))?;
            self.to_rgb(small.buffer())
        };
        let mut bytes = Vec::new();
        png::PngEncoder::new_with_quality(
            &mut bytes,
            png::CompressionType::Fast,
            png::FilterType::Up,
        )
        .write_image(&rgb, width, height, ExtendedColorType::Rgb8)?;
        if bytes.len() <= PNG_LIMIT {
            return Ok((bytes, "image/png"));
        }
        bytes.clear();
        JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).write_image(
            &rgb,
            width,
            height,
            ExtendedColorType::Rgb8,
        )?;
        Ok((bytes, "image/jpeg"))
    }

    fn to_rgb(&self, pixels: &[u8]) -> Vec<u8> {
        let pixels = pixels.as_chunks::<4>().0.iter();
        let rgb: Vec<[u8; 3]> = if self.blue_first {
            pixels.map(|&[b, g, r, _]| [r, g, b]).collect()
        } else {
            pixels.map(|&[r, g, b, _]| [r, g, b]).collect()
        };
        rgb.into_flattened()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn screenshot(size: (u32, u32), area: Rect) -> Screenshot {
        Screenshot {
            bytes: Bytes::new(),
            media_type: "image/png",
            size,
            area,
            windows: Stack::default(),
        }
    }

    #[test]
    fn pixels_map_through_scale_and_monitor_offset() {
        // A 2x display to the left of the primary one, sent at a quarter of its pixels.
        let shot = screenshot((720, 450), Rect::new(-1440, 100, 1440, 900));
        assert_eq!(
            shot.to_screen(Point { x: 100, y: 50 }).unwrap(),
            Point { x: -1239, y: 201 }
        );
        assert!(shot.to_screen(Point { x: 720, y: 0 }).is_err());
        assert!(shot.to_screen(Point { x: 0, y: -1 }).is_err());
    }

    #[test]
    fn a_mask_covers_every_pixel_of_a_scaled_display() {
        let mut frame = Frame {
            size: (4, 2),
            blue_first: true,
            pixels: vec![255; 32],
        };
        frame.paint_over(Rect::new(10, 0, 2, 1), Rect::new(11, -5, 50, 50));
        let kept: Vec<bool> = frame
            .pixels
            .chunks(4)
            .map(|pixel| pixel[0] == 255)
            .collect();
        assert_eq!(kept, [true, true, false, false, true, true, false, false]);
    }

    #[test]
    fn colours_survive_encoding() {
        let frame = Frame {
            size: (4, 4),
            blue_first: true,
            pixels: [10, 20, 200, 0].repeat(16),
        };
        for size in [(4, 4), (2, 2)] {
            let image = image::load_from_memory(&frame.encode(size).unwrap().0)
                .unwrap()
                .to_rgb8();
            assert_eq!(
                (image.dimensions(), image.get_pixel(1, 1).0),
                (size, [200, 20, 10])
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_image_fits_keeps_its_shape_and_maps_into_its_monitor(
            size in (200..8000u32, 200..8000u32),
            limit in (100..4000u32, 100..4000u32),
        ) {
            let (width, height) = fit(size, Some(limit));
            prop_assert!(width <= limit.0.min(size.0) && height <= limit.1.min(size.1));
            prop_assert!((width * size.1).abs_diff(height * size.0) <= size.0.max(size.1));
            let area = Rect::new(-300, 40, size.0 as i32, size.1 as i32);
            let corner = Point { x: width as i32 - 1, y: height as i32 - 1 };
            prop_assert!(area.contains(screenshot((width, height), area).to_screen(corner).unwrap()));
        }
    }
}
