//! The report: one HTML page that loads nothing and runs no script.

use std::fmt::{self, Display, Write};

use bellows_sim::Sample;

use super::chart::Chart;
use super::{Comparison, summary};

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

type Figure = fn(&Sample) -> f64;

/// Each with whether it has lanes.
const CHARTS: [(&str, Figure, bool); 4] = [
    ("Cost per hour", |sample| sample.hourly_cost, false),
    ("Nodes", |sample| sample.nodes as f64, false),
    ("Pods that wait for a node", |sample| sample.waiting_pods as f64, true),
    ("Pods on nodes", |sample| sample.running_pods as f64, false),
];

/// Text that stays text, in an element or a quoted attribute.
pub struct Escaped<T>(pub T);

impl<T: AsRef<str>> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            _ if character.is_control() => f.write_char(' '),
            _ => f.write_char(character),
        })
    }
}

pub fn html(comparison: &Comparison) -> String {
    Page(comparison).to_string()
}

struct Page<'a>(&'a Comparison);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, period) = (Escaped(&self.0.scenario), summary::period(self.0));
        writeln!(
            f,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{name}: Bellows simulation</title>
<style>{STYLE}</style>
<main>
<header><p class="quiet">Bellows simulation</p><h1>{name}</h1><p class="quiet">{period}</p></header>"#
        )?;
        self.cards(f)?;
        for remark in summary::warnings(self.0) {
            writeln!(f, r#"<p class="warning">{}</p>"#, Escaped(remark))?;
        }
        self.charts(f)?;
        self.table(f)?;
        f.write_str(
            "<p class=\"quiet\">A machine is paid from its order to its deletion, in the currency \
             of the scenario's prices. A pod waits until it has a node, and a claim until it has \
             a sandbox.</p>\n</main>\n</html>\n",
        )
    }
}

impl Page<'_> {
    fn cards(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let base = self.0.variants.first().map_or(0.0, |first| first.outcome.cost);
        writeln!(f, r#"<section class="cards" aria-label="Variants">"#)?;
        for (index, variant) in self.0.variants.iter().enumerate() {
            let (outcome, name) = (&variant.outcome, Escaped(&variant.name));
            let change =
                if index > 0 { summary::change(outcome.cost, base) } else { String::new() };
            writeln!(f, "<article><h2>{}{name}</h2><dl>", swatch(index))?;
            let cost = format!("{:.2} <small>{change}</small>", outcome.cost);
            writeln!(f, r#"<div class="cost"><dt>Cost<dd>{cost}</div>"#)?;
            writeln!(f, "<div><dt>Peak nodes<dd>{}</div>", outcome.peak_nodes)?;
            writeln!(
                f,
                "<div><dt>Pod wait, p99<dd>{}</div>",
                summary::span(outcome.pod_waits.p99)
            )?;
            if let Some(share) = summary::warm_share(outcome) {
                writeln!(f, "<div><dt>Warm hits<dd>{share}</div>")?;
            }
            f.write_str("</dl>")?;
            summary::settings(variant)
                .try_for_each(|it| write!(f, "<code>{}</code>", Escaped(it)))?;
            writeln!(f, "</article>")?;
        }
        writeln!(f, "</section>")
    }

    fn charts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, r#"<section><div class="heading"><h2>Over time</h2><ul class="legend">"#)?;
        for (index, variant) in self.0.variants.iter().enumerate() {
            writeln!(f, "<li>{}{}", swatch(index), Escaped(&variant.name))?;
        }
        if !self.0.stock_outs.is_empty() {
            writeln!(f, r#"<li><span class="band"></span>stock-out"#)?;
        }
        writeln!(f, r#"</ul></div><div class="charts">"#)?;
        for (title, figure, has_lanes) in CHARTS {
            let chart = Chart { title, figure, has_lanes, comparison: self.0 };
            writeln!(f, "<figure><figcaption>{title}</figcaption>{chart}</figure>")?;
        }
        writeln!(f, "</div></section>")
    }

    fn table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, r#"<section><div class="heading"><h2 id="all">All figures</h2></div>"#)?;
        writeln!(f, r#"<div class="sheet" role="region" aria-labelledby="all" tabindex="0">"#)?;
        f.write_str("<table><thead><tr><td>")?;
        for (index, variant) in self.0.variants.iter().enumerate() {
            write!(f, r#"<th scope="col">{}{}"#, swatch(index), Escaped(&variant.name))?;
        }
        let columns = self.0.variants.len() + 1;
        for section in summary::sections(self.0) {
            let title = Escaped(&section.title);
            writeln!(f, r#"<tbody><tr><th scope="rowgroup" colspan="{columns}">{title}"#)?;
            for (label, cells) in &section.rows {
                write!(f, r#"<tr><th scope="row">{}"#, Escaped(label))?;
                cells.iter().try_for_each(|cell| write!(f, "<td>{}", Escaped(cell)))?;
                writeln!(f)?;
            }
        }
        writeln!(f, "</table></div></section>")
    }
}

/// A piece of a variant's line. Lines differ in their dashes too, for those who see no colour.
fn swatch(index: usize) -> String {
    format!(
        r#"<svg class="swatch" aria-hidden="true"><path class="line v{index}" d="M0 5H26"/></svg>"#
    )
}
