//! The controller's namespace, for commands that act beside it.

use bellows_controller::Connection;

use crate::command::NAMESPACE;
use crate::failure::Failure;

/// The namespace given by `flag`, or the only one with a Bellows, or else the controller's default.
/// With `status_name`, a Bellows that has stopped is found too.
pub async fn find(
    connection: &Connection,
    flag: &str,
    given: Option<&str>,
    status_name: Option<&str>,
) -> Result<String, Failure> {
    if let Some(namespace) = given {
        return Ok(namespace.to_owned());
    }
    match Vec::from_iter(bellows_controller::homes(connection, status_name).await?).as_slice() {
        [] => Ok(NAMESPACE.to_owned()),
        [only] => Ok(only.clone()),
        several => Err(Failure::usage(format!(
            "there is a Bellows in each of the namespaces {}; choose one with {flag}",
            several.join(", ")
        ))),
    }
}
