//! Cycles and operators as bars, in two panels.

use std::error;

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::report::Run;
use crate::Error;

const BAR: i32 = 44;
const PANEL: i32 = 250;
const LEGEND: i32 = 36;
/// The room in a panel above the longest bar, and below all.
const MARGINS: (i32, i32) = (52, 34);
const LEAST_WIDTH: i32 = 480;
const INK: RGBColor = RGBColor(0x24, 0x29, 0x2f);
/// From Okabe and Ito's palette, which suits the colour-blind.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0x56, 0xb4, 0xe9),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn error::Error>>;
/// A name, and a run for each series.
pub type Group<'a> = (&'a str, &'a [Run]);

pub fn of_machines(groups: &[Group]) -> Result<String, Error> {
    bars(groups, &groups.iter().flat_map(|(_, runs)| *runs).map(|run| run.machine.title).unique().collect_vec())
}

pub fn bars(groups: &[Group], series: &[&str]) -> Result<String, Error> {
    let (width, mut svg) = (LEAST_WIDTH.max(BAR * (series.len() as i32 + 1) * groups.len() as i32), String::new());
    let draw = |area: Area| -> Drawn {
        area.fill(&WHITE)?;
        for (position, (name, colour)) in series.iter().zip(COLOURS.iter().cycle()).enumerate() {
            let x = (width - 112 * series.len() as i32) / 2 + 112 * position as i32;
            area.draw(&Rectangle::new([(x, 14), (x + 14, 28)], colour.filled()))?;
            area.draw_text(name, &font(16, HPos::Left), (x + 20, 21))?;
        }
        let (cycles, operators) = area.margin(LEGEND, 0, 0, 0).split_vertically(PANEL);
        panel(&cycles, "Cycles", groups, Run::cycles)?;
        panel(&operators, "Operators", groups, Run::operators)?;
        Ok(area.present()?)
    };
    let drawn =
        draw(SVGBackend::with_string(&mut svg, (width as u32, (LEGEND + 2 * PANEL) as u32)).into_drawing_area());
    drawn.map(|()| svg).map_err(|error| Error::Chart(error.to_string()))
}

fn font(size: i32, anchor: HPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center))
}

fn panel(area: &Area, title: &str, groups: &[Group], figure: fn(&Run) -> Option<u64>) -> Drawn {
    let (width, floor) = (area.dim_in_pixel().0 as i32, PANEL - MARGINS.1);
    let most = groups.iter().flat_map(|(_, runs)| runs.iter().filter_map(figure)).fold(1, u64::max);
    area.draw_text(title, &font(20, HPos::Left), (12, 14))?;
    for (position, (name, runs)) in (0..).zip(groups) {
        let middle = width * (2 * position + 1) / (2 * groups.len() as i32);
        area.draw_text(name, &font(17, HPos::Center), (middle, floor + 16))?;
        for ((bar, run), colour) in (0..).zip(*runs).zip(COLOURS.iter().cycle()) {
            let x = middle + BAR * (2 * bar - runs.len() as i32) / 2;
            let top = floor - (figure(run).unwrap_or(0) as f64 / most as f64 * f64::from(floor - MARGINS.0)) as i32;
            area.draw(&Rectangle::new([(x + 2, top), (x + BAR - 2, floor)], colour.filled()))?;
            area.draw_text(
                &figure(run).map_or("refused".into(), short),
                &font(13, HPos::Center),
                (x + BAR / 2, top - 9),
            )?;
        }
    }
    Ok(area.draw(&PathElement::new([(12, floor), (width - 12, floor)], INK))?)
}

fn short(number: u64) -> String {
    match number {
        ..100_000 => number.to_string(),
        100_000..1_000_000 => format!("{}k", (number + 500) / 1000),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}
