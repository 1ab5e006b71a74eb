//! A group's own settings, in both sets of fields.

use std::time::Duration;

use bellows_model::GroupOptions;

use super::wire::{Nanoseconds, Options, Seconds};

/// Keeps sums of times far from overflowing.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// Every time is present, since older servers crash on one that is not.
pub(super) fn to_wire(defaults: &GroupOptions) -> Options {
    let both = |time: Option<Duration>| {
        let time = time.unwrap_or_default().min(LONGEST);
        let newer = Seconds { seconds: time.as_secs() as i64, nanos: time.subsec_nanos() as i32 };
        (Some(newer), Some(Nanoseconds { nanos: time.as_nanos() as i64 }))
    };
    let (unneeded, older_unneeded) = both(defaults.unneeded_time);
    let (unready, older_unready) = both(defaults.unready_time);
    let (provision, older_provision) = both(defaults.provision_time);
    Options {
        utilization: defaults.utilization.unwrap_or_default(),
        gpu_utilization: defaults.gpu_utilization.unwrap_or_default(),
        ignore_daemons: defaults.ignore_daemons.unwrap_or_default(),
        is_all_or_nothing: false,
        unneeded,
        unready,
        provision,
        older_unneeded,
        older_unready,
        older_provision,
    }
}

/// What is unset is zero, not the flag's value. An error says why the group cannot be scaled.
pub(super) fn from_wire(options: Options) -> Result<GroupOptions, String> {
    if options.is_all_or_nothing {
        return Err("it has zeroOrMaxNodeScaling, which is not supported".to_owned());
    }
    let provision = time(options.provision, options.older_provision)?;
    Ok(GroupOptions {
        utilization: Some(threshold(options.utilization)?),
        gpu_utilization: Some(threshold(options.gpu_utilization)?),
        ignore_daemons: Some(options.ignore_daemons),
        unneeded_time: Some(time(options.unneeded, options.older_unneeded)?),
        unready_time: Some(time(options.unready, options.older_unready)?),
        // The oldest servers lack this field, and zero would give up on every machine at once.
        provision_time: Some(provision).filter(|time| !time.is_zero()),
        startup_time: None,
    })
}

fn threshold(value: f64) -> Result<f64, String> {
    let flaw = || format!("its options have a utilization threshold of {value}");
    (value.is_finite() && value >= 0.0).then_some(value).ok_or_else(flaw)
}

fn time(newer: Option<Seconds>, older: Option<Nanoseconds>) -> Result<Duration, String> {
    let nanos = match newer {
        Some(time) => i128::from(time.seconds) * 1_000_000_000 + i128::from(time.nanos),
        None => older.map_or(0, |time| time.nanos.into()),
    };
    if nanos < 0 {
        return Err("its options have a negative time".to_owned());
    }
    Ok(u64::try_from(nanos).map_or(LONGEST, Duration::from_nanos).min(LONGEST))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_unset_is_zero_except_the_time_to_provision() {
        let options = from_wire(Options::default()).unwrap();
        assert_eq!((options.utilization, options.unneeded_time), (Some(0.0), Some(Duration::ZERO)));
        assert_eq!(options.provision_time, None);
    }

    #[test]
    fn senseless_values_are_refused_and_huge_ones_are_capped() {
        let seconds = |seconds| Some(Seconds { seconds, nanos: 0 });
        assert!(from_wire(Options { utilization: f64::NAN, ..Options::default() }).is_err());
        assert!(from_wire(Options { unready: seconds(-1), ..Options::default() }).is_err());
        assert_eq!(time(seconds(i64::MAX), None), Ok(LONGEST));
    }
}
