//! Fuzz targets for the values that flags and files share.

mod numbers;
mod window;

use std::collections::BTreeSet;

use bellows_fuzz::Target;
use bellows_model::Selector;

use crate::text::{self, Decoder};

#[test]
fn a_selector_keeps_every_word_and_prints_as_it_reads() {
    fn words(text: &str) -> BTreeSet<&str> {
        let words = text.split(|c: char| c.is_whitespace() || "!=<>(),".contains(c));
        words.filter(|word| !["", "in", "notin"].contains(word)).collect()
    }
    Target::named("selector").text(|text| {
        let Ok(selector) = text.parse::<Selector>() else { return false };
        let printed = selector.to_string();
        assert_eq!(printed.parse(), Ok(selector));
        assert_eq!(words(&printed), words(text));
        assert!(printed.chars().all(|c| c == ' ' || c.is_ascii_graphic()), "{printed:?}");
        true
    });
}

#[test]
fn a_file_decodes_the_same_wherever_its_parts_end() {
    Target::named("encoding").bytes(|bytes| {
        let whole = text::decode(bytes);
        let (start, rest) = bytes.split_at(bytes.len().min(2));
        for size in 1..=3 {
            let (mut decoder, mut text) = (Decoder::default(), String::new());
            let mut parts = [start].into_iter().chain(rest.chunks(size));
            let is_text = parts.all(|part| decoder.push(part, false, &mut text))
                && decoder.push(&[], true, &mut text);
            assert_eq!(if is_text { Ok(text) } else { Err(text::last_line(&text)) }, whole);
        }
        whole.inspect(|text| assert!(!text.contains('\r'))).is_ok()
    });
}
