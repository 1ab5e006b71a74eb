//! The cluster of the current kubectl context, read once.

use std::path::PathBuf;

pub use bellows_controller::Extras;
use bellows_controller::{Connection, Survey};
use clap::Args;

use crate::command::STATUS_NAME;
use crate::failure::Failure;
use crate::flags::read;
use crate::home;
use crate::picture::Picture;

/// How many unreadable objects are named. The rest are counted.
const MOST_NAMED: usize = 5;

// Where the cluster is, and where in it the controller keeps its ConfigMaps.
#[derive(Clone, Debug, PartialEq, Args)]
pub struct Reach {
    /// The kubeconfig file; otherwise $KUBECONFIG, ~/.kube/config or the pod's account
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
    /// The controller's --namespace; otherwise where Bellows is found, or kube-system
    #[arg(long, value_name = "NAME", value_parser = read::namespace)]
    controller_namespace: Option<String>,
    /// As given to the controller
    #[arg(long, value_name = "NAME", default_value = STATUS_NAME)]
    #[arg(value_parser = read::object_name)]
    pub status_config_map_name: String,
}

impl Reach {
    pub fn connection(&self) -> Connection {
        let (kubeconfig, context) = (self.kubeconfig.clone(), self.context.clone());
        Connection { kubeconfig, context, ..Connection::default() }
    }

    pub async fn controller_namespace(&self) -> Result<String, Failure> {
        let given = self.controller_namespace.as_deref();
        home::find(&self.connection(), "--controller-namespace", given, None).await
    }
}

/// Fails only without pods or nodes. Any other gap is in the picture's `unseen` and `warnings`.
pub async fn read(reach: &Reach, extras: Extras) -> Result<Picture, Failure> {
    let mut survey = Survey::connect(&reach.connection()).await?;
    let (mut picture, mut unreadable) = (Picture::default(), 0_usize);
    let mut take = |json: &str| {
        if let Err(problem) = picture.take(json) {
            unreadable += 1;
            if unreadable <= MOST_NAMED {
                picture.warnings.push(format!("an object is left out: {problem}"));
            }
        }
        Ok(())
    };
    survey.objects(extras, &mut take).await?;
    if unreadable > MOST_NAMED {
        picture.warnings.push(format!("in all, {unreadable} unreadable objects are left out"));
    }
    let namespace = reach.controller_namespace().await?;
    let maps = survey.config_maps(&namespace, &reach.status_config_map_name);
    picture.others.extend(maps.await);
    let gaps = survey.gaps();
    picture.unseen = gaps.unseen;
    picture.warnings.extend(gaps.warnings);
    Ok(picture)
}
