//! `bellows render`: applications' final manifests, with no cluster.
//!
//! ```text
//! manifests --input--> plans, templates, services --definitions--> Catalog --+
//!                |---> Secrets --secrets--> Vault ---------------------------+
//!                \---> apps, workloads, all else --renderer------------------+--> output, explain
//! ```

mod definitions;
mod explain;
mod input;
mod legacy;
mod output;
mod renderer;
mod secrets;

use std::io::Write;

use clap::Args;

use self::renderer::Renderer;
use crate::failure::Failure;
use crate::flags::{AppFlags, read};
use crate::manifests::report::Report;
use crate::manifests::{self, Inputs, Manifest};
use crate::print::{self, ObjectFormat};

#[derive(Debug, Args)]
pub struct Render {
    #[command(flatten)]
    inputs: Inputs,
    /// The environment of every app, whatever its annotation says
    #[arg(long, value_name = "NAME")]
    env: Option<String>,
    /// The namespace of apps and Secrets that name none [default: default]
    #[arg(short, long, value_parser = read::namespace)]
    namespace: Option<String>,
    /// Print where each value came from, and no manifests
    #[arg(long)]
    explain: bool,
    /// How to print the result
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: ObjectFormat,
    #[command(flatten)]
    settings: AppFlags,
}

impl Render {
    pub fn run(&self) -> Result<(), Failure> {
        let manifests = manifests::read(&self.inputs)?;
        let mut report = Report::default();
        let given = input::sort(&manifests, self, &mut report);
        let mut renderer = Renderer::new(self, &given, report);
        given.iter().for_each(|(role, manifest)| renderer.take(*role, manifest));
        let Renderer { output, explanation, mut report, .. } = renderer;
        let objects = output.sorted(self, &mut report);
        let remarks = report.finish()?;
        // With standard error closed, the manifests are still right.
        drop(std::io::stderr().write_all(remarks.as_bytes()));
        if self.explain {
            explanation.print(self.output)
        } else {
            print::objects(&objects, self.output)
        }
    }

    /// Where an object goes that names this namespace, or none.
    fn namespace_or<'a>(&'a self, named: Option<&'a str>) -> &'a str {
        let named = named.filter(|name| !name.is_empty());
        named.or(self.namespace.as_deref()).unwrap_or("default")
    }

    /// An object's namespace and name.
    fn address<'a>(&'a self, manifest: &'a Manifest) -> (&'a str, &'a str) {
        (self.namespace_or(manifest.namespace()), manifest.name().unwrap_or_default())
    }
}
