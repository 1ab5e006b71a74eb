//! One figure over time as SVG, with a line for each variant.

use std::fmt::{self, Display};
use std::ops::Range;

use bellows_sim::Sample;

use super::page::Escaped;
use super::{Comparison, Variant, summary};

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 220.0;
const LEFT: f64 = 44.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 26.0;
const LANE_GAP: f64 = 14.0;
const MOST_LEVELS: f64 = 5.0;
const MOST_TIMES: f64 = 7.0;
/// The minutes between marks, up to a day.
const TIME_STEPS: [f64; 12] = [0.25, 0.5, 1., 2., 5., 10., 15., 30., 60., 120., 360., 720.];
const DAY: f64 = 86_400.0;

/// A stretch of time that is shaded.
pub struct Band {
    pub label: String,
    pub seconds: Range<f64>,
}

pub struct Chart<'a> {
    pub title: &'a str,
    pub figure: fn(&Sample) -> f64,
    /// Whether each variant is drawn below the last, since spikes hide each other.
    pub has_lanes: bool,
    pub comparison: &'a Comparison,
}

/// Where values and times are drawn.
struct Scale {
    length: f64,
    top_value: f64,
    lanes: usize,
}

impl Scale {
    fn x(&self, seconds: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * (seconds / self.length).min(1.0)
    }

    fn y(&self, variant: usize, value: f64) -> f64 {
        let pitch = (BOTTOM - TOP + LANE_GAP) / self.lanes as f64;
        let top = TOP + pitch * (variant % self.lanes) as f64;
        top + (pitch - LANE_GAP) * (1.0 - value / self.top_value)
    }
}

impl Display for Chart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variants = &self.comparison.variants;
        let peak = variants.iter().map(|variant| self.peak(variant)).fold(0.0, f64::max);
        let peak = if peak > 0.0 { peak } else { 1.0 };
        let lanes = if self.has_lanes { variants.len().max(1) } else { 1 };
        let step = match lanes {
            // A count has no marks between whole numbers.
            1 if peak.fract() == 0.0 => round_step(peak / MOST_LEVELS).max(1.0),
            1 => round_step(peak / MOST_LEVELS),
            _ => peak,
        };
        let levels = (peak / step).ceil().clamp(1.0, MOST_LEVELS);
        let length = summary::length(self.comparison).max(1.0);
        let scale = Scale { length, top_value: levels * step, lanes };

        let label = Escaped(self.description());
        writeln!(f, r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{label}">"#)?;
        self.comparison.stock_outs.iter().try_for_each(|it| band(f, &scale, it))?;
        for lane in 0..lanes {
            for value in (0..=levels as u32).map(|level| f64::from(level) * step) {
                level(f, scale.y(lane, value), value)?;
            }
        }
        times(f, &scale)?;
        for (index, variant) in variants.iter().enumerate() {
            self.line(f, &scale, index, variant)?;
        }
        f.write_str("</svg>")
    }
}

impl Chart<'_> {
    fn peak(&self, variant: &Variant) -> f64 {
        variant.outcome.timeline.iter().map(self.figure).fold(0.0, f64::max)
    }

    /// For those who cannot see it.
    fn description(&self) -> String {
        let variants = self.comparison.variants.iter();
        let peaks = variants.map(|it| format!("{} peaks at {}", it.name, short(self.peak(it))));
        format!("{} over time: {}", self.title, peaks.collect::<Vec<_>>().join(", "))
    }

    fn line(
        &self,
        f: &mut fmt::Formatter<'_>,
        scale: &Scale,
        index: usize,
        variant: &Variant,
    ) -> fmt::Result {
        let class = if self.has_lanes { "lane" } else { "line" };
        write!(f, r#"<path class="{class} v{index}" d=""#)?;
        let mut level = None;
        for sample in &variant.outcome.timeline {
            let (x, y) = (scale.x(sample.seconds), scale.y(index, (self.figure)(sample)));
            match level.replace(y) {
                None => write!(f, "M{x:.1} {y:.1}")?,
                Some(before) if before != y => write!(f, "H{x:.1}V{y:.1}")?,
                Some(_) => {}
            }
        }
        write!(f, "H{:.1}", scale.x(variant.outcome.seconds))?;
        if self.has_lanes {
            write!(f, "V{:.1}H{LEFT}Z", scale.y(index, 0.0))?;
        }
        writeln!(f, r#""><title>{}</title></path>"#, Escaped(&variant.name))
    }
}

fn band(f: &mut fmt::Formatter<'_>, scale: &Scale, band: &Band) -> fmt::Result {
    let (left, right) = (scale.x(band.seconds.start), scale.x(band.seconds.end));
    let (width, height) = (right - left, BOTTOM - TOP);
    write!(f, r#"<rect x="{left:.1}" y="{TOP}" width="{width:.1}" height="{height}">"#)?;
    writeln!(f, "<title>{}</title></rect>", Escaped(&band.label))
}

fn level(f: &mut fmt::Formatter<'_>, y: f64, value: f64) -> fmt::Result {
    let (x, label) = (LEFT - 8.0, short(value));
    write!(f, r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
    writeln!(f, r#"<text x="{x}" y="{y:.1}" dy="4" text-anchor="end">{label}</text>"#)
}

fn times(f: &mut fmt::Formatter<'_>, scale: &Scale) -> fmt::Result {
    let step = time_step(scale.length / MOST_TIMES);
    for seconds in (0..=(scale.length / step) as u32).map(|mark| f64::from(mark) * step) {
        let label = if seconds > 0.0 { summary::span(seconds) } else { "0".to_owned() };
        let (x, y) = (scale.x(seconds), HEIGHT - 6.0);
        writeln!(f, r#"<text x="{x:.1}" y="{y}" text-anchor="middle">{label}</text>"#)?;
    }
    Ok(())
}

/// The next of 1, 2, 5, 10 and so on. It is never zero or infinite.
fn round_step(least: f64) -> f64 {
    let least = least.clamp(1e-9, 1e18);
    let power = 10_f64.powf(least.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
    steps.into_iter().find(|step| *step >= least).unwrap_or(10.0 * power)
}

fn time_step(least: f64) -> f64 {
    let mut steps = TIME_STEPS.iter().map(|minutes| minutes * 60.0);
    steps.find(|step| *step >= least).unwrap_or_else(|| round_step(least / DAY).max(1.0) * DAY)
}

fn short(value: f64) -> String {
    let rounded = |value: f64| (value * 1000.0).round() / 1000.0;
    if value >= 10_000.0 {
        format!("{}k", rounded(value / 1e3))
    } else {
        rounded(value).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_usable_whatever_the_figures_are() {
        assert_eq!(round_step(3.0), 5.0);
        for least in [0.0, 5e-324, 1e308, f64::INFINITY] {
            assert!(round_step(least).is_normal(), "{least}");
        }
    }
}
