//! The `--prices` file: a YAML or JSON map from group id to hourly price.

use std::collections::BTreeMap;
use std::path::Path;

use bellows_engine::GroupSpec;
use bellows_ingest::groups::checked_price;
use bellows_model::Name;
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, NamedSource, SourceOffset, miette,
};
use serde_saphyr::{Location, Spanned};

use crate::failure::Failure;
use crate::flags::read;
use crate::suggest::did_you_mean;

const FORM: &str =
    "give each group a line with its id and its hourly price, such as `workers: 0.42`";

/// What is wrong, and where.
#[derive(Debug)]
struct Flaw {
    problem: String,
    location: Option<Location>,
}

/// The prices by group.
pub fn load(path: &Path, groups: &[GroupSpec]) -> Result<BTreeMap<Name, f64>, Failure> {
    let name = path.display().to_string();
    let blame = |problem: String| Failure::usage(format!("--prices={name}: {problem}"));
    let bytes = std::fs::read(path).map_err(|error| blame(format!("cannot read it: {error}")))?;
    let text =
        decode(&bytes).ok_or_else(|| blame("it is not text; save it as UTF-8".to_owned()))?;
    let prices = parse(&text).map_err(|flaw| blame(flaw.show(&name, &text, groups)))?;
    Ok(prices.into_iter().map(|(id, price)| (id.into(), price)).collect())
}

/// Web pages leave no-break spaces.
fn decode(bytes: &[u8]) -> Option<String> {
    Some(crate::text::decode(bytes).ok()?.replace('\u{a0}', " "))
}

fn parse(text: &str) -> Result<BTreeMap<String, f64>, Flaw> {
    let entries: BTreeMap<String, Spanned<String>> =
        serde_saphyr::from_str(text).map_err(|error| Flaw {
            problem: error
                .without_snippet()
                .render_with_formatter(&serde_saphyr::UserMessageFormatter),
            location: error.location(),
        })?;
    if entries.is_empty() {
        return Err(Flaw { problem: "it holds no prices".to_owned(), location: None });
    }
    let priced = |(id, price): (String, Spanned<String>)| match read_price(&price.value) {
        Ok(price) => Ok((id, price)),
        Err(mend) => Err(Flaw {
            problem: format!("the price of {id} is wrong; {mend}"),
            location: Some(price.referenced),
        }),
    };
    entries.into_iter().map(priced).collect()
}

fn read_price(text: &str) -> Result<f64, String> {
    checked_price(read::amount(text.trim())?)
}

/// A warning for each price that is no group's.
pub fn strays(prices: &BTreeMap<Name, f64>, groups: &[GroupSpec]) -> Vec<String> {
    let ids = || groups.iter().map(|group| &*group.id);
    let warning = |id: &Name| {
        let hint = did_you_mean(id, ids(), "").map(|hint| format!("; {hint}")).unwrap_or_default();
        format!("--prices has a price for {id}, which is no known group{hint}")
    };
    prices.keys().filter(|&id| ids().all(|known| known != &**id)).map(warning).collect()
}

impl Flaw {
    /// The problem, over an excerpt of the file that points at it.
    fn show(&self, name: &str, text: &str, groups: &[GroupSpec]) -> String {
        let Some(location) = self.location else { return format!("{}; {FORM}", self.problem) };
        let (line, column) = (location.line() as usize, location.column() as usize);
        let plain = format!("line {line}, column {column}: {}; {FORM}", self.problem);
        // A file that names no group may be another one, such as the cloud config with its keys.
        if !groups.iter().any(|group| text.contains(&*group.id)) {
            return plain;
        }
        let offset = SourceOffset::from_location(text, line, column).offset();
        let labels = vec![LabeledSpan::at_offset(offset, "here")];
        let report = miette!(labels = labels, help = FORM, "{}", self.problem)
            .with_source_code(NamedSource::new(name, text.to_owned()));
        let mut shown = "cannot read the prices\n".to_owned();
        let handler = GraphicalReportHandler::new_themed(GraphicalTheme::none());
        let drawn = handler.render_report(&mut shown, report.as_ref());
        drawn.map_or(plain, |()| shown.trim_end().to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(id: &str) -> GroupSpec {
        GroupSpec { id: id.into(), ..Default::default() }
    }

    fn prices(bytes: &[u8]) -> BTreeMap<String, f64> {
        parse(&decode(bytes).unwrap()).unwrap()
    }

    #[test]
    fn yaml_and_json_read_the_same_however_they_were_saved() {
        let expected = BTreeMap::from([("007".to_owned(), 2.0), ("workers".to_owned(), 0.42)]);
        for text in [
            "workers: 0.42\n007:\u{a0}2\n",
            "\u{feff}# hourly\r\nworkers: '0.42'\r\n\r\n007: 2.0 # GPU\r\n",
            "{\n\t\"workers\":0.42,\n\t\"007\":2e0\n}",
        ] {
            assert_eq!(prices(text.as_bytes()), expected, "{text}");
        }
        let wide = "\u{feff}workers: 0.42\r\n007: 2".encode_utf16().flat_map(u16::to_le_bytes);
        assert_eq!(prices(&wide.collect::<Vec<u8>>()), expected);
    }

    #[test]
    fn an_error_points_at_its_line() {
        for line in ["b: 0,42", "b: -1", "b: .nan", "b: inf", "b: $3", "b: [1]", "b:", "é: 2"] {
            let text = format!("é: 1\n{line}\n");
            let shown = parse(&text).unwrap_err().show("prices.yaml", &text, &[group("é")]);
            assert!(shown.contains("prices.yaml:2:") && shown.contains(line), "{shown}");
        }
    }

    #[test]
    fn an_absurd_price_is_refused() {
        assert!(parse("a: 0\nb: 0.000001\nc: 1000000").is_ok());
        for text in ["a: 5e-324", "a: 1e308"] {
            assert!(parse(text).unwrap_err().problem.contains("to 1000000"), "{text}");
        }
    }

    #[test]
    fn a_cloud_config_given_by_mistake_is_not_quoted() {
        let text = r#"{"SecretAccessKey": "hunter2"}"#;
        let shown = parse(text).unwrap_err().show("cloud.config", text, &[group("workers")]);
        assert!(shown.contains("line 1, column 21") && !shown.contains("hunter2"), "{shown}");
    }

    #[test]
    fn a_file_without_prices_is_refused() {
        for text in ["", "# nothing\n", "{}", "- 1\n", "workers,0.42\n"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_mistyped_id_gets_a_suggestion() {
        let prices = [("workers".into(), 0.42), ("gpu-lagre".into(), 3.0)].into();
        let warnings = strays(&prices, &["workers", "gpu-large"].map(group));
        assert!(matches!(&warnings[..], [only] if only.ends_with("did you mean gpu-large?")));
    }
}
