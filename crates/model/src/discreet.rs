//! Other programs' messages, made fit to be stored and passed on.

/// How many bytes of a message are kept.
const LONGEST: usize = 2048;

/// A message that fits a status, an event or a log line, whatever it quotes. The middle goes, since
/// the beginning names the place and the end the mend.
pub fn clipped(message: &str) -> String {
    const GAP: &str = " ... ";
    if message.len() <= LONGEST {
        return message.to_owned();
    }
    let half = (LONGEST - GAP.len()) / 2;
    let beginning = &message[..message.floor_char_boundary(half)];
    let end = &message[message.ceil_char_boundary(message.len() - half)..];
    format!("{beginning}{GAP}{end}")
}

/// A message less what it may repeat of a command, a value or an address. Quotations can nest, so
/// all goes from the first mark to the last.
pub fn discreet(message: &str) -> String {
    let unquoted = match message.split_once('"') {
        Some((before, rest)) => {
            format!("{before}\"...\"{}", rest.rsplit_once('"').map_or("", |(_, after)| after))
        }
        None => message.to_owned(),
    };
    unquoted.split(' ').map(without_url).collect::<Vec<_>>().join(" ")
}

/// The name of a flag before the URL stays, since it tells the mend.
fn without_url(word: &str) -> String {
    match word.split_once("://").map(|(before, _)| before.split_once('=')) {
        Some(Some((flag, _))) => format!("{flag}=(URL)"),
        Some(None) => "(URL)".to_owned(),
        None => word.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_loses_its_middle_and_no_part_of_a_character() {
        let short = clipped(&format!("spec.name: {} is too long; shorten it", "é€".repeat(9999)));
        assert!(short.starts_with("spec.name: é€") && short.ends_with("€ is too long; shorten it"));
        assert!(short.len() <= LONGEST);
        assert_eq!(clipped(&short), short);
    }

    #[test]
    fn a_message_loses_its_quotations_and_urls() {
        for (message, kept) in [
            (r#"exec: "run \"-p\" s3cret": not found"#, r#"exec: "...": not found"#),
            (r#"Invalid value: "cut sho"#, r#"Invalid value: "...""#),
            ("https://p/?token=s3cret gave 503", "(URL) gave 503"),
            ("add --address=https://u:s3cret@p", "add --address=(URL)"),
        ] {
            assert_eq!(discreet(message), kept);
        }
    }
}
