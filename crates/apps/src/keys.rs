//! The labels and annotations that apps read and write.

macro_rules! blueking {
    ($name:literal) => {
        concat!("bkapp.paas.bk.tencent.com/", $name)
    };
}

/// What all of BlueKing's keys begin with.
pub const BLUEKING: &str = blueking!("");

/// Annotation of an app: the environment whose overlays apply.
pub const ENVIRONMENT: &str = blueking!("environment");
/// Annotation of an app: a new value runs the hook and replaces the pods.
pub const DEPLOY_ID: &str = blueking!("bkpaas-deploy-id");
/// Annotation of an app: sizes by process, which beat all others.
pub const OVERRIDE: &str = blueking!("proc-res-override");
/// Annotation of an app: limits by process, from v1alpha1.
pub const LEGACY_SIZES: &str = blueking!("legacy-proc-res-config");
/// Annotation of an app: images by process, from v1alpha1.
pub const LEGACY_IMAGES: &str = blueking!("legacy-proc-image-config");
/// Annotation of an app: plans of its own.
pub const OWN_PLANS: &str = blueking!("res-quota-plans");
/// Annotation of an app: only processes that list services get a Service.
pub const LISTED_SERVICES_ONLY: &str = blueking!("proc-services-feature-enabled");
/// Annotation of an app: a pull Secret that exists already.
pub const PULL_SECRET: &str = blueking!("image-credentials");
/// Annotation of an app: the name by which instances are reserved for it, if not its own.
pub const CODE: &str = blueking!("code");
/// Annotation of an app: its module, for which instances may be reserved.
pub const MODULE: &str = blueking!("module-name");

/// Label of everything that is made for an app: its name.
pub const APP: &str = blueking!("name");
/// Label of a process's objects: its name.
pub const PROCESS: &str = blueking!("process-name");
/// Label of a workload: `process` or `hook`.
pub const RESOURCE_TYPE: &str = blueking!("resource-type");
/// Label of a hook's pod.
pub const HOOK_TYPE: &str = blueking!("hook-type");

/// Annotation of a pod: changes whenever a credential that it uses does.
pub const CREDENTIALS: &str = "bellows.dev/credentials";
/// Annotation of whatever holds an instance's values or uses them: the instances' names.
pub const INSTANCES: &str = "bellows.dev/instances";

/// Label of an instance: its service.
pub const SERVICE: &str = "bellows.dev/service";
/// Label of an instance: its plan.
pub const SERVICE_PLAN: &str = "bellows.dev/service-plan";
/// Annotation of a Secret in the credentials namespace: the namespaces that may use it.
pub const OFFERED_TO: &str = "bellows.dev/offered-to";
/// Annotation of an instance: the apps that it is reserved for.
pub const FOR_APPS: &str = "bellows.dev/for-apps";
/// Annotation of an instance: the modules that it is reserved for.
pub const FOR_MODULES: &str = "bellows.dev/for-modules";
/// Annotation of an instance: the environments that it is reserved for.
pub const FOR_ENVIRONMENTS: &str = "bellows.dev/for-environments";
/// Annotation of an instance: `false` retires it on release.
pub const RECYCLABLE: &str = "bellows.dev/recyclable";
/// Annotation of an instance: its holder, as `NAMESPACE/APP/ENVIRONMENT`.
pub const BOUND_TO: &str = "bellows.dev/bound-to";
/// Annotation of an instance that may not be bound again: its last holder.
pub const RETIRED_BY: &str = "bellows.dev/retired-by";
