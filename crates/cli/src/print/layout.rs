//! Text for people: colour, columns, and others' words made harmless.

use std::ffi::OsStr;
use std::io::IsTerminal;

use clap::builder::styling::{self, AnsiColor};

/// A longer cell sticks out, and does not widen its column.
const WIDEST_COLUMN: usize = 64;
const GAP: usize = 2;

/// Whether text is coloured. The default is not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    has_colour: bool,
}

impl Style {
    /// For standard output.
    pub fn of_output() -> Self {
        Self::of(&std::io::stdout())
    }

    /// Colour only on a terminal, and not with `NO_COLOR` or `TERM=dumb`.
    pub fn of(stream: &impl IsTerminal) -> Self {
        let [no_color, term] = ["NO_COLOR", "TERM"].map(std::env::var_os);
        Self::given(stream.is_terminal(), no_color.as_deref(), term.as_deref())
    }

    fn given(is_terminal: bool, no_color: Option<&OsStr>, term: Option<&OsStr>) -> Self {
        let is_wanted = no_color.is_none_or(OsStr::is_empty) && term.is_none_or(|it| it != "dumb");
        Self { has_colour: is_terminal && is_wanted }
    }

    pub fn has_colour(self) -> bool {
        self.has_colour
    }

    pub fn bold(self, text: &str) -> String {
        self.paint(styling::Style::new().bold(), text)
    }

    pub fn dim(self, text: &str) -> String {
        self.paint(styling::Style::new().dimmed(), text)
    }

    pub fn green(self, text: &str) -> String {
        self.paint(AnsiColor::Green.on_default(), text)
    }

    pub fn yellow(self, text: &str) -> String {
        self.paint(AnsiColor::Yellow.on_default(), text)
    }

    pub fn red(self, text: &str) -> String {
        self.paint(AnsiColor::Red.on_default(), text)
    }

    fn paint(self, paint: styling::Style, text: &str) -> String {
        if self.has_colour { format!("{paint}{text}{paint:#}") } else { text.to_owned() }
    }
}

/// Text from a cluster or a file, on one line and unable to steer a terminal.
pub fn plain(text: &str) -> String {
    let turns_text = |it| matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|it: char| it.is_control() || turns_text(it), " ")
}

/// Rows as indented lines whose columns line up. Every cell is made [`plain`].
pub fn table(rows: impl IntoIterator<Item = impl IntoIterator<Item = impl AsRef<str>>>) -> String {
    let rows: Vec<Vec<String>> = rows
        .into_iter()
        .map(|row| row.into_iter().map(|cell| plain(cell.as_ref())).collect())
        .collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        let length = Some(cell.chars().count()).filter(|length| *length <= WIDEST_COLUMN);
        widths[column] = widths[column].max(length.unwrap_or(0));
    }
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(&widths).map(|(cell, width)| format!("{:GAP$}{cell:width$}", ""));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colour_needs_a_terminal_and_no_objection() {
        let given = |is_terminal, no_color: Option<&str>, term: &str| {
            Style::given(is_terminal, no_color.map(OsStr::new), Some(OsStr::new(term)))
        };
        for style in [given(true, None, "xterm"), given(true, Some(""), "xterm")] {
            assert_eq!(style.bold("a"), "\x1b[1ma\x1b[0m");
        }
        for it in
            [given(false, None, "xterm"), given(true, Some("1"), ""), given(true, None, "dumb")]
        {
            assert_eq!([it.dim("a"), it.green("a"), it.yellow("a"), it.red("a")], ["a"; 4]);
        }
    }

    #[test]
    fn columns_line_up_whatever_the_cells_hold() {
        let long = "x".repeat(70_000);
        let rows = [["é", "one\ntwo"], ["gpu", "\x1b[2J\u{202e}"], [&long, "far"]];
        assert_eq!(table(rows), format!("  é    one two\n  gpu   [2J\n  {long}  far\n"));
    }
}
