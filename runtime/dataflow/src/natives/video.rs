//! A display without a window, which writes its frames to `-w`, compares them with `-o`, and counts them for `-f`.

use std::time::Instant;

use super::{Bytes, Caller, Exit, Outcome};
use crate::error::{self, Result, counted};
use crate::options::Options;
use crate::stream::Stream;

#[derive(Default)]
pub struct Video {
    file: Option<Stream>,
    /// A display may use any of three natives on a frame, so each counts for itself.
    shown: usize,
    compared: usize,
    timed: usize,
    start: Option<Instant>,
}

impl Video {
    pub fn flush(&mut self) -> Result<()> {
        self.file.as_mut().map_or(Ok(()), Stream::flush)
    }

    pub fn summarise(&self) {
        if let Some(start) = self.start {
            let (frames, seconds) = (counted(self.timed, "frame"), start.elapsed().as_secs_f64());
            error::note(format_args!("{frames} in {seconds:.3} s, {:.1} a second", self.timed as f64 / seconds));
        }
        if self.compared > 0 {
            error::note(format_args!("{} compared, with no difference", counted(self.compared, "frame")));
        }
    }
}

/// Not every display asks for the limit, so one that goes past it is stopped.
fn count(frames: &mut usize, options: &Options) -> Outcome<()> {
    if options.frames == Some(*frames) {
        return Err(Exit::Success);
    }
    *frames += 1;
    Ok(())
}

struct Plane {
    name: char,
    bytes: Bytes,
    width: i64,
    height: i64,
}

impl Plane {
    fn pixels(&self) -> &[u8] {
        self.bytes.first(self.width.max(0).saturating_mul(self.height))
    }
}

/// The second and third planes are smaller by `scale` in both directions.
fn planes(names: [char; 3], lists: [Bytes; 3], width: i64, height: i64, scale: i64) -> [Plane; 3] {
    [(0, 1), (1, scale), (2, scale)].map(|(index, scale)| Plane {
        name: names[index],
        bytes: lists[index],
        width: width / scale,
        height: height / scale,
    })
}

const YUV: [char; 3] = ['Y', 'U', 'V'];
const RGB: [char; 3] = ['R', 'G', 'B'];

fn show(caller: Caller, planes: [Plane; 3]) -> Outcome<()> {
    let state = &mut *caller.state();
    count(&mut state.video.shown, caller.options())?;
    let Some(path) = caller.options().written.as_ref().filter(|_| !state.writer.is_used) else { return Ok(()) };
    let file = match &mut state.video.file {
        Some(file) => file,
        file => file.insert(Stream::create(path)?),
    };
    Ok(planes.iter().try_for_each(|plane| file.write(plane.pixels()))?)
}

fn open_reference(caller: Caller) -> Outcome<()> {
    if caller.options().reference.is_some() {
        caller.state().reference.file(caller.options())?;
    }
    Ok(())
}

fn compare(caller: Caller, planes: [Plane; 3]) -> Outcome<()> {
    let (state, options) = (&mut *caller.state(), caller.options());
    if options.reference.is_none() {
        return Ok(());
    }
    let frame = state.video.compared;
    count(&mut state.video.compared, options)?;
    for plane in planes {
        if let Some(difference) = state.reference.compare(options, plane.pixels())? {
            let (x, y) = (difference.index as i64 % plane.width, difference.index as i64 / plane.width);
            let place = format!("{} at ({x}, {y}) of frame {frame}", plane.name);
            return Err(difference.error(place, plane.pixels(), state.reference.file(options)?).into());
        }
    }
    // The source may read its file again.
    let file = state.reference.file(options)?;
    if file.position() == file.size()? {
        file.seek(0)?;
    }
    Ok(())
}

natives! {
    fn displayYUV_init() {}
    fn displayYUV444_init() {}
    fn displayRGB_init() {}
    fn displayRGB444_init() {}
    fn displayYUV_getEvent() {}
    fn displayRGB_getEvent() {}
    fn display_close() {}

    fn displayYUV_getFlags(caller;) -> i64 {
        Ok(caller.options().display_flags().into())
    }

    fn displayRGB_getFlags() -> i64 {
        displayYUV_getFlags()
    }

    fn displayYUV_getNbFrames(caller;) -> i64 {
        Ok(caller.options().frames.map_or(-1, |frames| frames as i64))
    }

    fn displayRGB_getNbFrames() -> i64 {
        displayYUV_getNbFrames()
    }

    fn displayYUV_displayPicture(caller; y: Bytes, u: Bytes, v: Bytes, width: i64, height: i64) {
        show(caller, planes(YUV, [y, u, v], width, height, 2))
    }

    fn displayYUV444_displayPicture(caller; y: Bytes, u: Bytes, v: Bytes, width: i64, height: i64) {
        show(caller, planes(YUV, [y, u, v], width, height, 1))
    }

    fn displayRGB_displayPicture(caller; r: Bytes, g: Bytes, b: Bytes, width: i64, height: i64) {
        show(caller, planes(RGB, [r, g, b], width, height, 1))
    }

    fn displayRGB444_displayPicture(caller; r: Bytes, g: Bytes, b: Bytes, width: i64, height: i64) {
        show(caller, planes(RGB, [r, g, b], width, height, 1))
    }

    fn compareYUV_init(caller;) {
        open_reference(caller)
    }

    fn compareRGB_init(caller;) {
        open_reference(caller)
    }

    fn compareYUV_comparePicture(caller; y: Bytes, u: Bytes, v: Bytes, width: i64, height: i64) {
        compare(caller, planes(YUV, [y, u, v], width, height, 2))
    }

    fn compareRGB_comparePicture(caller; r: Bytes, g: Bytes, b: Bytes, width: i64, height: i64) {
        compare(caller, planes(RGB, [r, g, b], width, height, 1))
    }

    fn fpsPrintInit(caller;) {
        caller.state().video.start = Some(Instant::now());
        Ok(())
    }

    fn fpsPrintNewPicDecoded(caller;) {
        count(&mut caller.state().video.timed, caller.options())
    }
}
