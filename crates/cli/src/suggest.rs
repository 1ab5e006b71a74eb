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
    let edits = |name: &str| strsim::damerau_levenshtein(&typed, &name.to_lowercase());
    // It overlooks two swapped letters in a word of three.
    let is_near =
        |name: &&str| likeness(name) >= LEAST_LIKENESS || (name.len() == 3 && edits(name) == 1);
    (known.into_iter().filter(is_near))
        .min_by_key(|name| edits(name))
        .map(|name| format!("did you mean {prefix}{name}?"))
}
