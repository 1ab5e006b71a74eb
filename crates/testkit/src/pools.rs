//! Builders for sandbox templates, pools and claims.
//!
//! Objects of one name belong together: `template("a")`, `pool("a", 2)` and `claim("mine", "a")`.

use serde_json::{Value, json};

use crate::Kind;
use crate::manifests::push;

/// A template of plain containers with one core and 64Mi, which run on any node.
pub fn template(name: &str) -> TemplateBuilder {
    let machine = json!({
        "containerDiskImage": "example.test/sandbox:1",
        "cpuCores": 1,
        "memory": "64Mi",
        "pod": {"plain": true},
    });
    TemplateBuilder(manifest(Kind::TEMPLATE, name, json!({"vmTemplate": machine})))
}

/// A pool of a fixed size, with the template of the same name.
pub fn pool(name: &str, replicas: u32) -> PoolBuilder {
    PoolBuilder(manifest(Kind::POOL, name, json!({"replicas": replicas}))).template(name)
}

/// A claim on any pool of a template.
pub fn claim(name: &str, template: &str) -> ClaimBuilder {
    ClaimBuilder(manifest(Kind::CLAIM, name, json!({"sandboxTemplateRef": {"name": template}})))
}

/// A RuntimeClass whose handler is runc.
pub fn runtime_class(name: &str) -> Value {
    let Kind { api_version, name: kind, .. } = Kind::RUNTIME_CLASS;
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "handler": "runc"})
}

fn manifest(kind: Kind, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "default"});
    json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec})
}

macro_rules! builder {
    ($name:ident, $what:literal) => {
        #[doc = $what]
        #[derive(Clone)]
        #[must_use]
        pub struct $name(Value);

        impl $name {
            /// Puts it in another namespace.
            pub fn namespace(mut self, namespace: &str) -> Self {
                self.0["metadata"]["namespace"] = namespace.into();
                self
            }
        }

        impl From<$name> for Value {
            fn from(builder: $name) -> Self {
                builder.0
            }
        }
    };
}

builder!(TemplateBuilder, "An OSGymSandboxTemplate.");
builder!(PoolBuilder, "An OSGymSandboxWarmPool.");
builder!(ClaimBuilder, "An OSGymSandboxClaim.");

impl TemplateBuilder {
    /// Sets the image.
    pub fn image(self, image: &str) -> Self {
        self.set("containerDiskImage", image)
    }

    /// Sets the cores.
    pub fn cores(self, cores: u32) -> Self {
        self.set("cpuCores", cores)
    }

    /// Runs under "gvisor", "macos" or "kubevirt" instead. It drops what `pod` held.
    pub fn runtime(mut self, runtime: &str) -> Self {
        if let Some(fields) = self.0["spec"]["vmTemplate"].as_object_mut() {
            fields.remove("pod");
        }
        self.set("runtime", runtime)
    }

    /// Declares a service.
    pub fn service(mut self, name: &str, port: u16) -> Self {
        let service = json!({"name": name, "targetPort": port});
        push(&mut self.0["spec"]["vmTemplate"]["services"], service);
        self
    }

    /// Sets a field of `spec.vmTemplate.pod`, such as `env`.
    pub fn pod(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["spec"]["vmTemplate"]["pod"][field] = value.into();
        self
    }

    /// Sets any other field of `spec.vmTemplate`.
    pub fn set(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["spec"]["vmTemplate"][field] = value.into();
        self
    }
}

impl PoolBuilder {
    /// Gives it another template.
    pub fn template(self, name: &str) -> Self {
        self.spec("sandboxTemplateRef", json!({"name": name}))
    }

    /// Makes its size follow the claims, within these bounds.
    pub fn bounds(self, min: u32, max: u32) -> Self {
        self.autoscaling("minPoolSize", min).autoscaling("maxPoolSize", max)
    }

    /// Sets a field of `spec.autoscaling`, such as `cooldownSeconds`.
    pub fn autoscaling(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["spec"]["autoscaling"][field] = value.into();
        self
    }

    /// Sets any other field of the spec.
    pub fn spec(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["spec"][field] = value.into();
        self
    }
}

impl ClaimBuilder {
    /// Sets the shutdown policy: "Retain" or "Delete".
    pub fn policy(self, policy: &str) -> Self {
        self.lifecycle("shutdownPolicy", policy)
    }

    /// Sets a field of `spec.lifecycle`, such as `shutdownTime`.
    pub fn lifecycle(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["spec"]["lifecycle"][field] = value.into();
        self
    }

    /// Sets any other field of the spec, such as `warmpool`.
    pub fn spec(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["spec"][field] = value.into();
        self
    }
}
