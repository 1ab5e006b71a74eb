"""Creates an Autoscaler from the official client's HPA models, and prints its stored spec."""

import json

from kubernetes import client, config

GROUP, VERSION = "bellows.dev", "v1alpha1"


def build_spec() -> client.V2HorizontalPodAutoscalerSpec:
    queue = client.V2ExternalMetricSource(
        metric=client.V2MetricIdentifier(name="queue"),
        target=client.V2MetricTarget(type="AverageValue", average_value="10"),
    )
    scale_up = client.V2HPAScalingRules(
        policies=[
            client.V2HPAScalingPolicy(type="Pods", value=3, period_seconds=1800),
            client.V2HPAScalingPolicy(type="Percent", value=400, period_seconds=1800),
        ],
        select_policy="Min",
        stabilization_window_seconds=0,
        tolerance="0.05",
    )
    return client.V2HorizontalPodAutoscalerSpec(
        scale_target_ref=client.V2CrossVersionObjectReference(
            api_version="apps/v1", kind="Deployment", name="web"
        ),
        min_replicas=1,
        max_replicas=50,
        metrics=[client.V2MetricSpec(type="External", external=queue)],
        behavior=client.V2HorizontalPodAutoscalerBehavior(
            scale_up=scale_up,
            scale_down=client.V2HPAScalingRules(stabilization_window_seconds=600),
        ),
    )


def main() -> None:
    config.load_kube_config()
    autoscaler = {
        "apiVersion": f"{GROUP}/{VERSION}",
        "kind": "Autoscaler",
        "metadata": {"name": "web"},
        "spec": build_spec(),
    }
    stored = client.CustomObjectsApi().create_namespaced_custom_object(
        GROUP, VERSION, "default", "autoscalers", autoscaler, field_validation="Strict"
    )
    print(json.dumps(stored["spec"]))


if __name__ == "__main__":
    main()
