//! Numbers with either decimal mark, and their units.

use serde::Deserialize;

const KI: f64 = 1024.0;
/// What may stand between thousands, besides the mark that is not the decimal one.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// Names, each with its worth in the first.
pub type Units = &'static [(&'static str, f64)];

pub const COUNT: Units = &[];
pub const CORES: Units = &[("cores", 1.0), ("core", 1.0), ("millicores", 1e-3), ("m", 1e-3)];
pub const BYTES: Units = &[
    ("bytes", 1.0),
    ("B", 1.0),
    ("KiB", KI),
    ("Ki", KI),
    ("MiB", KI * KI),
    ("Mi", KI * KI),
    ("GiB", KI * KI * KI),
    ("Gi", KI * KI * KI),
    ("TiB", KI * KI * KI * KI),
    ("Ti", KI * KI * KI * KI),
    ("kB", 1e3),
    ("k", 1e3),
    ("MB", 1e6),
    ("M", 1e6),
    ("GB", 1e9),
    ("G", 1e9),
];
pub const SECONDS: Units = &[
    ("seconds", 1.0),
    ("s", 1.0),
    ("microseconds", 1e-6),
    ("milliseconds", 1e-3),
    ("ms", 1e-3),
    ("minutes", 60.0),
    ("min", 60.0),
    ("m", 60.0),
    ("hours", 3600.0),
    ("h", 3600.0),
    ("days", 86_400.0),
    ("d", 86_400.0),
];

pub fn worth(units: &[Units], name: &str) -> Option<f64> {
    units.iter().copied().flatten().find(|(known, _)| *known == name).map(|(_, worth)| *worth)
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DecimalMark {
    Point,
    Comma,
}

/// How one file writes its numbers.
#[derive(Clone, Copy)]
pub struct Notation {
    stated: Option<DecimalMark>,
    /// What its other numbers show.
    shown: Option<DecimalMark>,
    is_parted_by_commas: bool,
}

impl Notation {
    pub fn of<'a>(
        cells: impl Iterator<Item = &'a str>,
        stated: Option<DecimalMark>,
        is_parted_by_commas: bool,
    ) -> Self {
        let mut marks = cells.filter_map(|cell| match readings(cell) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        });
        let shown = marks.next().filter(|first| marks.all(|mark| mark == *first));
        Self { stated, shown, is_parted_by_commas }
    }

    /// A number of 0 or more, and the worth of the unit that follows it, if one does.
    pub fn read(self, cell: &str, units: &[Units]) -> Result<(f64, Option<f64>), String> {
        let digits = cell.trim_end_matches(char::is_alphabetic);
        let (digits, unit) = (digits.trim_end(), &cell[digits.len()..]);
        let number = self.number(digits)?;
        match (unit, worth(units, unit)) {
            ("", _) => Ok((number, None)),
            (_, None) => Err(format!("{unit} is no unit of this column; {}", choices(units))),
            (_, worth) => Ok((number, worth)),
        }
    }

    fn number(self, text: &str) -> Result<f64, String> {
        if text.starts_with(['-', '−']) {
            return Err("it must be a number of 0 or more".to_owned());
        }
        let (with_point, with_comma) = readings(text);
        let pick = |mark| if mark == DecimalMark::Point { with_point } else { with_comma };
        match (with_point, with_comma, self.stated) {
            (None, None, _) => Err("it must be a number, such as 12 or 0.5".to_owned()),
            (_, _, Some(mark)) => {
                pick(mark).ok_or_else(|| "it goes against the trace's decimalMark".to_owned())
            }
            (Some(point), Some(comma), None) if point != comma => {
                let is_plain = self.is_parted_by_commas && text.contains('.');
                let mark = self.shown.or(is_plain.then_some(DecimalMark::Point));
                mark.and_then(pick).ok_or_else(|| {
                    format!(
                        "it could be {point} or {comma}; give the trace `decimalMark: point` or \
                         `decimalMark: comma`"
                    )
                })
            }
            (Some(number), ..) | (_, Some(number), _) => Ok(number),
        }
    }
}

pub fn choices(units: &[Units]) -> String {
    let names: Vec<&str> = units.iter().copied().flatten().map(|(name, _)| *name).collect();
    if names.is_empty() { "remove it".into() } else { format!("choose from {}", names.join(", ")) }
}

/// With a decimal point, and with a decimal comma.
pub fn readings(text: &str) -> (Option<f64>, Option<f64>) {
    (reading(text, '.', ','), reading(text, ',', '.'))
}

fn reading(text: &str, decimal: char, thousands: char) -> Option<f64> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (figure, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = figure.split_once(decimal).unwrap_or((figure, ""));
    let groups: Vec<&str> = whole.split(|c| c == thousands || SPACERS.contains(&c)).collect();
    let is_well_grouped = match &groups[..] {
        [first, rest @ ..] if !rest.is_empty() => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        _ => true,
    };
    let whole = groups.concat();
    if !is_well_grouped || !whole.bytes().chain(fraction.bytes()).all(|it| it.is_ascii_digit()) {
        return None;
    }
    format!("{whole}.{fraction}e{exponent}").parse().ok().filter(|it: &f64| it.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn among(others: &[&str], cell: &str) -> Result<f64, String> {
        let notation = Notation::of(others.iter().copied(), None, false);
        notation.read(cell, &[BYTES]).map(|(number, worth)| number * worth.unwrap_or(1.0))
    }

    #[test]
    fn a_number_with_one_reading_needs_no_help() {
        for cell in ["1234.5", "1234,5", "1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345E+3"] {
            assert_eq!(among(&[], cell), Ok(1234.5), "{cell}");
        }
        assert_eq!(among(&[], "0,125"), Ok(0.125));
        assert_eq!(among(&[], "1,5 KiB"), Ok(1536.0));
    }

    #[test]
    fn a_number_with_two_readings_follows_its_file_or_is_refused() {
        assert_eq!(among(&["0,5"], "1,234"), Ok(1.234));
        assert_eq!(among(&["0.5"], "1,234"), Ok(1234.0));
        for others in [&[][..], &["12"], &["0.5", "0,5"]] {
            assert!(among(others, "1,234").unwrap_err().contains("1234 or 1.234"));
        }
    }

    #[test]
    fn what_is_no_amount_is_refused() {
        for cell in ["", "NaN", "inf", "1e999", "-1", "1,2,3", "12 34", "5%", ".", "512m", "#N/A"] {
            assert!(among(&[], cell).is_err(), "{cell}");
        }
    }
}
