//! The documents of a YAML or JSON stream.

use std::fmt;

use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use crate::text::last_line;

/// Web pages put it where a space belongs.
pub const NO_BREAK_SPACE: char = '\u{a0}';

pub const UNKNOWN_ALIAS: &str = "this alias has no anchor above it";

/// As deep as the JSON reader goes.
pub const DEEPEST: usize = 128;
/// What aliases may add to a file, beyond one value and one byte for each byte that it has.
const MOST_ALIASED_VALUES: usize = 100_000;
const MOST_ALIASED_MIB: usize = 64;

pub struct Document {
    pub line: usize,
    pub value: Value,
}

/// It prints as `LINE:COLUMN: PROBLEM`, with no excerpt, since the file may hold Secrets.
pub struct SyntaxError {
    pub line: usize,
    column: usize,
    pub problem: String,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.problem)
    }
}

/// The documents that are not empty.
pub fn split(text: &str) -> Result<Vec<Document>, SyntaxError> {
    if !text.trim_start().starts_with(['{', '[']) {
        return from_yaml(text);
    }
    // YAML can begin like JSON. If it is neither, the reader that got further knows best why.
    from_json(text).or_else(|json| {
        from_yaml(text).map_err(|yaml| if yaml.line > json.line { yaml } else { json })
    })
}

fn from_json(text: &str) -> Result<Vec<Document>, SyntaxError> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let mut documents = Vec::new();
    let (mut start, mut line) = (0, 1);
    while let Some(value) = stream.next() {
        let value = value.map_err(|error| SyntaxError {
            line: error.line(),
            column: error.column(),
            problem: explain("JSON", &error.to_string(), text, error.line()),
        })?;
        let read = text.get(start..stream.byte_offset()).unwrap_or_default();
        let first_line = line + last_line(read) - last_line(read.trim_start());
        documents.push(Document { line: first_line, value });
        (start, line) = (stream.byte_offset(), line + last_line(read) - 1);
    }
    Ok(documents)
}

fn from_yaml(text: &str) -> Result<Vec<Document>, SyntaxError> {
    let options = serde_saphyr::options! {
        // As kubectl reads `defaultMode: 0644`.
        legacy_octal_numbers: true,
        emit_comments: false,
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: usize::MAX },
        // A whole cluster may come in one file. Depth and the expansion of aliases stay limited.
        budget: serde_saphyr::budget! {
            max_documents: usize::MAX,
            max_events: usize::MAX,
            max_aliases: usize::MAX,
            max_anchors: usize::MAX,
            max_merge_keys: usize::MAX,
            max_recorded_anchor_events: 2 * (text.len() + MOST_ALIASED_VALUES),
            max_nodes: text.len() + MOST_ALIASED_VALUES,
            max_total_scalar_bytes: text.len() + (MOST_ALIASED_MIB << 20),
            max_depth: DEEPEST,
            enforce_alias_anchor_ratio: false,
        },
    };
    let documents: Vec<Spanned<Value>> = serde_saphyr::from_multiple_with_options(text, options)
        .map_err(|error| {
            let place = error.location();
            let (line, column) =
                place.map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
            let message = error.render_with_formatter(&UserMessageFormatter);
            SyntaxError { line, column, problem: explain("YAML", &message, text, line) }
        })?;
    let document =
        |it: Spanned<Value>| Document { line: it.referenced.line() as usize, value: it.value };
    Ok(documents.into_iter().map(document).collect())
}

pub fn too_deep() -> String {
    format!("this nests deeper than the limit of {DEEPEST} levels; flatten it")
}

fn broken_limit(message: &str) -> Option<String> {
    let has = |words: &[&str]| words.iter().any(|word| message.contains(word));
    if !has(&["too large or too complex", "recursion limit"]) {
        None
    } else if has(&["depth", "recursion", "nest"]) {
        Some(too_deep())
    } else {
        Some(format!(
            "its aliases expand beyond the limit of {MOST_ALIASED_VALUES} values or \
             {MOST_ALIASED_MIB} MiB more than the file's size; write some out, or use fewer"
        ))
    }
}

/// A parser's message, with the mend that the line suggests.
fn explain(language: &str, message: &str, text: &str, line: usize) -> String {
    let message = message.split(" at line ").next().unwrap_or(message);
    if let Some(limit) = broken_limit(&message.to_lowercase()) {
        return limit;
    }
    // The parser's own words would quote the value, which may be a password.
    if ["not a finite number", "number out of range"].iter().any(|it| message.contains(it)) {
        return "this reads as a number that is out of range; put it in quotes".to_owned();
    }
    if message.contains("reference to unknown value") {
        return format!("{UNKNOWN_ALIAS}; add one, or put the value in quotes");
    }
    let before = |back| text.lines().nth(line.saturating_sub(back)).unwrap_or_default();
    let (line, previous) = (before(1), before(2));
    let mend = if line.contains("{{") {
        "if this is a template, render it first, as with `helm template`"
    } else if language == "YAML" && (line.contains('\t') || message.contains("a tab")) {
        "indent with spaces, not tabs"
    } else if line.contains(NO_BREAK_SPACE) || previous.contains(NO_BREAK_SPACE) {
        "replace the no-break spaces with plain ones"
    } else if line.starts_with("```") {
        "remove the Markdown fence"
    } else if text.lines().any(|it| it.trim_start().starts_with("//")) {
        "remove the // comment"
    } else if message.contains("duplicate") {
        "remove one, or put --- between two objects"
    } else {
        "check the indentation, quotes and brackets up to here"
    };
    format!("this is not valid {language}: {message}; {mend}")
}
