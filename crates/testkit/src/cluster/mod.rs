//! A real control plane, lent to one test.

mod crds;
mod events;
mod plane;
mod pool;
mod rights;
mod scales;
#[cfg(test)]
mod tests;
mod users;
mod wipe;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use futures::future::join_all;
use http::Method;
use serde_json::{Value, json};

pub use self::crds::widget_crd;
pub use self::events::Event;
pub use self::plane::Component;
use self::plane::Pods;
use self::pool::Loan;
pub use self::rights::{Rights, rule};
pub use self::scales::{ScaleCall, ScaleLog};
pub use self::users::User;
use crate::objects::{is_finished, is_ready, is_terminating, key, node_of};
use crate::wait::OrFail;
use crate::{Api, Kind};

/// An empty cluster with no nodes. Its shorthands act as the administrator and panic on failure.
///
/// Objects are named by [key](crate::objects::key).
pub struct Cluster {
    admin: User,
    loan: Loan,
}

impl Cluster {
    /// A cluster with the scheduler and the controllers running.
    pub async fn new() -> Self {
        Self::with(&[Component::Scheduler, Component::Controllers]).await.or_fail()
    }

    /// A cluster with the API server and only these other components running.
    pub async fn with(components: &[Component]) -> Result<Self> {
        Self::on(Loan::take(Pods::Emulated).await?, components).await
    }

    /// A cluster for a real kubelet, which no other test uses before or after.
    pub(crate) async fn for_real_pods() -> Result<Self> {
        Self::on(Loan::take(Pods::Real).await?, &[Component::Scheduler, Component::Controllers])
            .await
    }

    async fn on(mut loan: Loan, components: &[Component]) -> Result<Self> {
        loan.plane_mut().start(components).await?;
        let kubeconfig = loan.plane().admin_kubeconfig();
        Ok(Self { admin: User { api: Api::connect(&kubeconfig).await?, kubeconfig }, loan })
    }

    /// Ends the control planes of dropped clusters, so that the next cluster gets a new one.
    pub fn discard_idle() {
        pool::discard_idle();
    }

    /// Kills a component.
    pub fn stop(&mut self, component: Component) {
        self.loan.plane_mut().stop(component);
    }

    /// Starts a component, unless it is running, and waits until it serves.
    pub async fn start(&mut self, component: Component) {
        self.loan.plane_mut().start(&[component]).await.or_fail();
    }

    /// Starts [`Component::HpaController`] anew. Kubernetes's own settings are 15 s and 5 workers.
    /// Install CRDs first: it may take 30 s to learn of a new kind.
    pub async fn start_hpa(&mut self, sync_period: Duration, workers: u32, flags: &[&str]) {
        self.stop(Component::HpaController);
        let settings = [
            format!("--horizontal-pod-autoscaler-sync-period={}ms", sync_period.as_millis()),
            format!("--concurrent-horizontal-pod-autoscaler-syncs={workers}"),
        ];
        let flags = flags.iter().map(ToString::to_string);
        self.loan.plane_mut().hpa_flags = settings.into_iter().chain(flags).collect();
        self.start(Component::HpaController).await;
    }

    /// The process of a component that is running, for measurements.
    pub fn process_id(&self, component: Component) -> Option<u32> {
        self.loan.plane().process_id(component)
    }

    /// Installs the CRDs of Bellows, and waits until they are served.
    pub async fn install_crds(&self) {
        join_all(bellows_api::crds().iter().map(|crd| self.install_crd(crd))).await;
    }

    /// Installs one CRD, and waits until it is served.
    pub async fn install_crd(&self, crd: &Value) {
        crds::install(self.api(), crd).await.or_fail();
    }

    /// Follows the calls on scale subresources from now on.
    pub fn scale_log(&self) -> ScaleLog {
        ScaleLog::follow(&self.loan.plane().audit_log()).or_fail()
    }

    /// The files of a certificate for 127.0.0.1, followed by its authority's, and of its key.
    pub(crate) fn certificate_pair(&self) -> (PathBuf, PathBuf) {
        self.loan.plane().certificate_pair()
    }

    /// The user who may do anything.
    pub fn admin(&self) -> &User {
        &self.admin
    }

    /// The administrator's connection.
    pub fn api(&self) -> &Api {
        &self.admin.api
    }

    /// A new user with exactly these rights.
    pub async fn user(&self, rights: &Rights) -> User {
        users::create(self.loan.plane(), self.api(), rights).await.or_fail()
    }

    /// The path of kubectl.
    pub fn kubectl(&self) -> PathBuf {
        self.loan.plane().programs().join("kubectl")
    }

    /// The scratch folder with the components' logs, which is removed when this process ends.
    pub fn folder(&self) -> &Path {
        self.loan.plane().folder()
    }

    /// Creates an object, and gives it as stored.
    pub async fn create(&self, object: impl Into<Value>) -> Value {
        self.api().create(&object.into()).await.or_fail()
    }

    /// Reads an object, or gives `Null`, which can be indexed further, if there is none.
    pub async fn get(&self, kind: Kind, key: &str) -> Value {
        self.api().get(kind, key).await.or_fail().unwrap_or_default()
    }

    /// Reads all objects of a kind.
    pub async fn list(&self, kind: Kind) -> Vec<Value> {
        self.api().list(kind).await.or_fail()
    }

    /// Applies a JSON merge patch.
    pub async fn patch(&self, kind: Kind, key: &str, patch: Value) {
        self.api().patch(kind, key, &patch).await.or_fail();
    }

    /// Merges `status` into an object's status.
    pub async fn set_status(&self, kind: Kind, key: &str, status: Value) {
        self.api().patch_status(kind, key, &json!({"status": status})).await.or_fail();
    }

    /// Deletes an object as kubectl does: with its grace period, and its dependents after it.
    pub async fn delete(&self, kind: Kind, key: &str) {
        let options = json!({"propagationPolicy": "Background"});
        self.api().call(Method::DELETE, &kind.path(key), Some(&options)).await.or_fail();
    }

    /// Sets a Deployment's replicas.
    pub async fn scale(&self, deployment: &str, replicas: u32) {
        self.patch(Kind::DEPLOYMENT, deployment, json!({"spec": {"replicas": replicas}})).await;
    }

    /// The names of all nodes, sorted.
    pub async fn nodes(&self) -> Vec<String> {
        self.keys(Kind::NODE, |_| true).await
    }

    /// Pods that are Ready and not being deleted.
    pub async fn ready_pods(&self) -> Vec<String> {
        self.keys(Kind::POD, |pod| is_ready(pod) && !is_terminating(pod) && !is_finished(pod)).await
    }

    /// Pods that have no node.
    pub async fn pending_pods(&self) -> Vec<String> {
        self.keys(Kind::POD, |pod| node_of(pod).is_none()).await
    }

    /// Pods that are being deleted.
    pub async fn terminating_pods(&self) -> Vec<String> {
        self.keys(Kind::POD, is_terminating).await
    }

    /// Pods that are bound to `node`.
    pub async fn pods_on(&self, node: &str) -> Vec<String> {
        self.keys(Kind::POD, |pod| node_of(pod) == Some(node)).await
    }

    /// The events with this reason.
    pub async fn events(&self, reason: &str) -> Vec<Event> {
        let events = self.api().list_where(Kind::EVENT, &format!("reason={reason}")).await;
        events.or_fail().iter().map(Event::from).collect()
    }

    async fn keys(&self, kind: Kind, wanted: impl Fn(&Value) -> bool) -> Vec<String> {
        self.list(kind).await.iter().filter(|object| wanted(object)).map(key).collect()
    }
}
