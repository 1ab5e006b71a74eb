"""An external gRPC cloud provider in front of the emulated machines.

Usage: server.py FOLDER PORT CLOUD_PORT SETTINGS. It prints each call as a line of JSON. What it
does not answer itself goes to the cloud as one line of JSON, and comes back as another.
"""

import asyncio
import collections
import importlib
import json
import sys
from pathlib import Path

import grpc
import grpc_tools
from google.protobuf import json_format, message_factory
from grpc_tools import protoc

FOLDER, PORT, CLOUD_PORT = sys.argv[1:4]
SETTINGS = json.loads(sys.argv[4])
IS_OLDER = SETTINGS.get("older", False)


def compile_protocol():
    includes = [Path(__file__).parent, Path(grpc_tools.__file__).parent / "_proto"]
    flags = [f"-I{folder}" for folder in includes] + [f"--python_out={FOLDER}"]
    if protoc.main(["protoc", *flags, "provider.proto"]) != 0:
        sys.exit("provider.proto does not compile")
    sys.path.append(FOLDER)
    return importlib.import_module("provider_pb2")


pb = compile_protocol()
cache = {}
undelivered = collections.Counter()


class Failure(Exception):
    """A status code's name, and a message."""


def declined():
    return Failure("UNKNOWN", "Not implemented") if IS_OLDER else Failure("UNIMPLEMENTED", "no")


async def ask_cloud(method, request):
    reader, writer = await asyncio.open_connection("127.0.0.1", CLOUD_PORT)
    try:
        writer.write(json.dumps({"method": method, **request}).encode() + b"\n")
        reply = json.loads(await reader.read())
    finally:
        writer.close()
    if "code" in reply:
        raise Failure(reply["code"], reply["message"])
    return reply


async def ask_cache(method, request):
    """With `caches`, only Refresh renews an answer."""
    key = (method, request["id"])
    if key not in cache or not SETTINGS.get("caches"):
        cache[key] = await ask_cloud(method, request)
    return cache[key]


async def instances(request):
    listed = (await ask_cache("NodeGroupNodes", request)).get("instances", [])
    if SETTINGS.get("shouts") == request["id"]:
        listed = [{**first, "id": first["id"].upper()} for first in listed[:1]] + listed[1:]
    if SETTINGS.get("placeholders"):
        error = {"errorCode": "Unfulfillable", "errorMessage": "no capacity", "errorClass": 1}
        status = {"instanceState": "CREATING", "errorInfo": error}
        prefix = f"aws:///zone/i-placeholder-{request['id']}"
        count = undelivered[request["id"]]
        listed = listed + [{"id": f"{prefix}-{n}", "status": status} for n in range(count)]
    return {"instances": listed}


async def template(request):
    if SETTINGS.get("no_templates"):
        raise declined()
    node = await ask_cloud("NodeGroupTemplateNodeInfo", request)
    if not node:
        return {}
    for amounts in ("capacity", "allocatable"):
        node["status"][amounts] = {k: {"string": v} for k, v in node["status"][amounts].items()}
    node = json_format.ParseDict(node, pb.Node(), ignore_unknown_fields=True)
    if IS_OLDER:
        return pb.Template(nodeInfo=node)
    return pb.Template(nodeBytes=node.SerializeToString())


def price(request):
    if "prices" not in SETTINGS:
        raise declined()
    start, end = ("startTime", "endTime") if IS_OLDER else ("startTimestamp", "endTimestamp")
    hours = (getattr(request, end).seconds - getattr(request, start).seconds) / 3600
    return {"price": SETTINGS["prices"][request.node.name] * hours}


async def answer(method, message):
    request = json_format.MessageToDict(message)
    print(json.dumps({"method": method, **request}), flush=True)
    group = request.get("id")
    if "denies" in SETTINGS:
        raise Failure(SETTINGS["denies"], "who are you?")
    match method:
        case "Refresh":
            cache.clear()
        case "NodeGroups":
            groups = (await ask_cloud(method, request))["nodeGroups"]
            debug = "x" * SETTINGS.get("padding", 0)
            return {"nodeGroups": [{**group, "debug": debug} for group in groups]}
        case "NodeGroupNodes":
            return await instances(request)
        case "NodeGroupTargetSize":
            size = (await ask_cache(method, request))["targetSize"]
            return {"targetSize": size + undelivered[group]}
        case "NodeGroupTemplateNodeInfo":
            return await template(request)
        case "PricingNodePrice":
            return price(message)
        case "NodeGroupGetOptions":
            if group not in SETTINGS.get("options", {}):
                raise declined()
            return {"options": SETTINGS["options"][group]}
        case "NodeGroupIncreaseSize" if group in SETTINGS.get("never_delivers", []):
            undelivered[group] += message.delta
        case "NodeGroupDecreaseTargetSize":
            if SETTINGS.get("placeholders") or not 0 < -message.delta <= undelivered[group]:
                raise Failure("UNKNOWN", "that would delete machines")
            undelivered[group] += message.delta
        case "NodeGroupDeleteNodes" if "i-placeholder" in message.nodes[0].providerID:
            undelivered[group] -= len(message.nodes)
        case _:
            return await ask_cloud(method, request)
    return {}


def handler(method):
    request_type = message_factory.GetMessageClass(method.input_type)
    reply_type = message_factory.GetMessageClass(method.output_type)

    async def handle(request, context):
        try:
            reply = await answer(method.name, request)
        except Failure as failure:
            code, message = failure.args
            await context.abort(grpc.StatusCode[code], message)
        return json_format.ParseDict(reply, reply_type()) if isinstance(reply, dict) else reply

    return grpc.unary_unary_rpc_method_handler(
        handle, request_type.FromString, reply_type.SerializeToString
    )


async def serve():
    service = pb.DESCRIPTOR.services_by_name["CloudProvider"]
    handlers = {method.name: handler(method) for method in service.methods}
    name = SETTINGS.get("service", service.full_name)
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler(name, handlers)])
    address = f"127.0.0.1:{PORT}"
    if tls := SETTINGS.get("tls"):
        key, cert, cacert = (Path(tls[file]).read_bytes() for file in ("key", "cert", "cacert"))
        server.add_secure_port(address, grpc.ssl_server_credentials([(key, cert)], cacert, True))
    else:
        server.add_insecure_port(address)
    await server.start()
    print("serving", flush=True)
    await server.wait_for_termination()


asyncio.run(serve())
