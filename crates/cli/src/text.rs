//! Users' text files, however they were saved.

/// The text with plain line ends, or the number of the first line that is no text.
///
/// Windows tools write byte order marks, UTF-16 and CRLF. Joined files have marks further down.
pub fn decode(bytes: &[u8]) -> Result<String, usize> {
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => from_utf16(bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => from_utf16(bytes, u16::from_be_bytes)?,
        _ => from_utf8(bytes)?,
    };
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.split_inclusive('\n').map(|line| line.trim_start_matches('\u{feff}')).collect())
}

/// The number of the line on which a text ends.
pub fn last_line(text: &str) -> usize {
    text.matches('\n').count() + 1
}

fn from_utf8(bytes: &[u8]) -> Result<String, usize> {
    match bytes.utf8_chunks().next() {
        Some(start) if !start.invalid().is_empty() => Err(last_line(start.valid())),
        whole => Ok(whole.map_or("", |whole| whole.valid()).to_owned()),
    }
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, usize> {
    let (pairs, rest) = bytes.as_chunks();
    let mut text = String::new();
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| last_line(&text))?);
    }
    if rest.is_empty() { Ok(text) } else { Err(last_line(&text)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_end_gives_the_same_text() {
        for saved in ["a: é\nb: 2\n", "\u{feff}a: é\r\n\u{feff}b: 2\r\n", "a: é\rb: 2\r"] {
            let wide = |unit: fn(u16) -> [u8; 2]| saved.encode_utf16().flat_map(unit).collect();
            for bytes in [saved.as_bytes().to_vec(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
            {
                assert_eq!(decode(&bytes).as_deref(), Ok("a: é\nb: 2\n"), "{bytes:?}");
            }
        }
    }

    #[test]
    fn the_line_that_is_no_text_is_named() {
        assert_eq!(decode(b"a: 1\nb: caf\xe9\n"), Err(2));
        assert_eq!(decode(b"\xff\xfea\0\n\0b"), Err(2));
    }
}
