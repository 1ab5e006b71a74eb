//! Users' text files, however they were saved.

use std::io::{self, Read};

use encoding_rs::{DecoderResult, UTF_8, UTF_16BE, UTF_16LE};

pub const NOT_TEXT: &str = "this is not UTF-8 text; save the file as UTF-8";

/// `None` if there is more. A pipe or a device has no size to ask for, and may never end.
pub fn read_at_most(source: impl Read, mib: u64) -> io::Result<Option<Vec<u8>>> {
    let (most, mut bytes) = (mib << 20, Vec::new());
    let size = source.take(most + 1).read_to_end(&mut bytes)?;
    Ok((size as u64 <= most).then_some(bytes))
}

/// The text with plain line ends, or the number of the first line that is no text.
pub fn decode(bytes: &[u8]) -> Result<String, usize> {
    let mut text = String::new();
    if Decoder::default().push(bytes, true, &mut text) { Ok(text) } else { Err(last_line(&text)) }
}

/// The number of the line on which a text ends.
pub fn last_line(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count() + 1
}

/// Decodes a file part by part.
///
/// Windows tools write byte order marks, UTF-16 and CRLF. Joined files have marks further down.
#[derive(Default)]
pub struct Decoder {
    /// It is chosen by the first two bytes of the first part.
    encoding: Option<encoding_rs::Decoder>,
    is_within_line: bool,
    is_after_return: bool,
}

impl Decoder {
    /// Appends the text of the next part, as far as it is text, and says whether all of it was.
    #[must_use]
    pub fn push(&mut self, bytes: &[u8], is_last: bool, text: &mut String) -> bool {
        let decoder = self.encoding.get_or_insert_with(|| {
            let encoding = match bytes {
                [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => UTF_16LE,
                [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => UTF_16BE,
                _ => UTF_8,
            };
            encoding.new_decoder_without_bom_handling()
        });
        let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut saved = String::with_capacity(room.unwrap_or_default());
        let (result, _) = decoder.decode_to_string_without_replacement(bytes, &mut saved, is_last);
        self.append(&saved, text);
        result == DecoderResult::InputEmpty
    }

    fn append(&mut self, saved: &str, text: &mut String) {
        if saved.is_empty() {
            return;
        }
        let rest = saved.strip_prefix('\n').filter(|_| self.is_after_return).unwrap_or(saved);
        self.is_after_return = saved.ends_with('\r');
        for line in rest.replace("\r\n", "\n").replace('\r', "\n").split_inclusive('\n') {
            let line = if self.is_within_line { line } else { line.trim_start_matches('\u{feff}') };
            self.is_within_line = !line.is_empty() && !line.ends_with('\n');
            text.push_str(line);
        }
    }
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
                for cut in 2..bytes.len() {
                    let (mut decoder, mut text) = (Decoder::default(), String::new());
                    assert!(decoder.push(&bytes[..cut], false, &mut text));
                    assert!(decoder.push(&bytes[cut..], true, &mut text));
                    assert_eq!(text, "a: é\nb: 2\n", "{bytes:?} cut at {cut}");
                }
            }
        }
    }

    #[test]
    fn the_line_that_is_no_text_is_named() {
        assert_eq!(decode(b"a: 1\nb: caf\xe9\n"), Err(2));
        assert_eq!(decode(b"\xff\xfea\0\n\0b"), Err(2));
    }
}
