//! The cutter, against itself at other sizes and against the reader of whole files.

use bellows_fuzz::Target;

use super::window::Window;
use super::{PIECE_BYTES, remarks, stream};
use crate::{manifests, text};

/// `None` if it is refused, which must be at one of its lines.
fn streamed(mut bytes: &[u8], piece_bytes: usize, lines: usize) -> Option<Vec<String>> {
    let mut objects = Vec::new();
    let outcome = stream(&mut bytes, piece_bytes, &mut |json| {
        objects.push(json.to_owned());
        Ok(())
    });
    if let Err(problem) = outcome {
        assert!((1..=lines).contains(&problem.line), "line {}: {}", problem.line, problem.cause);
        return None;
    }
    Some(objects)
}

/// What kubectl says between objects is passed over by the cutter alone.
fn has_remark(text: &str) -> bool {
    let is_remark =
        |line: &str| !matches!(remarks::skip(&mut Window::new(&mut line.as_bytes())), Ok(0));
    text.lines().any(is_remark)
}

#[test]
fn a_wrong_cut_is_an_error_at_a_line_and_never_a_misreading() {
    Target::named("manifests").cases(500).bytes(|bytes| {
        let text = text::decode(bytes);
        // The YAML parser puts the end of a file on a line of its own.
        let lines = 1 + text.as_deref().map_or_else(|line| *line, text::last_line);
        let uncut = streamed(bytes, PIECE_BYTES, lines);
        for piece_bytes in [0, bytes.len() / 2] {
            if let Some(cut) = streamed(bytes, piece_bytes, lines) {
                assert_eq!(Some(cut), uncut, "cut after {piece_bytes} bytes");
            }
        }
        if let (Some(uncut), Ok(whole)) = (&uncut, manifests::parse("file", bytes)) {
            let whole: Vec<String> = whole.iter().map(|it| it.object.to_string()).collect();
            let is_explained = || text.is_ok_and(|text| has_remark(&text));
            assert!(*uncut == whole || is_explained(), "{uncut:?} is not {whole:?}");
        }
        uncut.is_some()
    });
}
