//! Reads a cloud config however an editor saved it. No error quotes the file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

/// Far more than any config; a wrong path should not fill the memory.
const LARGEST_FILE: usize = 1 << 20;

pub(crate) fn read(path: &Path) -> Result<Value, String> {
    parse(&read_bytes(path)?)
}

pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    Ok(decode(&read_bytes(path)?))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("{error}; point --cloud-config at a readable file"))?;
    if bytes.len() > LARGEST_FILE {
        return Err("it is larger than 1 MiB; check the path in --cloud-config".to_owned());
    }
    Ok(bytes)
}

fn parse(bytes: &[u8]) -> Result<Value, String> {
    let text = decode(bytes);
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err("it is empty; write one JSON object".to_owned());
    }
    // Only syntax can fail here, and those messages give a place without the text.
    serde_json::from_str(text).map_err(|error| {
        format!("{error}; write one plain JSON object, without comments or trailing commas")
    })
}

/// Lossy, because a legacy code page can only garble keys that are not used, such as the cluster's
/// name; those that are used must be ASCII, and are checked.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    // A config starts with an ASCII character, so a zero byte shows UTF-16 that has no mark.
    match bytes {
        [0xff, 0xfe, ..] | [_, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, _, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn marks_encodings_and_line_ends_make_no_difference() {
        for text in ["{\r\n\"a\": \"集群\"\r\n}\r\n", "\u{feff}{\"a\": \"集群\"}"] {
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes(), &little, &big] {
                assert_eq!(parse(bytes), Ok(json!({"a": "集群"})));
            }
        }
    }

    #[test]
    fn a_file_that_is_too_large_is_refused_and_not_cut() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, " ".repeat(LARGEST_FILE + 1)).unwrap();
        assert!(read_text(file.path()).unwrap_err().contains("larger than 1 MiB"));
    }

    #[test]
    fn a_legacy_code_page_spoils_only_the_value_that_uses_it() {
        assert_eq!(parse(b"{\"name\": \"caf\xe9\", \"id\": \"c-1\"}").unwrap()["id"], "c-1");
    }

    #[test]
    fn comments_fences_and_trailing_commas_are_refused_at_their_line() {
        for (text, line) in [("// mine\n{}", 1), ("```json\n{}\n```", 1), ("{\"a\": 1,\n}", 2)] {
            let message = parse(text.as_bytes()).unwrap_err();
            assert!(message.contains(&format!("at line {line} column 1")), "{message}");
        }
    }

    #[test]
    fn a_syntax_error_gives_its_place_and_none_of_the_text() {
        let message = parse(b"{\n  \"SecretAccessKey\": hunter2\n}").unwrap_err();
        assert!(message.contains("line 2 column 22") && !message.contains("hunter2"), "{message}");
        assert!(parse(b" \r\n").unwrap_err().contains("empty"));
    }
}
