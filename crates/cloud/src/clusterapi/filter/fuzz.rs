//! Discovery specs and groups' ids.

use bellows_fuzz::Target;

use super::{Filter, GroupId};

#[test]
fn a_spec_loses_no_part_and_asks_for_no_label_that_cannot_exist() {
    Target::named("discovery").text(|text| {
        if let Ok(id) = GroupId::parse(text) {
            assert_eq!(id.to_string(), text);
        }
        match Filter::parse(text) {
            Ok(Filter { namespace, cluster, labels }) => {
                let parts = namespace.iter().chain(&cluster).count() + labels.len();
                assert_eq!(parts, text.matches('=').count());
                // No label has a space, so such a filter would find no group, and not say why.
                assert!(
                    labels.iter().all(|(key, value)| !key.contains(' ') && !value.contains(' '))
                );
                true
            }
            Err(error) => {
                assert!(error.starts_with("--node-group-auto-discovery="), "{error}");
                false
            }
        }
    });
}
