"""Checks requests and replies against the discovery document that comes with Google's library."""

import json
import re
from functools import cache

import jsonschema
from googleapiclient.discovery_cache import get_static_doc

DOCUMENT = json.loads(get_static_doc("youtube", "v3"))
METHODS = [method for group in DOCUMENT["resources"].values() for method in group.get("methods", {}).values()]
SCOPE = "https://www.googleapis.com/auth/youtube"


def method_for(verb, path):
    for method in METHODS:
        protocols = method.get("mediaUpload", {}).get("protocols", {})
        # Google's libraries send both kinds of upload to the simple path.
        wanted = protocols["simple"]["path"] if protocols else f"/{method['path']}"
        if (method["httpMethod"], wanted) == (verb, path):
            return method
    raise AssertionError(f"The API has no {verb} {path}.")


def check_request(method, query, body):
    known = DOCUMENT["parameters"] | method["parameters"]
    assert SCOPE in method["scopes"], "It needs another scope."
    assert query.keys() <= known.keys(), f"Unknown parameters: {query.keys() - known.keys()}"
    for name, about in known.items():
        assert name in query or not about.get("required"), f"{name} is required."
        if name in query:
            allowed = about.get("enum") or (
                ["true", "false"] if about["type"] == "boolean" else [query[name]]
            )
            assert query[name] in allowed, f"{name} may not be {query[name]}."
    parts = query["part"].split(",") if "part" in query else []
    for part in parts:
        assert f"`{part}`" in known["part"]["description"], f"It has no part {part}."
    assert (body is not None) == ("request" in method), "It has a body that it should not, or lacks one."
    if body is not None:
        _validator(method["request"]["$ref"], method["id"]).validate(body)
        assert body.keys() - {"id"} <= set(parts), "Each part of the body must be named in `part`."


def check_reply(method, reply):
    if "response" in method:
        _validator(method["response"]["$ref"]).validate(reply)


@cache
def _validator(name, request_id=None):
    return jsonschema.Draft7Validator(_schema({"$ref": name}, request_id))


def _schema(node, request_id=None):
    """As JSON Schema. In a request, nothing may be set that only YouTube sets."""
    if "$ref" in node:
        return _schema(DOCUMENT["schemas"][node["$ref"]], request_id)
    if node["type"] == "array":
        return {"type": "array", "items": _schema(node["items"], request_id)}
    if "properties" not in node:
        return {name: node[name] for name in ("type", "enum") if name in node and node[name] != "any"}
    properties = {
        name: field
        for name, field in node["properties"].items()
        if not (request_id and name != "id" and _is_youtubes_own(field))
    }
    return {
        "type": "object",
        "properties": {name: _schema(field, request_id) for name, field in properties.items()},
        "additionalProperties": False,
        "required": [name for name, field in properties.items() if _is_required(field, request_id)],
    }


def _is_youtubes_own(field):
    return field.get("readOnly") or re.search("^Output only|field is read-only", field.get("description", ""))


def _is_required(field, request_id):
    """`cdn.format` is still marked so, although its description says that it is ignored."""
    is_marked = request_id in field.get("annotations", {}).get("required", ())
    return is_marked and not field.get("description", "").startswith("Deprecated")
