//! The report as a picture: each contender's speed-up over a baseline, on a logarithmic scale.

use std::error;
use std::iter::{once, successors};

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Error;
use crate::contender::{BASELINE, SUBJECT};
use crate::report::{Report, Row, geometric_mean};
use crate::table::times;

const WIDTH: i32 = 880;
const HEADING: i32 = 76;
const ROW: i32 = 21;
const AXIS: i32 = 30;
/// The room for names on the left, and for figures on the right.
const MARGINS: (i32, i32) = (170, 76);

const BAR: RGBColor = RGBColor(0x9c, 0xc7, 0xe8);
const INK: RGBColor = RGBColor(0x24, 0x29, 0x2f);
const GRID: RGBColor = RGBColor(0xe3, 0xe6, 0xea);
/// From Okabe and Ito's palette, which suits the colour-blind.
const PEERS: [RGBColor; 5] = [
    RGBColor(0x55, 0x55, 0x55),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn error::Error>>;

/// A kernel, or a mean of kernels.
struct Line {
    label: String,
    is_mean: bool,
    /// The speed-up of ours, and then of each peer.
    ratios: Vec<Option<f64>>,
}

impl Report {
    /// Draws it as SVG.
    pub fn chart(&self) -> Result<String, Error> {
        let peers = self.contenders.iter().map(String::as_str).filter(|&name| name != SUBJECT);
        let peers = peers.filter(|&name| self.kernels.iter().any(|row| row.speedup.contains_key(name))).collect_vec();
        let baseline = peers.iter().copied().find_or_first(|&name| name == BASELINE);
        let baseline = baseline.ok_or_else(|| Error::Chart("no peer has a time to compare with".into()))?;
        let shown = once(SUBJECT).chain(peers.into_iter().filter(|&name| name != baseline)).collect_vec();
        let lines = self.lines(baseline, &shown);
        let sizes = self.geomean_by_size.keys().join(", ");
        let title = format!("Speed-up over {baseline} at {sizes} ({})", self.machine());

        let mut svg = String::new();
        let size = (WIDTH as u32, (HEADING + ROW * lines.len() as i32 + AXIS) as u32);
        let draw = |area: Area| -> Drawn {
            area.fill(&WHITE)?;
            draw_heading(&area, &title, &shown)?;
            draw_lines(&area, &lines)?;
            Ok(area.present()?)
        };
        let drawn = draw(SVGBackend::with_string(&mut svg, size).into_drawing_area());
        drawn.map(|()| svg).map_err(|error| Error::Chart(error.to_string()))
    }

    fn lines(&self, baseline: &str, shown: &[&str]) -> Vec<Line> {
        let ratio = |row: &Row, name| Some(row.seconds(baseline)? / row.seconds(name)?);
        let mut lines = Vec::new();
        for rows in self.kernels.chunk_by(|a, b| a.size == b.size) {
            lines.extend(rows.iter().map(|row| {
                let ratios = shown.iter().map(|name| ratio(row, name)).collect();
                Line { label: row.name.clone(), is_mean: false, ratios }
            }));
            // A mean over fewer kernels could not be compared with the others.
            let mean = |name| rows.iter().map(|row| ratio(row, name)).collect::<Option<Vec<_>>>();
            let ratios = shown.iter().map(|name| Some(geometric_mean(&mean(name)?))).collect();
            let is_alone = rows.len() == self.kernels.len();
            let label = if is_alone { "Geometric mean".into() } else { format!("Mean, {}", rows[0].size) };
            lines.push(Line { label, is_mean: true, ratios });
        }
        lines
    }
}

fn font(size: i32, is_bold: bool, anchor: HPos) -> TextStyle<'static> {
    let style = if is_bold { FontStyle::Bold } else { FontStyle::Normal };
    ("sans-serif", size, style).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center))
}

fn draw_heading(area: &Area, title: &str, shown: &[&str]) -> Drawn {
    area.draw_text(title, &font(20, true, HPos::Center), (WIDTH / 2, 22))?;
    let (mut x, y) = (MARGINS.0, HEADING - 22);
    for (position, name) in shown.iter().enumerate() {
        match position {
            0 => area.draw(&Rectangle::new([(x - 2, y - 6), (x + 16, y + 6)], BAR.filled()))?,
            _ => draw_marker(area, position - 1, (x + 10, y))?,
        }
        area.draw_text(name, &font(16, false, HPos::Left), (x + 22, y))?;
        x += 44 + 7 * name.chars().count() as i32;
    }
    Ok(())
}

fn draw_lines(area: &Area, lines: &[Line]) -> Drawn {
    let ratios = lines.iter().flat_map(|line| line.ratios.iter().flatten().copied());
    let (least, most) = ratios.fold((1.0, 2.0), |(least, most), ratio| (ratio.min(least), ratio.max(most)));
    let (least, most) = (least / 1.2, most * 1.2);
    let plot = area.margin(HEADING, AXIS, MARGINS.0, MARGINS.1);
    let chart = ChartBuilder::on(&plot).build_cartesian_2d((least..most).log_scale(), 0.0..1.0)?;
    let x_of = |ratio: f64| chart.backend_coord(&(ratio, 0.0)).0;

    let bottom = HEADING + ROW * lines.len() as i32;
    let decades = successors(Some(least.log10().floor() as i32), |power| Some(power + 1));
    let ticks = decades.flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    for tick in ticks.skip_while(|&tick| tick < least).take_while(|&tick| tick <= most) {
        let colour = if tick == 1.0 { INK } else { GRID };
        area.draw(&PathElement::new([(x_of(tick), HEADING), (x_of(tick), bottom)], colour))?;
        area.draw_text(&format!("{}×", tick as f32), &font(15, false, HPos::Center), (x_of(tick), bottom + AXIS / 2))?;
    }
    for (line, y) in lines.iter().zip((HEADING + ROW / 2..).step_by(ROW as usize)) {
        let font = font(16, line.is_mean, HPos::Right);
        area.draw_text(&line.label, &font, (MARGINS.0 - 10, y))?;
        if let Some(ours) = line.ratios[0] {
            let (one, end) = (x_of(1.0), x_of(ours));
            area.draw(&Rectangle::new([(one.min(end), y - 7), (one.max(end), y + 7)], BAR.filled()))?;
            area.draw_text(&times(ours), &font, (WIDTH - 16, y))?;
        }
        for (peer, ratio) in line.ratios[1..].iter().enumerate() {
            ratio.map(|ratio| draw_marker(area, peer, (x_of(ratio), y))).transpose()?;
        }
    }
    Ok(())
}

/// Peers differ in both shape and colour.
fn draw_marker(area: &Area, peer: usize, (x, y): (i32, i32)) -> Drawn {
    let colour = PEERS[peer % PEERS.len()];
    let diamond = [(x - 5, y), (x, y - 5), (x + 5, y), (x, y + 5)];
    Ok(match peer % 4 {
        0 => area.draw(&Cross::new((x, y), 3, colour.stroke_width(2))),
        1 => area.draw(&Circle::new((x, y), 4, colour.filled())),
        2 => area.draw(&TriangleMarker::new((x, y + 1), 5, colour.filled())),
        _ => area.draw(&Polygon::new(diamond, colour.filled())),
    }?)
}
