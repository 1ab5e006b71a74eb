use clap::Parser;

use super::*;

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    snapshot: Snapshot,
}

fn path(line: &str) -> Result<Option<PathBuf>, String> {
    let snapshot =
        Line::parse_from(["snapshot"].into_iter().chain(line.split_whitespace())).snapshot;
    snapshot.path().map(|path| path.map(Path::to_owned)).map_err(|failure| failure.to_string())
}

#[test]
fn the_output_is_a_file_unless_it_is_a_format() {
    assert_eq!([path(""), path("-o json")], [Ok(None), Ok(None)]);
    for line in ["-o a.json", "--output-file a.json", "-o json --output-file a.json"] {
        assert_eq!(path(line), Ok(Some("a.json".into())), "{line}");
    }
    assert!(path("-o yaml").unwrap_err().contains("always JSON"));
    assert!(path("-o a --output-file b").unwrap_err().contains("give one"));
}
