//! Guesses what a mistyped name was meant to be.

const LEAST_LIKENESS: f64 = 0.75;

/// A question that offers the nearest known name after a prefix, if any is near.
pub fn did_you_mean<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
    prefix: &str,
) -> Option<String> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| strsim::jaro(&typed, &name.to_lowercase());
    // Jaro's measure tells well whether a name is near at all, and edits tell which is nearest.
    (known.into_iter().filter(|name| likeness(name) >= LEAST_LIKENESS))
        .min_by_key(|name| strsim::damerau_levenshtein(&typed, &name.to_lowercase()))
        .map(|name| format!("did you mean {prefix}{name}?"))
}
