"""Valid arguments for every operation, with fresh records to act on.

The tenancy test and the timing benchmark both walk the registry with these, so a new operation
that needs an id fails them until it is listed here.
"""

import itertools

from stash.dispatch.registry import operations

_numbers = itertools.count(100)


class Samples:
    """`call` is `async (operation, **arguments) -> result`. Records are made in `namespace`."""

    def __init__(self, call, namespace="/"):
        self.call = call
        self.namespace = namespace

    async def arguments(self, name):
        given = self._plain(name)
        for argument, make in self._needs(name).items():
            given[argument] = await make()
        return {"id": given["id"]} if name == "purge" else given

    def _plain(self, name):
        fields = operations()[name].arguments.model_fields
        number = next(_numbers)
        required = {
            "content": f"The Atlas-{number} service listens on port {number}.",
            "items": [{"content": f"Job QX-{number}-{each} passed."} for each in range(10)],
            "query": "Which port does the Atlas service listen on?",
            "focus": "The Atlas rollout",
            "slug": f"{self.namespace.rstrip('/')}/team-{number}",
            "name": f"key-{number}",
            "reason": "The disk was full.",
            "lesson": "Check the disk first.",
            "verification_plan": "Read the logs.",
            "relation": "related",
            "user": f"user-{number}@example.test",
        }
        given = {
            key: required[key] for key in required if key in fields and fields[key].is_required()
        }
        return given | {key: self.namespace for key in ("namespace", "namespaces") if key in fields}

    def _needs(self, name):
        needs = {
            "abandon_goal complete_goal": {"id": self.goal},
            "create_goal list_goals": {"parent_id": self.goal},
            "create_failure list_failures": {"goal_id": self.goal},
            "delete_failure": {"id": self.failure},
            "confirm_hypothesis reject_hypothesis test_hypothesis": {"id": self.hypothesis},
            "create_hypothesis": {"source_fact_ids": self.fact},
            "create_causal_link": {"cause_id": self.fact, "effect_id": self.fact},
            "list_causal_links trace_causal_chain": {"fact_id": self.fact},
            "list_previews": {"ids": self.fact},
            "list_entities": {"name": self.entity},
            "list_mentions": {"entity": self.entity},
            "link_facts": {"source_id": self.fact, "target_id": self.fact},
            "audit correct explain forget purge requeue": {"id": self.fact},
            "pin": {"id": self.fact},
            "dismiss_standing": {"id": self.pinned},
            "resolve_contradiction": {"id": self.contradiction},
            "list_updates": {"record_id": self.fact},
            "resolve_update": {"id": self.update, "resolution": self.dismissed},
            "restore": {"id": self.forgotten},
            "list_decisions undo": {"id": self.correction},
            "revoke_key": {"name": self.key},
            "export_pack": {"namespaces": self.small_namespace},
            "import_pack": {"pack": self.pack},
            "rollback": {"id": self.imported},
        }
        return next((made for names, made in needs.items() if name in names.split()), {})

    async def _create(self, name, **more):
        return await self.call(name, **self._plain(name), **more)

    async def goal(self):
        return (await self._create("create_goal"))["id"]

    async def failure(self):
        return (await self._create("create_failure"))["id"]

    async def hypothesis(self):
        return (await self._create("create_hypothesis"))["id"]

    async def entity(self):
        return "Atlas"

    async def key(self):
        return str((await self._create("create_key"))["id"])

    async def fact(self):
        return (await self.call("confirm_hypothesis", id=await self.hypothesis()))["fact"]["id"]

    async def contradiction(self):
        ends = {"source_id": await self.fact(), "target_id": await self.fact()}
        await self.call("link_facts", **ends, relation="contradicts")
        found = await self.call("list_contradictions", namespaces=self.namespace)
        return max(contradiction["id"] for contradiction in found)

    async def pinned(self):
        return (await self._create("remember", pinned=True))["id"]

    async def update(self):
        await self._create("remember", replaces=[await self.fact()])
        found = await self.call("list_updates", namespaces=self.namespace, status="all")
        return max(update["id"] for update in found)

    async def dismissed(self):
        return "dismissed"

    async def correction(self):
        return (await self._create("correct", id=await self.fact()))["id"]

    async def forgotten(self):
        episode_id = (await self._create("remember"))["id"]
        await self.call("forget", id=episode_id)
        return episode_id

    async def small_namespace(self):
        source = Samples(self.call, self._plain("create_namespace")["slug"])
        await source.fact()
        return source.namespace

    async def pack(self):
        return (await self.call("export_pack", namespaces=await self.small_namespace()))["pack"]

    async def imported(self):
        return (await self._create("import_pack", pack=await self.pack()))["id"]
