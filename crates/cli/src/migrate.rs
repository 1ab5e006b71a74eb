//! `bellows migrate`: HorizontalPodAutoscalers and KEDA ScaledObjects as Autoscalers.
//!
//! ```text
//! HPA of v1, v2beta1 --legacy--+
//! HPA of v2, v2beta2 ----------+--hpa--+
//! ScaledObject --triggers, access--keda--+--> Spec --checked--> Autoscaler, and Findings
//! ```

mod access;
mod findings;
mod hpa;
mod keda;
mod legacy;
mod metadata;
mod triggers;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use bellows_api::autoscaler::{IDENTITY, Mode, Spec};
use bellows_replicas::{Defaults, Rules};
use clap::Args;
use serde_json::{Value, json};

use self::findings::Findings;
use crate::failure::Failure;
use crate::manifests::{self, Flaw, Inputs, Manifest};
use crate::print::{self, ObjectFormat};
use crate::suggest::did_you_mean;

const HPA: &str = "HorizontalPodAutoscaler";
const SCALED_OBJECT: &str = "ScaledObject";
const SCALED_JOB: &str = "ScaledJob";
const SCALERS: [&str; 3] = [HPA, SCALED_OBJECT, SCALED_JOB];
/// Names what an Autoscaler lacks, so that the warning outlives the terminal.
const NOT_CONVERTED: &str = "bellows.dev/not-converted";

#[derive(Debug, Args)]
pub struct Migrate {
    #[command(flatten)]
    inputs: Inputs,
    /// Set spec.mode to Shadow, so that counts are reported and not written
    #[arg(long)]
    shadow: bool,
    /// How to print the Autoscalers
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: ObjectFormat,
}

/// What became of one object.
enum Outcome {
    Converted(Value),
    /// It has gaps, and is in Shadow mode.
    Partial(Value),
    LeftOut,
    /// Nothing is lost without it.
    Skipped,
}

#[derive(Default)]
struct Report {
    autoscalers: Vec<Value>,
    /// For each namespace and name, the place in `autoscalers`.
    places: BTreeMap<String, usize>,
    remarks: Vec<String>,
    addresses: BTreeSet<String>,
    other_kinds: BTreeSet<String>,
    partial: usize,
    left_out: usize,
}

impl Migrate {
    pub fn run(&self) -> Result<(), Failure> {
        let report = self.convert_all(&manifests::read(&self.inputs)?)?;
        print::objects(&report.autoscalers, self.output)?;
        // With standard error closed, the exit code and the annotation still tell.
        drop(std::io::stderr().write_all(report.text().as_bytes()));
        match (report.partial, report.left_out) {
            (0, 0) => Ok(()),
            (partial, left_out) => Err(Failure::failed(format!(
                "not everything was converted: {partial} in Shadow mode, {left_out} left out"
            ))),
        }
    }

    fn convert_all(&self, manifests: &[Manifest]) -> Result<Report, Failure> {
        let (scalers, others): (Vec<_>, Vec<_>) =
            manifests.iter().partition(|it| SCALERS.contains(&it.kind()));
        others.iter().copied().try_for_each(refuse_mistyped_kind)?;
        if scalers.is_empty() {
            return Err(Failure::usage(format!(
                "the input holds no {HPA} and no {SCALED_OBJECT}; give their manifests, or what \
                 `kubectl get hpa --all-namespaces -o yaml` prints"
            )));
        }
        let other_kinds = others.iter().map(|other| other.kind().to_owned()).collect();
        let mut report = Report { other_kinds, ..Report::default() };
        let mut errors = Vec::new();
        for manifest in scalers {
            let mut findings = Findings::default();
            match self.convert(manifest, &others, &mut findings) {
                Ok(outcome) => report.add(manifest, outcome, findings),
                Err(flaw) => errors.push(format!("{manifest}: {flaw}")),
            }
        }
        if errors.is_empty() { Ok(report) } else { Err(Failure::usage(errors.join("\nerror: "))) }
    }

    fn convert(
        &self,
        manifest: &Manifest,
        others: &[&Manifest],
        findings: &mut Findings,
    ) -> Result<Outcome, Flaw> {
        let original = metadata::read(manifest)?;
        let spec = match manifest.kind() {
            HPA if metadata::is_made_by_keda(&original) => {
                findings.note("metadata", "KEDA made it; convert its ScaledObject instead");
                return Ok(Outcome::Skipped);
            }
            HPA => Some(hpa::convert(manifest, &original, findings)?),
            SCALED_OBJECT => keda::convert(manifest, &original, others, findings)?,
            _ => {
                findings.gap("kind", "an Autoscaler sets replicas and starts no Jobs; keep KEDA");
                None
            }
        };
        findings.check_outline(manifest);
        let Some(mut spec) = spec else { return Ok(Outcome::LeftOut) };
        check(&spec)?;

        let mut metadata = metadata::carry_over(original, findings);
        let is_partial = !findings.gaps.is_empty();
        if is_partial {
            metadata.annotations.insert(NOT_CONVERTED.to_owned(), findings.fields_with_gaps());
        }
        if is_partial || self.shadow {
            spec.mode = Some(Mode::Shadow);
        }
        let (version, kind) = (IDENTITY.api_version(), IDENTITY.kind);
        let object =
            json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec});
        Ok(if is_partial { Outcome::Partial(object) } else { Outcome::Converted(object) })
    }
}

/// It would otherwise pass for another kind, and go missing without a word.
fn refuse_mistyped_kind(other: &Manifest) -> Result<(), Failure> {
    let is_near = ["autoscaling/", "keda.sh/"].iter().any(|it| other.api_version().starts_with(it));
    match did_you_mean(other.kind(), SCALERS, "").filter(|_| is_near) {
        Some(hint) => Err(Failure::usage(format!("{other}: kind: it cannot be converted; {hint}"))),
        None => Ok(()),
    }
}

/// Refuses what the controller would.
fn check(spec: &Spec) -> Result<(), Flaw> {
    match Rules::compile(spec, &Defaults::default()) {
        Ok(_) => Ok(()),
        Err(error) => Err(Flaw::new("as an Autoscaler", error.to_string())),
    }
}

impl Report {
    fn add(&mut self, manifest: &Manifest, outcome: Outcome, mut findings: Findings) {
        let key = format!("{:?}/{:?}", manifest.namespace(), manifest.name());
        let namesake = self.places.get(&key).and_then(|&place| self.autoscalers.get(place));
        let outcome = match (outcome, namesake) {
            (Outcome::Converted(new) | Outcome::Partial(new), Some(old)) if new == *old => {
                findings = Findings::default();
                findings.note("metadata.name", "the same object came earlier");
                Outcome::Skipped
            }
            (Outcome::Converted(_) | Outcome::Partial(_), Some(_)) => {
                findings.gap("metadata.name", "an earlier object has this name; rename one");
                Outcome::LeftOut
            }
            (outcome, _) => outcome,
        };
        let (verdict, autoscaler) = match outcome {
            Outcome::Converted(autoscaler) => ("converted", Some(autoscaler)),
            Outcome::Partial(autoscaler) => {
                self.partial += 1;
                ("in Shadow mode; mend the gaps, then remove spec.mode", Some(autoscaler))
            }
            Outcome::LeftOut => {
                self.left_out += 1;
                ("left out", None)
            }
            Outcome::Skipped => ("skipped", None),
        };
        self.remarks.push(format!("{manifest}: {verdict}"));
        self.remarks.extend(findings.gaps.iter().map(|gap| format!("  gap: {gap}")));
        self.remarks.extend(findings.notes.iter().map(|note| format!("  note: {note}")));
        if let Some(autoscaler) = autoscaler {
            self.addresses.extend(findings.addresses);
            self.places.insert(key, self.autoscalers.len());
            self.autoscalers.push(autoscaler);
        }
    }

    fn text(&self) -> String {
        let mut lines = self.remarks.clone();
        if !self.other_kinds.is_empty() {
            let kinds = Vec::from_iter(self.other_kinds.iter().map(String::as_str));
            lines.push(format!("Other kinds are not printed: {}.", kinds.join(", ")));
        }
        if !self.addresses.is_empty() {
            lines.push("The administrator must start bellows with:".to_owned());
            lines.extend(self.addresses.iter().map(|it| format!("  --prometheus-address={it}")));
        }
        lines.join("\n") + "\n"
    }
}
