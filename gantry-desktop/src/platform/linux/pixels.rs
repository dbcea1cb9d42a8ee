//! Copies the screen: through memory that the server shares if it can, or else through the connection.

use std::{fs::File, os::unix::fs::FileExt as _};

use rustix::fs::{MemfdFlags, memfd_create};
use x11rb::{
    connection::Connection as _,
    protocol::{
        shm::{self, ConnectionExt as _},
        xproto::{ConnectionExt as _, ImageFormat, ImageOrder},
    },
};

use super::Display;
use crate::{Error, Rect, Result, lock, screen::Frame};

/// Memory that the server writes images to. It is kept, since filling new memory takes longer.
pub(super) struct Segment {
    id: shm::Seg,
    memory: File,
    bytes: usize,
}

impl Display {
    pub(crate) fn capture(&self, area: Rect) -> Result<Frame> {
        let (x, y, width, height) = (
            area.x as i16,
            area.y as i16,
            area.width as u16,
            area.height as u16,
        );
        let (format, bytes) = (ImageFormat::Z_PIXMAP, area.area() as usize * 4);
        let shared = || {
            let mut kept = lock(&self.segment);
            let segment = self.segment_of(bytes, &mut kept)?;
            let asked = self.x.shm_get_image(
                self.root,
                x,
                y,
                width,
                height,
                !0,
                format.into(),
                segment.id,
                0,
            );
            let image = asked.ok()?.reply().ok()?;
            let mut pixels = vec![0; image.size as usize];
            segment.memory.read_exact_at(&mut pixels, 0).ok()?;
            Some((image.depth, pixels))
        };
        let (depth, pixels) = match shared() {
            Some(image) => image,
            None => {
                let image = self
                    .x
                    .get_image(format, self.root, x, y, width, height, !0)?
                    .reply()?;
                (image.depth, image.data)
            }
        };
        let usual =
            matches!(depth, 24 | 32) && self.x.setup().image_byte_order == ImageOrder::LSB_FIRST;
        if !usual || pixels.len() != bytes {
            return Err(Error::Platform(format!(
                "the display has {depth}-bit colour; start it with 24, as in `Xvfb -screen 0 1920x1080x24`"
            )));
        }
        Ok(Frame {
            size: (width.into(), height.into()),
            blue_first: true,
            pixels,
        })
    }

    /// A segment of at least `bytes`. `None` if the server is on another machine, or lacks MIT-SHM.
    fn segment_of<'a>(&self, bytes: usize, kept: &'a mut Option<Segment>) -> Option<&'a Segment> {
        if let Some(small) = kept.take_if(|segment| segment.bytes < bytes) {
            self.x.shm_detach(small.id).ok()?;
        }
        if kept.is_none() {
            let memory = File::from(memfd_create("gantry-screen", MemfdFlags::CLOEXEC).ok()?);
            memory.set_len(bytes as u64).ok()?;
            let id = self.x.generate_id().ok()?;
            let attached = self.x.shm_attach_fd(id, memory.try_clone().ok()?, false);
            attached.ok()?.check().ok()?;
            *kept = Some(Segment { id, memory, bytes });
        }
        kept.as_ref()
    }
}
