//! A command's variables, against a regular expression.

use std::sync::LazyLock;

use bellows_fuzz::Target;
use regex::{Captures, Regex};

use super::command::with_references;

static DOLLAR: LazyLock<Regex> = LazyLock::new(|| {
    let name = "([A-Za-z_][A-Za-z0-9_]*)";
    Regex::new(&format!(r"\\\$|\$\$|\${name}|\$\{{{name}\}}")).unwrap()
});

#[test]
fn variables_are_rewritten_once_and_all_else_stays() {
    Target::named("variables").text(|text| {
        let expected =
            DOLLAR.replace_all(text, |found: &Captures| match found.get(1).or(found.get(2)) {
                Some(name) => format!("$({})", name.as_str()),
                None => found[0].to_owned(),
            });
        let rewritten = with_references(text);
        assert_eq!(rewritten, expected);
        assert_eq!(with_references(&rewritten), rewritten);
        rewritten != text
    });
}
