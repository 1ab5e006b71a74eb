//! The manual's tables against the flag table.

use std::collections::BTreeSet;

use crate::flags::table::{self, Flag, Standing};

const PAGE: &str = include_str!("../../../../../docs/flags.md");
const STANDINGS: [(Standing, &str); 4] = [
    (Standing::Works, "works"),
    (Standing::Own, "Bellows's own"),
    (Standing::NoEffect, "no effect"),
    (Standing::Refused, "refused"),
];

fn row(flag: Flag) -> String {
    let (_, standing) = STANDINGS.iter().find(|(standing, _)| *standing == flag.standing).unwrap();
    let rest = match flag.standing {
        Standing::NoEffect if flag.is_switch() => "a boolean".to_owned(),
        Standing::NoEffect => "a value".to_owned(),
        _ if flag.default.is_empty() => format!("| {}", flag.meaning()),
        _ => format!("`{}` | {}", flag.default, flag.meaning()),
    };
    format!("| `--{}` | {standing} | {rest} |", flag.name)
}

#[test]
fn the_manual_lists_exactly_the_flags_there_are() {
    let is_row =
        |line: &&str| STANDINGS.iter().any(|(_, word)| line.contains(&format!("` | {word} |")));
    let listed: BTreeSet<String> = PAGE.lines().filter(is_row).map(String::from).collect();
    let real: BTreeSet<String> = table::all().map(row).collect();
    let missing: Vec<_> = real.difference(&listed).collect();
    let stale: Vec<_> = listed.difference(&real).collect();
    assert!(
        missing.is_empty() && stale.is_empty(),
        "docs/flags.md: add {missing:#?}, remove {stale:#?}"
    );
}
