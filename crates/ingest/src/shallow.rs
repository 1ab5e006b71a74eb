//! Reads JSON of any depth. The API server stores 10,000 levels, and `serde_json` reads 128.

use serde_json::Value;

/// Leaves room for the list that an object may be put in.
const DEEPEST: usize = 100;

/// Reads a text whole, except that what is nested absurdly deep becomes null. The result must not be
/// written back.
pub fn read_shallow(json: &str) -> Result<Value, serde_json::Error> {
    let (mut kept, mut depth) = (String::with_capacity(json.len()), 0_usize);
    let (mut is_quoted, mut is_escaped) = (false, false);
    for letter in json.chars() {
        let depth_before = depth;
        match letter {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            '{' | '[' if !is_quoted => depth += 1,
            '}' | ']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        match (depth_before > DEEPEST, depth > DEEPEST) {
            (false, false) => kept.push(letter),
            (false, true) => kept.push_str("null"),
            (true, _) => {}
        }
    }
    serde_json::from_str(&kept)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_too_deep_is_lost() {
        let text = format!("{}\"\\", "[".repeat(200));
        let deep = format!("{}\"]\"{}", r#"{"a":["#.repeat(4000), "]}".repeat(4000));
        let json = format!(r#"{{"before": {}, "deep": {deep}, "after": [1]}}"#, json!(text));

        let read = read_shallow(&json).unwrap();

        assert_eq!((&read["before"], &read["after"]), (&json!(text), &json!([1])));
        assert_eq!(read["deep"].pointer(&"/a/0".repeat(49)), Some(&json!({"a": null})));
        assert!(read_shallow(&json[..5000]).is_err());
    }
}
