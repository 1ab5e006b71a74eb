//! Writes the files in `deploy/` that follow from others.
//!
//! ```text
//! the resource types --> chart/definitions/ --+
//!                        manifests/values/ ---+--> helm template --> manifests/
//! ```

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bellows_testkit::objects::{name, text};
use bellows_testkit::{Helm, cargo};
use serde_json::{Value, json};

const WARNING: &str = "# Written by `cargo xtask generate`.";
/// Each has a file of values in `deploy/manifests/values`.
const MANIFESTS: [&str; 2] = ["one-group", "several-groups"];
/// Plain manifests suit the oldest Kubernetes that Bellows runs on.
const KUBE_VERSION: &str = "--kube-version=1.25.0";

/// Contents, by path in `deploy/`.
type Files = BTreeMap<String, String>;

pub fn run() -> Result<()> {
    write(&definitions()?)?;
    write(&manifests()?)
}

fn deploy() -> PathBuf {
    cargo::workspace().join("deploy")
}

fn write(files: &Files) -> Result<()> {
    for (path, content) in files {
        fs::write(deploy().join(path), content)
            .with_context(|| format!("cannot write deploy/{path}"))?;
        println!("deploy/{path}");
    }
    Ok(())
}

/// The CRDs: all together, and by the controller that needs them.
fn definitions() -> Result<Files> {
    let mut files = Files::new();
    for mut crd in bellows_api::crds() {
        // Deleting a CRD deletes all its objects.
        crd["metadata"]["annotations"] = json!({
            "argocd.argoproj.io/sync-options": "Delete=false,Prune=false",
            "helm.sh/resource-policy": "keep",
        });
        let document = format!("---\n{}", serde_saphyr::to_string(&crd)?);
        let in_chart = format!("chart/definitions/{}.yaml", part_of(&crd)?);
        for path in [in_chart, "manifests/crds.yaml".into()] {
            files.entry(path).or_insert_with(|| format!("{WARNING}\n")).push_str(&document);
        }
    }
    Ok(files)
}

fn part_of(crd: &Value) -> Result<&'static str> {
    Ok(match (text(&crd["spec"]["group"]), text(&crd["spec"]["names"]["kind"])) {
        ("osgym.cua.ai", _) => "pools",
        (_, "Autoscaler") => "autoscalers",
        (_, "ResourcePlan") => "plans",
        (_, "BkApp" | "AddOnTemplate" | "AddOnService") => "apps",
        _ => bail!("add {} to `part_of`, so that the chart installs it", name(crd)),
    })
}

fn manifests() -> Result<Files> {
    let helm = Helm::offline()?;
    let render = |manifest| {
        let values = format!("deploy/manifests/values/{manifest}.yaml");
        let rendered = helm.output(&[
            "template",
            "bellows",
            Helm::CHART,
            "--namespace=kube-system",
            "--no-hooks",
            "--set=crds.enabled=false",
            KUBE_VERSION,
            &format!("--values={values}"),
        ])?;
        let values = fs::read_to_string(cargo::workspace().join(values))?;
        let advice = values.lines().take_while(|line| line.starts_with('#'));
        let lines = advice.chain([WARNING]).chain(rendered.lines().filter(|it| !is_helms(it)));
        let content = lines.flat_map(|line| [line, "\n"]).collect();
        Ok((format!("manifests/{manifest}.yaml"), content))
    };
    MANIFESTS.into_iter().map(render).collect()
}

fn is_helms(line: &str) -> bool {
    let marks = ["# Source:", "helm.sh/", "app.kubernetes.io/managed-by:"];
    line.trim().is_empty() || marks.iter().any(|mark| line.trim_start().starts_with(mark))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generated_files_are_up_to_date() {
        for (path, expected) in definitions().unwrap().into_iter().chain(manifests().unwrap()) {
            let is_current =
                fs::read_to_string(deploy().join(&path)).is_ok_and(|it| it == expected);
            assert!(is_current, "deploy/{path} is out of date; run `cargo xtask generate`");
        }
    }
}
