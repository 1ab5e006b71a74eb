//! What kubectl prints besides objects, which `2>&1` or a terminal puts into the same file.

use super::Problem;
use super::window::Window;

const HARMLESS: [&str; 3] = ["Warning: ", "No resources found", "Cluster info dumped to "];
const FAILURES: [&str; 4] =
    ["Error from server", "error: ", "Unable to connect to the server", "The connection to the "];
/// `kubectl cluster-info dump` prints each container's log between these.
const LOG_START: &str = "==== START logs for ";
const LOG_END: &str = "==== END logs for ";

/// Why a text that begins so holds no objects, if that is plain to see.
pub fn other_output(start: &str) -> Option<&'static str> {
    if ["NAME ", "NAME\t", "NAMESPACE ", "NAMESPACE\t"].iter().any(|it| start.starts_with(it)) {
        Some("this is kubectl's table, which lacks most fields; save `kubectl get -o yaml` instead")
    } else if start.starts_with("Name:  ") {
        Some("this is what `kubectl describe` prints; save `kubectl get -o yaml` instead")
    } else {
        None
    }
}

/// Passes over a remark, if the next line begins one, and says how many lines it had.
pub fn skip(window: &mut Window) -> Result<usize, Problem> {
    let first = window.line;
    let line = window.peek_line()?;
    if FAILURES.iter().any(|it| line.starts_with(it)) {
        let cause = "kubectl printed an error here, so objects are missing; mend what it says and \
                     save the dump again, or delete this line to do without them";
        return Err(Problem::new(first, cause));
    }
    if line.starts_with(LOG_START) {
        while !window.peek_line()?.contains(LOG_END) {
            if window.rest().is_empty() {
                return Err(window.at_end("the dump is cut off in a log; save it again"));
            }
            window.skip_line()?;
        }
    } else if !HARMLESS.iter().any(|it| line.starts_with(it)) && !is_klog(line) {
        return Ok(0);
    }
    window.skip_line()?;
    // The file's last line may have no end.
    Ok((window.line - first).max(1))
}

/// Such as `W0102 15:04:05.000000 ...`.
fn is_klog(line: &str) -> bool {
    match line.as_bytes().first_chunk::<9>() {
        Some([b'I' | b'W' | b'E', day @ .., b' ', _, _, b':']) => {
            day.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    }
}
