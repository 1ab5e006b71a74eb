//! Counts and lists, as they stand in a sentence.

use std::fmt::Display;

const NAMES_SHOWN: usize = 5;

/// `1 pod`, `2 pods`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let ending = match count.as_str() {
        "1" => "",
        _ if noun.ends_with('x') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// The first few names, and how many more there are.
pub fn some_of(names: impl IntoIterator<Item = impl Display>) -> String {
    first_of(NAMES_SHOWN, names)
}

/// Like [`some_of`], with at most so many names.
pub fn first_of(most: usize, names: impl IntoIterator<Item = impl Display>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(most).map(|it| it.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_of_a_thing_is_singular() {
        assert_eq!([0, 1, 11].map(|count| counted(count, "pod")), ["0 pods", "1 pod", "11 pods"]);
        assert_eq!([1, 2].map(|count| counted(count, "sandbox")), ["1 sandbox", "2 sandboxes"]);
    }

    #[test]
    fn names_beyond_the_most_are_only_counted() {
        assert_eq!(first_of(2, ["a", "b"]), "a, b");
        assert_eq!(first_of(2, ["a", "b", "c", "d"]), "a, b and 2 more");
    }
}
