//! Where images may come from. A node pulls them from its own network, past any NetworkPolicy.

const DEFAULT_HOST: &str = "docker.io";
const PRIVATE_ENDINGS: [&str; 5] = ["localhost", "localdomain", "local", "internal", "arpa"];

/// Whether an image needs no privilege. `registries` are the administrator's prefixes, if any.
pub fn is_open(image: &str, registries: &[String]) -> bool {
    let (host, path) = locate(image);
    if registries.is_empty() {
        return is_public(host);
    }
    let whole = format!("{host}/{path}");
    path.split('/').all(|part| part != "..") && registries.iter().any(|it| is_under(&whole, it))
}

/// The host and the rest, as container runtimes read them.
fn locate(image: &str) -> (&str, String) {
    let is_host = |first: &str| {
        first == "localhost" || first.contains(['.', ':']) || first.contains(char::is_uppercase)
    };
    match image.split_once('/').filter(|(first, _)| is_host(first)).unwrap_or((DEFAULT_HOST, image))
    {
        (DEFAULT_HOST, path) if !path.contains('/') => (DEFAULT_HOST, format!("library/{path}")),
        (host, path) => (host, path.to_owned()),
    }
}

/// A prefix ends where a host, a folder or a repository does.
fn is_under(image: &str, prefix: &str) -> bool {
    image.strip_prefix(prefix).is_some_and(|rest| {
        let is_version = rest.starts_with([':', '@']) && !rest.contains('/');
        rest.is_empty() || rest.starts_with('/') || is_version
    })
}

fn is_public(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, ""));
    let name = name.to_ascii_lowercase();
    let is_plain = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    // However an IPv4 address is spelled, its last part begins with a digit.
    let is_public_ending = |last: &str| {
        last.starts_with(|c: char| c.is_ascii_alphabetic()) && !PRIVATE_ENDINGS.contains(&last)
    };
    port.chars().all(|c| c.is_ascii_digit())
        && name.split('.').all(|label| is_plain(label) && label != "svc")
        && name.rsplit_once('.').is_some_and(|(_, last)| is_public_ending(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_open(registries: &[&str], open: &str, closed: &str) {
        let registries: Vec<String> = registries.iter().map(|it| (*it).to_owned()).collect();
        for (images, expected) in [(open, true), (closed, false)] {
            for image in images.split(' ') {
                assert_eq!(is_open(image, &registries), expected, "{image}");
            }
        }
    }

    #[test]
    fn without_a_list_only_hosts_of_the_nodes_own_network_are_closed() {
        assert_open(
            &[],
            "python:3.13 acme/box example.test/a:1 1.example.test:5000/a/b@sha256:00",
            "localhost/x localhost:5000/x a.LocalHost/x 192.0.2.1/x 192.0.2.1:80/x 0x7f.0x1/x \
             [2001:db8::1]:5000/x registry:5000/x Registry/x a.b.svc/x a.b.svc./x \
             a.b.svc.cluster.test/x a.internal/x docker://localhost/x example.test:1@localhost/x",
        );
    }

    #[test]
    fn with_a_list_only_what_lies_under_a_prefix_is_open() {
        assert_open(
            &["example.test/acme", "docker.io/library/python", "localhost:5000", "a.test"],
            "example.test/acme/box:1 python python:3 docker.io/python@sha256:00 localhost:5000/x",
            "example.test/acme-2/box example.test/acme/../b pythonic acme/python localhost:50001/x \
             a.test.b.test/x a.test:81/x",
        );
    }
}
