//! `bellows render` on many apps, from the start of the process to its end.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::Options;
use super::report::{Figure, Outcome, Unit};

const FEW: usize = 1000;
const MANY: usize = 10 * FEW;
const RUNS: usize = 3;
const GOAL_SECONDS: f64 = 1.0;
const GOAL_GROWTH: f64 = 12.0;
const APPS_PER_NAMESPACE: usize = 10;

const SHARED: &str = r#"
apiVersion: bellows.dev/v1alpha1
kind: ResourcePlan
metadata: {name: big}
spec:
  limits: {cpu: 8, memory: 6Gi}
---
apiVersion: bellows.dev/v1alpha1
kind: AddOnTemplate
metadata: {name: logs}
spec:
  type: Sidecar
  selector: {}
  content: {name: logs, image: "r.example/logs:1", args: [--follow]}
---
apiVersion: bellows.dev/v1alpha1
kind: AddOnService
metadata: {name: mysql}
spec:
  offeredTo: [team-*]
  plans: [{name: small}]
---
apiVersion: v1
kind: Secret
metadata:
  name: hub
  namespace: bellows-credentials
  annotations: {bellows.dev/offered-to: team-*}
stringData: {username: robot, password: example}
"#;

pub fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    outcome.begin(format!(
        "apps with two processes, a plan and a sidecar; half with a private image, a third with \
         a TLS service, a quarter with a hook; the fastest of {RUNS} runs"
    ));
    let program = options.program.as_deref().context("there is no program to measure")?;
    for format in ["yaml", "json"] {
        let few = fastest(program, FEW, format)?;
        let name = |apps| format!("{apps} apps as {format}");
        outcome.add(Figure::new(&name(FEW), few, Unit::Seconds).at_most(GOAL_SECONDS));
        let many = fastest(program, MANY, format)?;
        outcome.add(Figure::new(&name(MANY), many, Unit::Seconds));
        let growth = format!("{} over {FEW}", name(MANY));
        outcome.add(Figure::new(&growth, many / few, Unit::Ratio).at_most(GOAL_GROWTH));
    }
    Ok(())
}

fn fastest(program: &Path, apps: usize, format: &str) -> Result<f64> {
    let input = SHARED.to_owned() + &(0..apps).map(app).collect::<String>();
    let mut fastest = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        let output = render(program, &input, format)?;
        fastest = fastest.min(start.elapsed().as_secs_f64());
        check(&output, apps)?;
    }
    Ok(fastest)
}

fn render(program: &Path, input: &str, format: &str) -> Result<String> {
    let mut child = Command::new(program)
        .args(["render", "-f", "-", "-o", format])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    // It reads everything before it prints, so this cannot block for good.
    let written = child.stdin.take().context("no standard input")?.write_all(input.as_bytes());
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "render failed: {}", String::from_utf8_lossy(&output.stderr));
    written?;
    Ok(String::from_utf8(output.stdout)?)
}

/// Counts lines that only the right objects have, in either format.
fn check(output: &str, apps: usize) -> Result<()> {
    let pods = 2 * apps + apps.div_ceil(4);
    let expected = BTreeMap::from([
        (("kind", "Deployment"), 2 * apps),
        (("image", "r.example/logs:1"), pods),
        (("memory", "6Gi"), apps),
        (("type", "kubernetes.io/dockerconfigjson"), apps.div_ceil(2)),
        (("bellows.dev/service-plan", "small"), apps.div_ceil(3)),
    ]);
    let mut found = BTreeMap::new();
    for (key, value) in output.lines().filter_map(|line| line.split_once(": ")) {
        let [key, value] = [key, value].map(|it| it.trim_matches([' ', '-', '"', '\'', ',']));
        if expected.contains_key(&(key, value)) {
            *found.entry((key, value)).or_default() += 1;
        }
    }
    ensure!(found == expected, "the output has {found:?}, and not {expected:?}");
    Ok(())
}

fn app(index: usize) -> String {
    let every = |nth, text| if index.is_multiple_of(nth) { text } else { "" };
    let credential = every(2, "    imageCredentialsName: hub\n");
    let service = every(3, "  addons:\n  - name: mysql\n");
    let hook = every(4, "  hooks:\n    preRelease:\n      command: [./migrate]\n");
    let instance = if service.is_empty() { String::new() } else { instance(index) };
    let team = index / APPS_PER_NAMESPACE;
    format!(
        "---
apiVersion: paas.bk.tencent.com/v1alpha2
kind: BkApp
metadata:
  name: app-{index}
  namespace: team-{team}
spec:
  build:
    image: r.example/app-{index}:1
{credential}  processes:
  - name: web
    replicas: 2
    resQuotaPlan: big
    args: [--port, $PORT]
  - name: worker
    resQuotaPlan: 4C2G
  configuration:
    env:
    - name: PORT
      value: '5000'
{service}{hook}{instance}"
    )
}

fn instance(index: usize) -> String {
    format!(
        "---
apiVersion: v1
kind: Secret
metadata:
  name: mysql-{index}
  namespace: bellows-credentials
  labels:
    bellows.dev/service: mysql
    bellows.dev/service-plan: small
stringData:
  host: db-{index}.example
  user: app
  password: example-{index}
  ca: certificate-{index}
"
    )
}
