"""Takes a pool through its whole life with cua-fleet, and prints each step that held."""

import asyncio
import json
from collections.abc import Awaitable
from typing import Any

import fleet_sdk as fleet
import httpx
from surroundings import (
    BASE_URL,
    IMAGE,
    KEY,
    TOKEN_URL,
    allow_only_bellows,
    eventually,
    start_guest,
    stored,
)

NAME = "fleet-pool"
POD_OPTIONS = {
    "env": [{"name": "LEVEL", "value": "7"}],
    "volumes": [{"mountPath": "/work", "scratch": {"sizeLimit": "1Gi"}}],
}
SPARES = {"spares": 1, "warmHitPercent": 97.5, "cooldownSeconds": 60}


def connect(client_id: str, secret: str, token_url: str = TOKEN_URL) -> fleet.CyclopsClient:
    assert token_url == TOKEN_URL, token_url
    configuration = fleet.CyclopsConfiguration(
        base_url=BASE_URL,
        token_url=token_url,
        credentials=fleet.CyclopsCredentials(client_id, secret),
        pool_poll_interval_ms=100,
        pool_poll_limit=600,
        claim_poll_interval_ms=100,
        claim_poll_limit=600,
    )
    return fleet.CyclopsClient.connect_with_native_http_client(configuration)


async def expect_refusal(call: Awaitable[Any], status: int) -> None:
    try:
        result = await call
    except (fleet.SdkError.Status, fleet.SdkError.PoolAccessDenied) as error:
        assert error.status == status, repr(error)
    else:
        raise AssertionError(f"it was not refused: {result}")


def pool_request() -> fleet.CreatePoolRequest:
    spec = fleet.OsGymSandboxWarmPoolSpec(
        replicas=1,
        sandbox_template_ref=fleet.SandboxTemplateRef(name="desktop"),
        autoscaling=fleet.WarmPoolAutoscaling(
            min_pool_size=1, initial_pool_size=1, max_pool_size=2
        ),
    )
    return fleet.CreatePoolRequest(namespace=NAME, spec=spec)


def template_request(port: int) -> fleet.CreateTemplateRequest:
    machine = (
        fleet.VmTemplateBuilder()
        .container_disk_image(IMAGE)
        .runtime(fleet.RuntimeKind.GVISOR)
        .services([fleet.SandboxService(name="server", target_port=port, protocol=None)])
    )
    spec = fleet.OsGymSandboxTemplateSpec(vm_template=machine.build())
    return fleet.CreateTemplateRequest(namespace=NAME, name="desktop", spec=spec)


async def add_to_objects(client: fleet.CyclopsClient, port: int) -> None:
    """What Bellows adds neither upsets the client, nor is lost when it writes."""
    stored("osgymsandboxtemplates", NAME, "desktop", {"spec": {"vmTemplate": {"pod": POD_OPTIONS}}})
    stored("osgymsandboxwarmpools", NAME, NAME, {"spec": {"autoscaling": SPARES}})
    [template] = await client.list_templates(NAME)
    assert template.spec.vm_template.runtime == fleet.RuntimeKind.GVISOR, template
    [pool] = await client.list_pools(NAME)
    assert pool.spec.autoscaling.max_pool_size == 2, pool

    await client.reconcile_template(template_request(port))
    await client.reconcile_pool(pool_request())
    machine = stored("osgymsandboxtemplates", NAME, "desktop")["spec"]["vmTemplate"]
    assert machine["pod"] == POD_OPTIONS, machine
    autoscaling = stored("osgymsandboxwarmpools", NAME, NAME)["spec"]["autoscaling"]
    assert autoscaling.items() >= SPARES.items(), autoscaling


async def call_service(client: fleet.CyclopsClient, sandbox: fleet.Sandbox) -> None:
    request = fleet.HttpRequest(method="POST", url=BASE_URL, headers=[], body=b"[1, 2]")

    async def answer() -> Any:
        reply = await client.service_request(sandbox, "server", "/sum?of=a%20b", request)
        return json.loads(reply.body) if reply.status == 200 else (reply.status, reply.body)

    # The EndpointSlice may lag behind the claim.
    await eventually("the answer", answer, {"path": "/sum?of=a%20b", "body": [1, 2]})


async def share_service(client: fleet.CyclopsClient, sandbox: fleet.Sandbox) -> None:
    request = fleet.CreateSignedServiceUrlRequest(
        sandbox=sandbox, service="server", label="viewer", expires_in_seconds=600
    )
    signed = await client.create_signed_service_url(request)
    assert (signed.claim, signed.sandbox, signed.label) == (sandbox.claim, sandbox.name, "viewer")
    assert [it.id for it in await client.list_signed_service_urls(sandbox)] == [signed.id]

    async with httpx.AsyncClient(timeout=30) as stranger:
        reply = await stranger.get(signed.url)
        assert reply.json() == {"path": "/", "authorization": None}, reply.text
        await client.revoke_signed_service_url(signed)
        assert (await stranger.get(signed.url)).is_client_error
    [revoked] = await client.list_signed_service_urls(sandbox)
    assert revoked.revoked_at is not None, revoked


async def lend_key(client: fleet.CyclopsClient) -> None:
    await client.create_namespace("out-of-scope")
    key = await client.create_user_api_key(fleet.CreateUserApiKeyRequest(name="ci", scope=[NAME]))
    [listed] = await client.list_user_api_keys()
    assert (listed.client_id, listed.name, listed.scope) == (key.client_id, "ci", [NAME]), listed

    user = connect(key.client_id, key.client_secret, key.token_url)
    assert (await user.get_pool(NAME)).metadata.name == NAME
    await expect_refusal(user.list_pools("out-of-scope"), 403)
    await expect_refusal(user.list_user_api_keys(), 403)

    await client.delete_user_api_key(listed.id)
    await expect_refusal(user.get_pool(NAME), 401)
    await client.delete_namespace("out-of-scope")


async def main() -> None:
    client, port = connect(*KEY), start_guest()
    pool = await client.create_pool(pool_request())
    template = await client.create_template(template_request(port))
    assert [it.name for it in await client.list_namespaces()] == [NAME]
    await add_to_objects(client, port)
    print("created")

    claim = await client.create_claim(fleet.CreateClaimRequest(pool=pool, spec=None))
    sandbox = await client.wait_claim(claim)
    status = (await client.get_claim(claim)).status
    assert (status.phase, status.sandbox.name) == ("Bound", sandbox.name), status
    assert [(it.type, it.status) for it in status.conditions] == [("Ready", "True")], status

    async def sizes() -> tuple[int, int]:
        status = (await client.get_pool(NAME)).status
        return status.replicas, status.ready_replicas

    await eventually("the claimed sandbox and a spare", sizes, (2, 1))
    print("claimed")

    await call_service(client, sandbox)
    print("called")
    await share_service(client, sandbox)
    print("shared")
    await lend_key(client)
    print("lent")

    renewed = await client.renew_claim(claim, "2099-01-01T00:00:00Z")
    assert renewed.spec.lifecycle.shutdown_time == "2099-01-01T00:00:00Z", renewed
    print("renewed")

    await client.delete_claim(claim)
    assert await client.list_claims(NAME) == []
    await eventually("both sandboxes are free", sizes, (2, 2))
    print("released")

    await client.delete_template(template)
    await client.delete_pool(pool)
    print("deleted")


if __name__ == "__main__":
    allow_only_bellows()
    asyncio.run(main())
