//! The manual's pages, for tests of what they show.

use std::fs;
use std::path::PathBuf;

use crate::cargo;
use crate::wait::OrFail;

const FENCE: &str = "```";

/// One Markdown file.
pub struct Page {
    /// Its path from the root of the project.
    pub path: PathBuf,
    /// All of its text.
    pub text: String,
}

impl Page {
    /// The page at this path from the root of the project.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self { text: fs::read_to_string(cargo::workspace().join(&path)).or_fail(), path }
    }

    /// The README, CONTRIBUTING and every page in `docs`.
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(cargo::workspace().join("docs")).or_fail();
        let files = files.map(|file| PathBuf::from("docs").join(file.or_fail().file_name()));
        let docs = files.filter(|path| path.extension().is_some_and(|it| it == "md"));
        ["README.md".into(), "CONTRIBUTING.md".into()]
            .into_iter()
            .chain(docs)
            .map(Self::at)
            .collect()
    }

    /// The contents of its fenced blocks in this language.
    pub fn blocks(&self, language: &str) -> Vec<&str> {
        let fenced = self.text.split(FENCE).skip(1).step_by(2);
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    }

    /// Its lines outside fenced blocks.
    pub fn prose(&self) -> impl Iterator<Item = &str> {
        self.text.split(FENCE).step_by(2).flat_map(str::lines)
    }

    /// The commands that it shows: indented lines, and `sh` blocks.
    pub fn commands(&self) -> String {
        let indented = self.prose().filter(|line| line.starts_with("    "));
        indented.chain(self.blocks("sh")).collect::<Vec<_>>().join("\n")
    }
}
