//! Other programs' messages, made fit to be stored and passed on.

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
