//! A group's bounds and options, from its annotations.

use bellows_model::{GroupOptions, parse_duration};

use super::objects::Scalable;

pub(super) const MIN: &str = "cluster-api-autoscaler-node-group-min-size";
const MAX: &str = "cluster-api-autoscaler-node-group-max-size";

/// The least and the greatest size, if it asks to be scaled.
pub(super) fn limits(group: &Scalable) -> Result<Option<(u32, u32)>, String> {
    let size = |key| {
        let parse = |text: &str| text.parse::<i32>().ok().and_then(|it| u32::try_from(it).ok());
        read(group, key, "a whole number", parse)
    };
    match (size(MIN)?, size(MAX)?) {
        (None, None) | (None | Some(0), Some(0)) => Ok(None),
        (Some(min), Some(max)) if min <= max => Ok(Some((min, max))),
        (Some(min), Some(max)) => Err(format!("its min-size {min} is above its max-size {max}")),
        (None, Some(_)) => Err(format!("it lacks the annotation {}/{MIN}", group.prefix)),
        (Some(_), None) => Err(format!("it lacks the annotation {}/{MAX}", group.prefix)),
    }
}

pub(super) fn options(group: &Scalable) -> Result<GroupOptions, String> {
    let key = |name| format!("autoscaling-options-{name}");
    let share = |name| {
        let parse = |text: &str| text.parse().ok().filter(|it| (0.0..=1.0).contains(it));
        read(group, &key(name), "a number from 0 to 1", parse)
    };
    let time =
        |name| read(group, &key(name), "a duration such as 10m", |it| parse_duration(it).ok());
    Ok(GroupOptions {
        utilization: share("scaledownutilizationthreshold")?,
        gpu_utilization: share("scaledowngpuutilizationthreshold")?,
        ignore_daemons: None,
        unneeded_time: time("scaledownunneededtime")?,
        unready_time: time("scaledownunreadytime")?,
        provision_time: time("maxnodeprovisiontime")?,
        startup_time: time("maxnodestartuptime")?,
    })
}

fn read<T>(
    group: &Scalable,
    name: &str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    let key = format!("{}/{name}", group.prefix);
    let Some(text) = group.annotation(&key) else { return Ok(None) };
    parse(text).map(Some).ok_or_else(|| format!("annotation {key} is {text:?}; write {expected}"))
}
