//! The name by which the program was called: its own, or that of a kubectl plugin.

use std::path::Path;

pub const OWN_NAME: &str = "bellows";
const PLUGIN_NAME: &str = "kubectl bellows";

fn is_called(name: &str) -> bool {
    let first = std::env::args_os().next().unwrap_or_default();
    Path::new(&first).file_stem().is_some_and(|stem| stem == name)
}

pub fn is_plugin() -> bool {
    is_called("kubectl-bellows")
}

/// Whether kubectl asks for the words that may follow `kubectl bellows`.
pub fn is_completer() -> bool {
    is_called("kubectl_complete-bellows")
}

/// What the user types.
pub fn name() -> &'static str {
    if is_plugin() { PLUGIN_NAME } else { OWN_NAME }
}

/// A text whose quoted commands can be typed as they stand.
pub fn in_hints(text: &str) -> String {
    text.replace("`bellows ", &format!("`{} ", name()))
}
