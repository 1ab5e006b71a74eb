//! Puts a scenario's files together, once for each variant.

use std::collections::BTreeSet;
use std::time::Duration;

use bellows_model::{Key, Time};
use bellows_sim::Scenario;

use super::chart::Band;
use super::document::{self, Spec, Variant};
use super::files::Files;
use super::objects::{self, Priorities};
use super::work::Work;
use crate::failure::Failure;
use crate::flags::{self, Run};
use crate::manifests::{self, Flaw, Manifest};

/// As many as a chart can tell apart.
const MOST_VARIANTS: usize = 8;
/// Monday, 5 January 2026, at midnight.
const START: Time = Time::from_seconds(1_767_571_200);
const POD_START: Duration = Duration::from_secs(10);
const BASELINE: &str = "baseline";

pub struct Study {
    pub name: String,
    pub start: Time,
    pub stock_outs: Vec<Band>,
    pub trials: Vec<Trial>,
    pub notes: BTreeSet<String>,
}

#[derive(Clone)]
pub struct Trial {
    pub variant: Variant,
    pub scenario: Scenario,
}

pub fn blame(manifest: &Manifest, flaw: &Flaw) -> Failure {
    Failure::usage(format!("{}: {flaw}", manifest.place.of_field(&flaw.field)))
}

impl Study {
    /// Each of `compared` holds the flags of one more variant.
    pub fn read(files: &Files, flags: &[String], compared: &[String]) -> Result<Self, Failure> {
        flags::settings(flags)?;
        let manifests = files.manifests()?;
        let document = find_document(&manifests)?;
        let spec = Spec::read(document).map_err(|flaw| blame(document, &flaw))?;
        let variants = variants(document, &spec, compared)?;
        let work = Work::read(files, document, &spec)?;
        let start = spec.start.map(|it| it.0).or(work.first_date()).unwrap_or(START);
        let length = spec.length.map(|it| it.0);
        let mut notes = BTreeSet::from_iter(work.overruns(start, length.unwrap_or(Duration::MAX))?);

        let own_files = variants.iter().flat_map(|variant| &variant.manifests);
        let own_files: Vec<_> = own_files.map(|name| Files::beside(document, name)).collect();
        let is_shared = |it: &&Manifest| {
            it.kind() != document::KIND && !own_files.iter().any(|path| Files::holds(path, it))
        };
        let shared: Vec<&Manifest> = manifests.iter().filter(is_shared).collect();

        let mut trials = Vec::new();
        for (index, variant) in variants.into_iter().enumerate() {
            let mut scenario = Scenario {
                start,
                length,
                groups: spec.groups.clone(),
                pod_start: spec.pod_start_time.map_or(POD_START, |it| it.0),
                ..Scenario::default()
            };
            let run = flags::settings(&[&words(&spec.flags), flags, &variant.flags].concat())?;
            notes.extend(run.warnings.iter().cloned());
            configure(&mut scenario, run, &mut notes)?;
            settle_initial_nodes(&mut scenario, document, &variant)?;
            let own = own_manifests(files, document, &variant, index)?;
            let is_kept = |it: &&Manifest| {
                !own.iter().any(|own| objects::identity(own) == objects::identity(it))
            };
            let manifests: Vec<_> = shared.iter().copied().filter(is_kept).chain(&own).collect();
            notes.extend(objects::add(&manifests, &mut scenario)?);
            work.add(&mut scenario, &Priorities::among(&manifests))?;
            trials.push(Trial { variant, scenario });
        }
        let name = document.name().unwrap_or("scenario").to_owned();
        Ok(Self { name, start, stock_outs: stock_outs(&spec), trials, notes })
    }
}

fn find_document(manifests: &[Manifest]) -> Result<&Manifest, Failure> {
    match manifests.iter().filter(|it| it.kind() == document::KIND).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [first, second, ..] => Err(Failure::usage(format!(
            "{second}: there is another Scenario at {}; keep one, and compare with spec.variants",
            first.place
        ))),
        [] => {
            for it in manifests {
                objects::refuse_mistyped_kind(it.kind()).map_err(|flaw| blame(it, &flaw))?;
            }
            Err(Failure::usage(
                "no document has `kind: Scenario`; add one, such as that of `bellows simulate \
                 --example FOLDER`"
                    .to_owned(),
            ))
        }
    }
}

/// Splits `--a=1 --b 2` into flags. A value may hold spaces.
fn words(lines: &[String]) -> Vec<String> {
    let mut flags: Vec<String> = Vec::new();
    for word in lines.iter().flat_map(|line| line.split_whitespace()) {
        match flags.last_mut() {
            Some(flag) if !word.starts_with("--") && flag.starts_with("--") => {
                flag.push(if flag.contains('=') { ' ' } else { '=' });
                flag.push_str(word);
            }
            _ => flags.push(word.to_owned()),
        }
    }
    flags
}

fn variants(
    document: &Manifest,
    spec: &Spec,
    compared: &[String],
) -> Result<Vec<Variant>, Failure> {
    let checked = |field: String, lines: &[String]| match flags::settings(&words(lines)) {
        Ok(_) => Ok(words(lines)),
        Err(failure) => Err(blame(document, &Flaw::new(field, failure.to_string()))),
    };
    checked("spec.flags".to_owned(), &spec.flags)?;
    let mut variants = spec.variants.clone();
    for (index, variant) in variants.iter_mut().enumerate() {
        variant.flags = checked(format!("spec.variants[{index}].flags"), &variant.flags)?;
    }
    if variants.is_empty() {
        variants.push(Variant { name: BASELINE.to_owned(), ..Variant::default() });
    }
    for line in compared {
        let flags = words(std::slice::from_ref(line));
        if flags.is_empty() {
            return Err(Failure::usage("--compare is empty; give it flags, in quotes".to_owned()));
        }
        flags::settings(&flags).map_err(|it| Failure::usage(format!("--compare: {it}")))?;
        let name = flags.iter().map(|flag| flag.trim_start_matches('-')).collect::<Vec<_>>();
        variants.push(Variant { name: name.join(" "), flags, manifests: Vec::new() });
    }
    match variants.len() {
        ..=MOST_VARIANTS => Ok(variants),
        count => Err(Failure::usage(format!(
            "there are {count} variants; compare at most {MOST_VARIANTS} at a time"
        ))),
    }
}

fn own_manifests(
    files: &Files,
    document: &Manifest,
    variant: &Variant,
    index: usize,
) -> Result<Vec<Manifest>, Failure> {
    let mut own = Vec::new();
    for (place, name) in variant.manifests.iter().enumerate() {
        let field = format!("spec.variants[{index}].manifests[{place}]");
        let path = Files::beside(document, name);
        let bytes = files.read(&path).map_err(|it| blame(document, &Flaw::new(field, it)))?;
        own.extend(manifests::parse(&path.display().to_string(), &bytes).map_err(Failure::usage)?);
    }
    Ok(own)
}

fn configure(
    scenario: &mut Scenario,
    run: Run,
    notes: &mut BTreeSet<String>,
) -> Result<(), Failure> {
    let mut settings = run.options.settings;
    let ids: Vec<Key> = scenario.groups.iter().map(|it| Key::global(it.spec.id.clone())).collect();
    for spec in &settings.groups {
        objects::find(Some(&spec.id), &ids, "group")
            .map_err(|problem| Failure::usage(format!("--nodes: {problem}")))?;
        let named = scenario.groups.iter_mut().filter(|group| group.spec.id == spec.id);
        named.for_each(|group| group.spec = spec.clone());
    }
    if let Some(path) = &run.prices {
        let groups: Vec<_> = scenario.groups.iter().map(|group| group.spec.clone()).collect();
        settings.prices = crate::prices::load(path, &groups)?;
        notes.extend(crate::prices::strays(&settings.prices, &groups));
    }
    (scenario.settings, scenario.defaults) = (settings, run.options.autoscalers);
    Ok(())
}

/// `--nodes` may have moved the bounds that a group's `nodes` goes by.
fn settle_initial_nodes(
    scenario: &mut Scenario,
    document: &Manifest,
    variant: &Variant,
) -> Result<(), Failure> {
    for (index, group) in scenario.groups.iter_mut().enumerate() {
        if document.object["spec"]["groups"][index]["nodes"].is_null() {
            group.initial = group.spec.min;
        } else if group.initial > group.spec.max {
            let problem = format!(
                "it is above the max of {} that --nodes gives in {}; lower it, or leave it out",
                group.spec.max, variant.name
            );
            return Err(blame(
                document,
                &Flaw::new(format!("spec.groups[{index}].nodes"), problem),
            ));
        }
    }
    Ok(())
}

fn stock_outs(spec: &Spec) -> Vec<Band> {
    let bands = spec.groups.iter().flat_map(|group| {
        group.stock_outs.iter().map(|span| Band {
            label: format!("{} is out of stock", group.spec.id),
            seconds: span.start.as_secs_f64()..span.end.as_secs_f64(),
        })
    });
    bands.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_flags_is_split_only_between_flags() {
        let line = "--consolidate --expander price --consolidation-window=Mon-Fri 22:00-06:00";
        let window = "--consolidation-window=Mon-Fri 22:00-06:00";
        assert_eq!(words(&[line.to_owned()]), ["--consolidate", "--expander=price", window]);
    }
}
