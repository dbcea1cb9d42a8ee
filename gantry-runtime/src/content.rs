//! Text and images, as tools return them and models read them.

use std::io::Cursor;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use image::imageops::FilterType;
use image::{ImageFormat, ImageReader};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// One piece of a message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// Plain text.
    Text(String),
    /// A picture.
    Image(Image),
}

impl Content {
    /// The text of `contents`, one piece a line, leaving images out.
    pub fn text_of(contents: &[Content]) -> String {
        let texts = contents.iter().filter_map(|content| match content {
            Content::Text(text) => Some(text.as_str()),
            Content::Image(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    /// The image, if this is one.
    pub fn as_image(&self) -> Option<&Image> {
        match self {
            Content::Image(image) => Some(image),
            Content::Text(_) => None,
        }
    }
}

/// An encoded PNG or JPEG. Cloning does not copy the bytes.
#[derive(Clone, PartialEq)]
pub struct Image {
    format: ImageFormat,
    data: Bytes,
    width: u32,
    height: u32,
}

/// Bytes that are not a PNG or JPEG image.
#[derive(Debug, thiserror::Error)]
#[error("not a PNG or JPEG image: {0}")]
pub struct ImageError(String);

impl ImageError {
    fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}

impl Image {
    /// Wraps encoded bytes, reading only their header.
    pub fn new(data: impl Into<Bytes>) -> Result<Self, ImageError> {
        let data = data.into();
        let format = image::guess_format(&data).map_err(ImageError::new)?;
        if !matches!(format, ImageFormat::Png | ImageFormat::Jpeg) {
            return Err(ImageError::new(format.to_mime_type()));
        }
        let reader = ImageReader::with_format(Cursor::new(&data), format);
        let (width, height) = reader.into_dimensions().map_err(ImageError::new)?;
        Ok(Self {
            format,
            data,
            width,
            height,
        })
    }

    /// As [`Image::new`], from base64 text.
    pub fn from_base64(text: &str) -> Result<Self, ImageError> {
        Self::new(STANDARD.decode(text).map_err(ImageError::new)?)
    }

    /// `image/png` or `image/jpeg`.
    pub fn media_type(&self) -> &'static str {
        self.format.to_mime_type()
    }

    /// The encoded bytes.
    pub fn data(&self) -> &Bytes {
        &self.data
    }

    /// The encoded bytes, in base64.
    pub fn to_base64(&self) -> String {
        STANDARD.encode(&self.data)
    }

    /// The image as a `data:` URL.
    pub fn to_data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type(), self.to_base64())
    }

    /// Width and height in pixels.
    pub fn size(&self) -> (u32, u32) {
        (self.width, self.height)
    }

    /// About how many tokens it costs: one for each patch of 28 by 28 pixels.
    pub fn tokens(&self) -> usize {
        self.width.div_ceil(28) as usize * self.height.div_ceil(28) as usize
    }

    /// The longest side that every provider takes as it is, however many images a request holds.
    /// A source whose coordinates matter must stay within it, since larger images are shrunk.
    pub const MAX_SIDE: u32 = 2000;

    /// Leaves room for several images under the providers' limit on a whole request.
    const MAX_BYTES: usize = 3_500_000;

    /// The image itself, or a smaller JPEG of it where a provider would refuse or shrink it.
    pub(crate) async fn within_limits(self) -> Result<Self, ImageError> {
        let too_wide = self.width.max(self.height) > Self::MAX_SIDE;
        if !too_wide && self.data.len() <= Self::MAX_BYTES {
            return Ok(self);
        }
        let shrink = move || {
            let mut pixels = image::load_from_memory_with_format(&self.data, self.format)?;
            if too_wide {
                pixels = pixels.resize(Self::MAX_SIDE, Self::MAX_SIDE, FilterType::Triangle);
            }
            let mut encoded = Cursor::new(Vec::new());
            pixels
                .into_rgb8()
                .write_to(&mut encoded, ImageFormat::Jpeg)?;
            Ok::<_, image::ImageError>(encoded.into_inner())
        };
        let encoded = tokio::task::spawn_blocking(shrink)
            .await
            .map_err(ImageError::new)?;
        Self::new(encoded.map_err(ImageError::new)?)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{} {}x{}]", self.media_type(), self.width, self.height)
    }
}

impl Serialize for Image {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_base64())
    }
}

impl<'de> Deserialize<'de> for Image {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_base64(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
