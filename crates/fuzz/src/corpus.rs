//! A target's committed inputs: one on each line, with `\n`, `\\` and `\xFF` as escapes.

use std::collections::BTreeSet;

pub fn read(name: &str) -> Vec<Vec<u8>> {
    let path = format!("{}/corpus/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let input = |line| unescape(line).unwrap_or_else(|| panic!("{path}: bad escape in {line}"));
    text.lines().map(input).collect()
}

pub fn escape(input: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b'\n' => r"\n".to_owned(),
        b'\\' => r"\\".to_owned(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!(r"\x{byte:02X}"),
    };
    input.iter().map(spell).collect()
}

fn unescape(mut line: &str) -> Option<Vec<u8>> {
    let mut input = Vec::new();
    while let Some((plain, escaped)) = line.split_once('\\') {
        let (byte, rest) = match escaped.split_at_checked(1)? {
            ("n", rest) => (b'\n', rest),
            ("\\", rest) => (b'\\', rest),
            ("x", rest) => (u8::from_str_radix(rest.get(..2)?, 16).ok()?, rest.get(2..)?),
            _ => return None,
        };
        input.extend(plain.bytes().chain([byte]));
        line = rest;
    }
    input.extend(line.bytes());
    Some(input)
}

/// The words and marks that the seeds are made of, and those that trip parsers up.
pub fn words(seeds: &[Vec<u8>]) -> Vec<Vec<u8>> {
    const TRAPS: &str = "\0|\n|\r\n|\t| |\u{a0}|\u{feff}|\u{2028}|é|İ|\u{1f600}|\\|\"|'|..|%2e|-|+|0|\
                         255|2147483648|4294967295|9223372036854775808|1e999|NaN";
    let is_wordy = |byte: &u8| byte.is_ascii_alphabetic() || !byte.is_ascii() || *byte == b'-';
    let words = seeds.iter().flat_map(|seed| seed.chunk_by(|a, b| is_wordy(a) && is_wordy(b)));
    let words: BTreeSet<&[u8]> = words.chain(TRAPS.split('|').map(str::as_bytes)).collect();
    words.into_iter().map(<[u8]>::to_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_input_fits_on_one_line() {
        let input: Vec<u8> = (0..=255).chain(*br"\n\x41").collect();
        assert_eq!(escape(&input).lines().count(), 1);
        assert_eq!(unescape(&escape(&input)), Some(input));
    }
}
