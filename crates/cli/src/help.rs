//! The examples in `--help`.

use clap::Command;

use crate::program;

/// Each command's path and examples, unless the command states its own.
const EXAMPLES: [(&str, &str); 12] = [
    (
        "",
        "  bellows plan
  bellows explain pod/train-7
  bellows simulate
  bellows --cloud-provider=clusterapi --dry-run",
    ),
    (
        "run",
        "  bellows --cloud-provider=baiducloud --cloud-config=cloud.config --nodes=0:10:workers
  bellows run --cloud-provider=clusterapi --consolidate --dry-run
  bellows run --cloud-provider=none",
    ),
    ("pause", "  bellows pause\n  bellows pause --group gpu --scale-down --for 2h"),
    ("resume", "  bellows resume\n  bellows resume --group gpu"),
    ("cleanup", "  bellows cleanup --context staging"),
    ("keys", "  bellows keys create agents\n  bellows keys list"),
    ("keys create", "  bellows keys create agents\n  bellows keys create ci -o json"),
    ("keys list", "  bellows keys list -o json"),
    ("keys revoke", "  bellows keys revoke agents"),
    ("crds", "  bellows crds | kubectl apply -f -"),
    (
        "migrate",
        "  kubectl get hpa -A -o yaml | bellows migrate -f -
  bellows migrate -f manifests/ --shadow",
    ),
    (
        "render",
        "  bellows render -f examples/apps --env prod
  bellows render -f examples/apps --explain",
    ),
];

/// Gives every command its examples, spelt as the program was called.
pub fn with_examples(program: Command) -> Command {
    add(program, "")
}

fn add(command: Command, path: &str) -> Command {
    let listed = EXAMPLES.iter().find(|(known, _)| *known == path);
    let listed = listed.map(|(_, lines)| format!("Examples:\n{lines}"));
    let own = command.get_after_help().map(ToString::to_string);
    let text = listed.into_iter().chain(own).collect::<Vec<_>>().join("\n\n");
    let text = program::in_hints(&text.replace(" bellows ", &format!(" {} ", program::name())));
    command.after_help(text).mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        add(inner, path.trim_start())
    })
}

#[cfg(test)]
mod tests {
    use bellows_testkit::Page;

    use crate::command::{Command, grammar};

    /// The arguments of each call of the program in a help text.
    fn calls(help: &str) -> Vec<Vec<String>> {
        let lines = help.replace("\\\n", "");
        let calls = lines.lines().flat_map(|line| line.split(['|', '(', ')']));
        let calls = calls.filter_map(|call| call.trim().strip_prefix("bellows "));
        let words = |call: &str| {
            let words =
                call.split_whitespace().take_while(|word| !word.starts_with(['>', '#', '&']));
            words.map(|word| word.replace(['\'', '"'], "")).collect()
        };
        calls.map(words).collect()
    }

    fn check(command: &clap::Command) {
        let name = command.get_name();
        let calls = calls(&command.get_after_help().map(ToString::to_string).unwrap_or_default());
        let is_own = |call: &Vec<String>| name == "bellows" || call.iter().any(|it| it == name);
        assert!(calls.iter().any(is_own), "{name} has no example");
        calls.iter().for_each(|call| assert_accepted(call));
        command.get_subcommands().for_each(check);
    }

    fn assert_accepted(call: &[String]) {
        match Command::read(call) {
            Ok(Command::Show(error)) => panic!("{call:?}: {error}"),
            Err(failure) => panic!("{call:?}: {failure}"),
            Ok(_) => {}
        }
    }

    #[test]
    fn every_call_in_the_manual_is_accepted() {
        let calls: Vec<_> = Page::all().iter().flat_map(|page| calls(&page.commands())).collect();
        assert!(calls.len() > 30, "{calls:?}");
        calls.iter().for_each(|call| assert_accepted(call));
    }

    #[test]
    fn every_command_has_examples_and_each_is_accepted() {
        check(&grammar());
    }
}
