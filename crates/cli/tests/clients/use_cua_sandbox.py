"""Takes a pool through its whole life with cua-sandbox, and prints each step that held."""

import asyncio
from datetime import UTC, datetime, timedelta

from surroundings import IMAGE, allow_only_bellows, start_guest, stored

NAME = "sandbox-pool"


async def main() -> None:
    # Imported only now, so that the import cannot call anybody either.
    import cua_sandbox as cua

    image = cua.Image.from_registry(IMAGE)
    pool = await cua.Pool.apply(image, name=NAME, cpu=1, memory_mb=128)
    # Pool.apply always asks for port 8000, which on this machine may be another's.
    machine = (
        cua.VmTemplateBuilder()
        .container_disk_image(IMAGE)
        .services([cua.SandboxService(name="server", target_port=start_guest(), protocol=None)])
    )
    spec = cua.OsGymSandboxTemplateSpec(vm_template=machine.build())
    await cua.Template.reconcile(cua.CreateTemplateRequest(namespace=NAME, name=NAME, spec=spec))
    print("created")

    async with pool.claim(name="mine") as sandbox:
        assert (
            stored("osgymsandboxclaims", NAME, "mine")["status"]["sandbox"]["name"] == sandbox.name
        )
        print("claimed")

        assert (await sandbox.shell.run("uname -a")).stdout == "uname -a"
        reply = await sandbox.services.request("server", method="GET", path="/page?n=1")
        assert reply.json() == {"path": "/page?n=1", "authorization": None}, reply.text
        print("called")

        earliest = datetime.now(UTC) + timedelta(minutes=30)
        await sandbox.keep_alive(minutes=30)
        lifecycle = stored("osgymsandboxclaims", NAME, "mine")["spec"]["lifecycle"]
        assert datetime.fromisoformat(lifecycle["shutdownTime"]) >= earliest, lifecycle
        print("renewed")

        pool = await cua.Pool.apply(image, name=NAME, replicas=2, cpu=1, memory_mb=256)
        assert (await cua.Pool.get(NAME)).resource.spec.replicas == 2
        machine = stored("osgymsandboxtemplates", NAME, NAME)["spec"]["vmTemplate"]
        assert (machine["memory"], machine["runtime"]) == ("256Mi", "kubevirt"), machine
        same = await cua.Sandbox.from_dict(sandbox.to_dict())
        assert (same.name, (await same.shell.run("id")).stdout) == (sandbox.name, "id")
        await same.disconnect()
        print("applied again")

    assert stored("osgymsandboxclaims", NAME, "mine") is None
    print("released")

    await pool.delete()
    print("deleted")


if __name__ == "__main__":
    allow_only_bellows()
    asyncio.run(main())
