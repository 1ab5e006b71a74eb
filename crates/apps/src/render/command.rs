//! A shell's variables in a command, as Kubernetes writes them.

/// Turns `$X` and `${X}` into `$(X)`. An escaped `\$`, `$$` and every other form stay.
pub(super) fn with_references(argument: &str) -> String {
    let mut result = String::with_capacity(argument.len());
    let mut rest = argument;
    while let Some((before, after)) = rest.split_once('$') {
        result += before;
        result.push('$');
        rest = after;
        if before.ends_with('\\') {
            continue;
        }
        if let Some(after) = after.strip_prefix('$') {
            result.push('$');
            rest = after;
        } else if let Some((name, after)) = variable(after) {
            result.extend(["(", name, ")"]);
            rest = after;
        }
    }
    result + rest
}

/// The name with which a text begins, bare or in braces, and what follows it.
fn variable(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let text = braced.unwrap_or(text);
    let end = text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    let rest = if braced.is_some() { rest.strip_prefix('}')? } else { rest };
    name.starts_with(|it: char| !it.is_ascii_digit()).then_some((name, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_variables_are_rewritten() {
        assert_eq!(with_references("-n=${B} $A_1/$C$D é"), "-n=$(B) $(A_1)/$(C)$(D) é");
        for kept in [r"\$A", "$$A", "$(A)", "${A:-1}", "${A", "${}", "$1", "a$", "$é"] {
            assert_eq!(with_references(kept), kept);
        }
    }
}
