//! Names that tenants may not take, because an administrator is likely to install into them.

const USUAL: &str = "*-system *-operator *-operators openshift* gke-* gmp-* cattle-* amazon-* \
    argo argo-rollouts argocd bellows cdi cert-manager cilium cilium-secrets datadog \
    external-dns external-secrets falco gatekeeper grafana ingress-nginx istio-ingress karpenter \
    keda knative-eventing knative-serving kubernetes-dashboard kubevirt kyverno linkerd \
    linkerd-viz local-path-storage logging loki metrics-server monitoring nginx-ingress \
    node-feature-discovery observability olm operators prometheus rook-ceph sealed-secrets \
    tekton-pipelines traefik vault velero";

/// `more` are the administrator's own patterns.
pub fn is_reserved(name: &str, more: &[String]) -> bool {
    let mut patterns = USUAL.split(' ').chain(more.iter().map(String::as_str));
    patterns.any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => name == pattern,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_and_given_names_are_reserved_and_their_neighbors_are_not() {
        let more = ["ops-*-eu".to_owned(), "billing".to_owned()];
        for name in "istio-system openshift gke-a cert-manager velero ops-a-eu billing".split(' ') {
            assert!(is_reserved(name, &more), "{name}");
        }
        for name in "system ecosystem my-gke-a monitoring-demo ops-eu billing-2".split(' ') {
            assert!(!is_reserved(name, &more), "{name}");
        }
    }
}
