//! Axes of time. Positions are percentages, so a chart fits any width while its text keeps its size.

use itertools::Itertools;
use maud::{Markup, html};

use super::text::unit;
use super::{largest, length, share};

/// From zero to its end.
#[derive(Clone, Copy)]
struct Axis(f64);

impl Axis {
    /// With a little room beyond the values.
    fn over(values: impl IntoIterator<Item = f64>) -> Self {
        Self(1.05 * largest(values).max(1e-9))
    }

    /// Up to six round times, each with its share of the axis.
    fn ticks(self) -> impl Iterator<Item = (f64, String)> {
        let (size, symbol) = unit(self.0);
        let end = self.0 / size;
        let power = 10f64.powf((end / 5.0).log10().floor());
        let step = [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|it| end / it < 6.0).unwrap_or(10.0 * power);
        let decimals = (-step.log10() - 1e-9).ceil().clamp(0.0, 3.0) as usize;
        let label = move |it: f64| if it == 0.0 { "0".into() } else { format!("{it:.decimals$} {symbol}") };
        let values = (0..6).map(move |it| f64::from(it) * step).filter(move |&it| it <= end);
        values.map(move |it| (share(it, end), label(it)))
    }
}

/// The axis below lanes.
pub fn ruler(end: f64) -> Markup {
    html! {
        svg.ruler {
            @for (at, label) in Axis(end).ticks() {
                line x1=(length(at)) x2=(length(at)) y2="5" {}
                text.middle x=(length(at)) y="18" { (label) }
            }
        }
    }
}

/// One time against another.
pub struct Plot {
    x: Axis,
    y: Axis,
}

impl Plot {
    pub fn over(xs: impl IntoIterator<Item = f64>, ys: impl IntoIterator<Item = f64>) -> Self {
        Self { x: Axis::over(xs), y: Axis::over(ys) }
    }

    /// Shares of the width and the height, from the top left.
    fn position(&self, (x, y): (f64, f64)) -> [f64; 2] {
        [share(x, self.x.0), 1.0 - share(y, self.y.0)]
    }

    pub fn dot(&self, class: &str, point: (f64, f64), details: &str) -> Markup {
        let [x, y] = self.position(point).map(length);
        html! { circle class=(class) cx=(x) cy=(y) r="4" { title { (details) } } }
    }

    pub fn line(&self, class: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Markup {
        let points = points.into_iter().map(|it| self.position(it)).map(|[x, y]| format!("{x:.3},{y:.3}"));
        html! {
            svg viewBox="0 0 1 1" preserveAspectRatio="none" {
                polyline class=(class) points=(points.dedup().join(" ")) {}
            }
        }
    }

    pub fn frame(&self, class: &str, [x_title, y_title]: [&str; 2], marks: Markup) -> Markup {
        html! {
            div.plot.(class) {
                svg role="img" aria-label={ (y_title) " against " (x_title) } {
                    @for (at, label) in self.x.ticks() {
                        line x1=(length(at)) x2=(length(at)) y2="100%" {}
                        text.middle x=(length(at)) y="100%" dy="18" { (label) }
                    }
                    @for (at, label) in self.y.ticks() {
                        @let y = length(1.0 - at);
                        line x2="100%" y1=(y) y2=(y) {}
                        text.end x="-8" y=(y) dy="4" { (label) }
                    }
                    text.middle x="50%" y="100%" dy="38" { (x_title) }
                    text x="-52" y="-12" { (y_title) }
                    (marks)
                }
            }
        }
    }
}
