//! `bellows explain`: why an object is as it is, and what would change that.
//!
//! ```text
//! files or the cluster --> Picture --+--> the engine: pod, node -----------------+--> Page
//!                                    +--> Facts: autoscaler, pool, claim, app ---+
//!                                    +--> Report: the journal, pauses --past-----+
//! ```

mod answer;
mod app;
mod autoscaler;
mod claim;
mod facts;
mod past;
mod pool;
mod search;
mod subject;

use std::path::PathBuf;

use bellows_engine::Engine;
use bellows_model::{Key, Time};
use clap::Args;

use self::answer::{Answer, Chain, Deed, Page};
use self::facts::Facts;
use self::search::Known;
use self::subject::Topic;
use crate::command::Output;
use crate::failure::Failure;
use crate::flags::{self, read};
use crate::live::{self, Extras, Reach};
use crate::manifests::OptionalInputs;
use crate::picture::{Applying, Picture};
use crate::print::{self, Style};
use crate::report::{self, Report};
use crate::study;

const USUAL_NAMESPACE: &str = "default";

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  bellows explain pod/train-7 -n research
  bellows explain node workers-3 --scale-down-utilization-threshold=0.7
  bellows explain autoscaler/web -o json
  bellows explain pod/train-7 -f snapshot.json --groups groups.yaml
  bellows explain app/shop -f examples/apps

It also takes the flags that `bellows run --help` lists.")]
pub struct Explain {
    /// A pod, node, autoscaler, hpa, pool, claim, sandbox or app, and its name
    #[arg(value_name = "KIND/NAME")]
    subject: String,
    /// The name, if the first word is only the kind
    name: Option<String>,
    /// The namespace of the object, and of manifests that name none; otherwise the context's
    #[arg(short, long, value_parser = read::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    inputs: OptionalInputs,
    /// The node groups; otherwise the controller's, or those that node labels show
    #[arg(long, value_name = "FILE")]
    groups: Option<PathBuf>,
    /// How to print the answer
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    #[command(flatten)]
    reach: Reach,
    #[arg(long = flags::BORROWED, hide = true)]
    controller_flags: Vec<String>,
}

/// The question, and what is known beside the objects.
struct Question<'a> {
    command: &'a Explain,
    topic: Topic,
    key: Key,
    report: Report,
    now: Time,
    /// Whether the controller runs and is paused. It bears only on the engine's answers.
    notes: Vec<String>,
}

impl Explain {
    pub async fn run(&self, now: Time) -> Result<(), Failure> {
        // A mistyped flag is told first, since it may have taken the next word for its value.
        flags::settings(&self.controller_flags)?;
        let (topic, name) = subject::read(&self.subject, self.name.as_deref())?;
        let mut picture = self.picture(topic).await?;
        let now = picture.taken_at().filter(|_| !self.is_live()).unwrap_or(now);
        let report = report::of(&picture)?;
        for warning in std::mem::take(&mut picture.warnings).iter().chain(&report.warnings) {
            print::remark(&format!("warning: {warning}"));
        }
        let silence = past::silence(&picture.others, now).filter(|_| self.is_live());
        let notes = silence.into_iter().chain(past::pauses(&report, now)).collect();
        let key = Key::new(self.namespace(topic).await?, name);
        let page = Question { command: self, topic, key, report, now, notes }.answer(picture)?;
        match self.output {
            Output::Json => print::json(&page),
            Output::Text => {
                print::text(&page.text(now, Style::of_output())).map_err(print::unprinted)
            }
        }
    }

    fn is_live(&self) -> bool {
        self.inputs.is_empty()
    }

    async fn picture(&self, topic: Topic) -> Result<Picture, Failure> {
        if self.is_live() {
            let extras = Extras { metrics: false, custom: !topic.is_core() };
            return live::read(&self.reach, extras).await;
        }
        let mut picture = Picture::default();
        let applying = Applying { namespace: self.namespace.as_deref(), is_over_live: false };
        picture.add_files(&self.inputs, applying)?;
        if self.reach.context.is_some() || self.reach.kubeconfig.is_some() {
            picture.warnings.push("with -f, the cluster is not read".to_owned());
        }
        Ok(picture)
    }

    async fn namespace(&self, topic: Topic) -> Result<String, Failure> {
        Ok(match &self.namespace {
            _ if topic == Topic::Node => String::new(),
            Some(given) => given.clone(),
            None if self.is_live() => {
                let client = bellows_controller::client(&self.reach.connection()).await?;
                client.default_namespace().to_owned()
            }
            None => USUAL_NAMESPACE.to_owned(),
        })
    }
}

impl Question<'_> {
    fn answer(mut self, picture: Picture) -> Result<Page, Failure> {
        let (known, chain) = match self.topic.is_core() {
            true => self.ask_engine(picture)?,
            false => self.ask_status(picture)?,
        };
        let Self { command, topic, key, report, now, mut notes } = self;
        let decisions = past::decisions(&report, topic, &key);
        let chain = match chain {
            Some(chain) => chain,
            None if !decisions.is_empty() => past::gone(topic, &key, &decisions, now).alone(),
            None if command.is_live() => return Err(Failure::failed(known.absence(&key))),
            None => return Err(Failure::usage(known.absence(&key))),
        };
        if !topic.is_core() && chain.pods.is_empty() {
            notes.clear();
        }
        Ok(Page { chain, decisions: decisions.into_iter().map(Deed::from).collect(), notes })
    }

    /// Files have no context, so there a name that only one namespace has is enough.
    fn settle_namespace(&mut self, known: &Known) {
        let is_open = !self.command.is_live() && self.command.namespace.is_none();
        if let Some(only) = known.only(&self.key).filter(|_| is_open) {
            self.key = only;
        }
    }

    fn engine(&self, picture: Picture) -> Result<Engine, Failure> {
        let Explain { groups, controller_flags, .. } = self.command;
        let study =
            study::engine(picture, &self.report, groups.as_deref(), controller_flags, self.now)?;
        study.notes.iter().for_each(|note| print::remark(&format!("note: {note}")));
        Ok(study.engine)
    }

    fn ask_engine(&mut self, picture: Picture) -> Result<(Known, Option<Chain>), Failure> {
        let engine = self.engine(picture)?;
        let known = Known::in_cluster(self.topic, engine.cluster());
        self.settle_namespace(&known);
        let explanation = match self.topic {
            Topic::Node => engine.explain_node(&self.key.name, self.now),
            _ => engine.explain_pod(&self.key, self.now),
        };
        Ok((known, explanation.map(|it| Answer::of_engine(self.topic, &self.key, it).alone())))
    }

    fn ask_status(&mut self, picture: Picture) -> Result<(Known, Option<Chain>), Failure> {
        let known = Known::among(self.topic, &picture.others, &self.key.namespace);
        self.settle_namespace(&known);
        let given = &self.command.controller_flags;
        let flags = study::flags_in_force(&self.report.flags, given, &mut Vec::new())?;
        let facts = Facts {
            objects: &picture.others,
            cluster: &picture.cluster,
            namespace: &self.key.namespace,
            now: self.now,
            options: &flags::settings(&flags)?.options,
        };
        let Some(object) = facts.find(self.topic.identity(), &self.key.name) else {
            return Ok((known, None));
        };
        let mut chain = match self.topic {
            Topic::Pool => pool::explain(object, &facts),
            Topic::Sandbox => pool::sandbox(object, &facts),
            Topic::Claim => claim::explain(object, &facts),
            Topic::App => app::explain(object, &facts),
            scaler => autoscaler::explain(scaler, object, &facts),
        }?;
        if !chain.pods.is_empty() {
            let engine = self.engine(picture)?;
            let explain =
                |key| Some(Answer::of_engine(Topic::Pod, key, engine.explain_pod(key, self.now)?));
            chain.causes.extend(chain.pods.iter().filter_map(explain));
        }
        Ok((known, Some(chain)))
    }
}
