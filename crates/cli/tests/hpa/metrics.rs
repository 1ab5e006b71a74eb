//! Random metrics, and random loads for them.

use bellows_model::Quantity;
use bellows_testkit::{Dice, Kind, Series, USAGE, Value, json, metric, target};

use crate::pods::{Crew, Pod, SAMPLE_WINDOW};

/// Series to set, or to remove.
pub type Load = Vec<(Series, Option<String>)>;

pub struct Metric {
    pub manifest: Value,
    source: Source,
    /// What it is served as.
    name: String,
    goal: Goal,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Usage(&'static str),
    Pods,
    Object(Kind),
    External,
}

/// A target, with quantities in thousandths.
#[derive(Clone, Copy)]
enum Goal {
    Utilization(u32),
    Average(i64),
    Value(i64),
}

/// What a load is made for.
pub struct Scene<'a> {
    pub namespace: &'a str,
    pub crews: &'a [Crew],
    /// The target's `status.replicas`.
    pub observed: u32,
    /// In thousandths.
    pub tolerances: &'a [u32],
    /// Whether there is to be no load at all.
    pub is_idle: bool,
}

impl Metric {
    /// What a spec without metrics stands for.
    pub fn implied() -> Self {
        let (source, goal) = (Source::Usage("cpu"), Goal::Utilization(80));
        Self { manifest: Value::Null, source, name: USAGE.into(), goal }
    }

    /// With `waking`, it is one that allows `minReplicas: 0`.
    pub fn random(dice: &mut Dice, number: u32, waking: bool) -> Self {
        let source = match dice.between(if waking { 7 } else { 1 }, 12) {
            1..=4 => Source::Usage(dice.pick(&["cpu", "cpu", "memory"])),
            5..=6 => Source::Pods,
            7..=9 => Source::Object(dice.pick(&[Kind::SERVICE, Kind::DEPLOYMENT, Kind::NAMESPACE])),
            _ => Source::External,
        };
        let amount = dice.pick(&[10_000, 10_000, 100_000, 1000, 300, 7]);
        let goal = match source {
            Source::Usage(_) if dice.chance(65) => {
                Goal::Utilization(dice.pick(&[50, 50, 80, 100, 33, 150]))
            }
            Source::Usage("memory") => Goal::Average(200 * 1024 * 1024 * 1000),
            Source::Object(_) | Source::External if dice.chance(50) => Goal::Value(amount),
            _ => Goal::Average(amount),
        };
        let mut held_at = match goal {
            Goal::Utilization(percent) => target::utilization(percent),
            Goal::Average(amount) => target::average(format!("{amount}m")),
            Goal::Value(amount) => target::value(format!("{amount}m")),
        };
        if dice.chance(6) {
            held_at["type"] = dice.pick(&["Utilization", "Value", "AverageValue"]).into();
        }
        let name = match source {
            Source::Usage(_) => USAGE.into(),
            _ => format!("metric-{number}"),
        };
        Self { manifest: manifest(dice, source, &name, held_at), source, name, goal }
    }

    /// Metrics with the same name are read from the same answer.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A value for every series that it reads, and for some that its selector may rule out.
    pub fn load(&self, dice: &mut Dice, scene: &Scene) -> Load {
        let key = format!("{}/{}", scene.namespace, self.name);
        let whole = match self.goal {
            Goal::Average(amount) => amount * i64::from(scene.observed.max(1)),
            Goal::Value(amount) => amount,
            Goal::Utilization(_) => 0,
        };
        let whole = whole * ratio(dice, scene) / 1000 + dice.pick(&[0, 0, 0, 0, 0, 0, 1, -1]);
        let present = dice.chance(94);
        let quantity = |amount: i64| present.then(|| format!("{amount}m"));
        match self.source {
            Source::Usage(_) | Source::Pods => {
                scene.crews.iter().flat_map(|crew| self.load_of_crew(dice, scene, crew)).collect()
            }
            Source::Object(kind) => {
                let web = format!("{}/web", scene.namespace);
                let object = if kind == Kind::NAMESPACE { scene.namespace } else { &web };
                let series = Series::object(kind, object, &self.name);
                vec![(series.label("lane", "fast"), quantity(whole))]
            }
            Source::External => {
                let series =
                    |lane, part| Series::external(&key).label("lane", lane).label("part", part);
                vec![
                    (series("fast", "a"), quantity(whole / 3)),
                    (series("fast", "b"), quantity(whole - whole / 3)),
                    (series("slow", "a"), dice.maybe(30, &["5", "1500u", "-20"]).map(String::from)),
                ]
            }
        }
    }

    fn load_of_crew(&self, dice: &mut Dice, scene: &Scene, crew: &Crew) -> Load {
        let app = format!("{}/{}", scene.namespace, crew.app);
        let usual = ratio(dice, scene);
        let (spread, gaps) = (dice.pick(&[0, 0, 40]), dice.pick(&[0, 0, 25, 25, 60]));
        let mut load = Load::new();
        for pod in &crew.pods {
            let ratio = usual * i64::from(dice.between(100 - spread, 100 + spread)) / 100;
            let missing = dice.chance(gaps);
            for (series, amount) in self.series_of_pod(&app, pod) {
                let present = !missing && dice.chance(100 - gaps / 10);
                // Millionths of the unit, which are rounded up before they are summed.
                let quantity = format!("{}u", amount * ratio + dice.pick(&[0, 0, 0, 0, 0, 1]));
                let series = series.pod(&pod.name).sampled(pod.sampled_at, SAMPLE_WINDOW);
                load.push((series, present.then_some(quantity)));
            }
        }
        let of_a_pod_that_has_gone = self.series_of_app(&app).pod("gone");
        load.push((of_a_pod_that_has_gone, dice.maybe(12, &["0", "3"]).map(String::from)));
        load
    }

    /// Each series, with the amount at which the metric is on target.
    fn series_of_pod(&self, app: &str, pod: &Pod) -> Vec<(Series, i64)> {
        let containers = pod.running_containers();
        let on_target = |request: &Value| match self.goal {
            Goal::Utilization(percent) => {
                let request = request.as_str().and_then(|text| text.parse::<Quantity>().ok());
                request.map_or(500, Quantity::millis) * i64::from(percent) / 100
            }
            Goal::Average(amount) | Goal::Value(amount) => amount,
        };
        let Source::Usage(resource) = self.source else {
            return vec![(self.series_of_app(app), on_target(&Value::Null))];
        };
        let of_container = |container: &Value| {
            let series = self.series_of_app(app).container(container["name"].as_str()?);
            Some((series, on_target(&container["resources"]["requests"][resource])))
        };
        containers.into_iter().filter_map(of_container).collect()
    }

    fn series_of_app(&self, app: &str) -> Series {
        match self.source {
            Source::Usage(resource) => Series::usage(app, resource),
            _ => Series::pods(app, &self.name).label("lane", "fast"),
        }
    }
}

fn manifest(dice: &mut Dice, source: Source, name: &str, held_at: Value) -> Value {
    let (mut manifest, field) = match source {
        Source::Usage(resource) => {
            return match dice.maybe(45, &["main", "main", "side"]) {
                Some(container) => metric::container(container, resource, held_at),
                None => metric::resource(resource, held_at),
            };
        }
        Source::Pods => (metric::pods(name, held_at), "pods"),
        Source::Object(kind) => (metric::object(kind, "web", name, held_at), "object"),
        Source::External => (metric::external(name, held_at), "external"),
    };
    let lane = |operator, values: &[&str]| json!({"matchExpressions": [{"key": "lane", "operator": operator, "values": values}]});
    let selectors = [
        json!({"matchLabels": {"lane": "fast"}}),
        lane("In", &["fast", "other"]),
        lane("NotIn", &["slow"]),
        lane("NotIn", &["fast"]),
        json!({}),
    ];
    if let Some(selector) = dice.maybe(50, &selectors) {
        manifest[field]["metric"]["selector"] = selector;
    }
    manifest
}

/// The load over the target, in thousandths.
fn ratio(dice: &mut Dice, scene: &Scene) -> i64 {
    if scene.is_idle {
        return 0;
    }
    // Some of these, times a count of pods, miss a whole number by a rounding error.
    let round = [0, 0, 100, 280, 300, 560, 600, 700, 1000, 1200, 1500, 2000, 2200, 4400, 9000];
    match dice.between(1, 10) {
        1..=3 => {
            let tolerance = i64::from(dice.pick(scene.tolerances)) + dice.pick(&[0, 0, 0, 10]);
            1000 + dice.pick(&[tolerance, -tolerance])
        }
        4..=8 => dice.pick(&round),
        _ => dice.between(1, 4000).into(),
    }
}
