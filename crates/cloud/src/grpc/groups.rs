//! The groups that the server offers, with their bounds and options.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use bellows_model::{GroupOptions, GroupSpec, Name};
use futures::{StreamExt, stream};
use tracing::warn;

use super::channel::{Channel, SERVICE};
use super::status::{UNIMPLEMENTED, optional};
use super::{options, wire};
use crate::error::refused;
use crate::{CloudError, Setup};

const OPTIONS_AT_ONCE: usize = 16;
const OPTIONS_LAST: Duration = Duration::from_secs(600);
/// How long groups that do not answer hold up the rest. They are asked again at the next discovery.
const OPTIONS_PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Catalogue {
    /// `--nodes`.
    named: Vec<GroupSpec>,
    defaults: wire::Options,
    /// Each group's options, or why it cannot be scaled, and when that was learned.
    options: HashMap<Name, (Instant, Result<GroupOptions, String>)>,
    /// Why each group was left out last time, so that it is said once.
    left_out: HashMap<Name, String>,
    has_checked_names: bool,
}

impl Catalogue {
    pub fn new(setup: &Setup) -> Self {
        Self {
            named: setup.groups.clone(),
            defaults: options::to_wire(&setup.defaults),
            options: HashMap::new(),
            left_out: HashMap::new(),
            has_checked_names: false,
        }
    }

    pub async fn read(&mut self, channel: &Channel) -> Result<Vec<GroupSpec>, CloudError> {
        let reply: Option<wire::Groups> = optional(channel.call("NodeGroups", &()).await)?;
        let reply = reply.ok_or_else(|| {
            let address = &channel.config.address;
            refused(UNIMPLEMENTED, format!("{address} does not serve {SERVICE}; check the address"))
        })?;
        let groups = reply.groups.into_iter().filter(|group| !group.id.is_empty());
        let groups: BTreeMap<Name, _> = groups.map(|it| (it.id.as_str().into(), it)).collect();
        self.check_names(&groups)?;

        self.options.retain(|id, _| groups.contains_key(id));
        let failures = self.renew_options(channel, groups.keys()).await;
        let (mut specs, mut left_out) = (Vec::new(), HashMap::new());
        for (id, group) in groups {
            match self.spec(&id, &group, failures.get(&id)) {
                Ok(spec) => specs.push(spec),
                Err(why) => {
                    if self.left_out.get(&id) != Some(&why) {
                        warn!("group {id} is left out: {why}");
                    }
                    left_out.insert(id, why);
                }
            }
        }
        self.left_out = left_out;
        Ok(specs)
    }

    /// Only at first: a group that goes later must not end the discovery of the others.
    fn check_names(&mut self, groups: &BTreeMap<Name, wire::Group>) -> Result<(), CloudError> {
        let unknown = self.named.iter().find(|named| !groups.contains_key(&named.id));
        if let Some(GroupSpec { id, .. }) = unknown.filter(|_| !self.has_checked_names) {
            let (count, some) = (groups.len(), groups.keys().take(10).collect::<Vec<_>>());
            let message = format!("the server has no group {id:?} of --nodes; it has {count}");
            return Err(refused("NOT_FOUND", format!("{message}, such as {some:?}")));
        }
        self.has_checked_names = true;
        Ok(())
    }

    /// A group whose call fails keeps the options that it had.
    async fn renew_options(
        &mut self,
        channel: &Channel,
        groups: impl Iterator<Item = &Name>,
    ) -> HashMap<Name, CloudError> {
        let is_due =
            |id: &&Name| self.options.get(*id).is_none_or(|it| it.0.elapsed() > OPTIONS_LAST);
        let ask = |id: &Name| ask_options(channel, id.clone(), self.defaults.clone());
        let calls: Vec<_> = groups.filter(is_due).map(ask).collect();
        let answers = stream::iter(calls).buffer_unordered(OPTIONS_AT_ONCE);
        let answers: Vec<_> =
            answers.take_until(tokio::time::sleep(OPTIONS_PATIENCE)).collect().await;
        let mut failures = HashMap::new();
        for (id, answer) in answers {
            match answer {
                Ok(given) => {
                    let options = given.map_or(Ok(GroupOptions::default()), options::from_wire);
                    self.options.insert(id, (Instant::now(), options));
                }
                Err(error) => _ = failures.insert(id, error),
            }
        }
        failures
    }

    fn spec(
        &self,
        id: &Name,
        group: &wire::Group,
        failure: Option<&CloudError>,
    ) -> Result<GroupSpec, String> {
        let (mut min, mut max) = match (u32::try_from(group.min), u32::try_from(group.max)) {
            (Ok(min), Ok(max)) if min <= max => (min, max),
            _ => return Err(format!("its bounds are {} and {}", group.min, group.max)),
        };
        // The server would refuse to go beyond its own bounds.
        if let Some(named) = self.named.iter().find(|named| named.id == *id) {
            (min, max) = (named.min.clamp(min, max), named.max.clamp(min, max));
        }
        let Some((_, options)) = self.options.get(id) else {
            let why = failure.map_or("no answer yet".to_owned(), CloudError::to_string);
            return Err(format!("its options cannot be read: {why}"));
        };
        Ok(GroupSpec { id: id.clone(), min, max, options: options.clone()? })
    }
}

async fn ask_options(
    channel: &Channel,
    id: Name,
    defaults: wire::Options,
) -> (Name, Result<Option<wire::Options>, CloudError>) {
    let request = wire::OptionsQuestion { id: id.to_string(), defaults: Some(defaults) };
    let reply =
        optional::<wire::OptionsAnswer>(channel.call("NodeGroupGetOptions", &request).await);
    (id, reply.map(|reply| reply?.options))
}
