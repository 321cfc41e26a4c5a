"""The workers' figures for Prometheus. They are kept in PostgreSQL, so any process serves them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from stash.domain.paths import ROOT
from stash.knowledge import backlog
from stash.runtime import Runtime
from stash.store.progress import TURN_BUCKETS, Progress, totals

# The oldest namespaces have a label each, so that a namespace keeps the one that it has.
_LABELLED = 50
_OTHERS = "other"

_COUNTERS = {
    "consolidation_events_read": ("episodes_read", "Episodes read."),
    "consolidation_facts_created": ("facts_created", "Facts created."),
    "consolidation_facts_deduplicated": ("facts_deduplicated", "Repeats of a known fact."),
    "consolidation_relationships_created": ("relationships_found", "Relationships created."),
    "consolidation_llm_calls": ("llm_calls", "Chat calls, retries included."),
    "consolidation_errors": ("errors", "Provider outages, parked records and other failures."),
}

Groups = Mapping[str, Sequence[Progress]]


async def collect(runtime: Runtime) -> list[Metric]:
    groups: defaultdict[str, list[Progress]] = defaultdict(list)
    for place, progress in enumerate(await backlog.read(runtime, [ROOT])):
        groups[progress.namespace if place < _LABELLED else _OTHERS].append(progress)
    async with runtime.database.connect() as connection:
        workers = await connection.value("progress.workers")
        calls_today = await connection.value("progress.calls_today")
    cap = runtime.settings.reasoner_daily_calls
    tallies = {label: totals(members) for label, members in groups.items()}
    return [
        *_counters(tallies),
        _durations(tallies),
        *_backlog(groups),
        GaugeMetricFamily("stash_workers", "Workers that are running.", workers),
        GaugeMetricFamily("stash_llm_calls_today", "Chat calls since midnight UTC.", calls_today),
        GaugeMetricFamily("stash_llm_daily_cap", "Chat calls allowed in a day.", cap),
    ]


def _counters(tallies: Mapping[str, Counter[str]]) -> Iterator[Metric]:
    for name, (tally, description) in _COUNTERS.items():
        family = CounterMetricFamily(name, description, labels=["namespace"])
        for label, counted in tallies.items():
            family.add_metric([label], counted[tally])
        yield family
    tokens = CounterMetricFamily("stash_llm_tokens", "Chat tokens.", labels=["namespace", "kind"])
    for label, counted in tallies.items():
        for kind in ("prompt", "completion"):
            tokens.add_metric([label, kind], counted[f"{kind}_tokens"])
    yield tokens
    stages = CounterMetricFamily("stash_stage_seconds", "Time in each stage.", labels=["stage"])
    for tally, seconds in sorted(sum(tallies.values(), Counter()).items()):
        if tally.startswith("seconds:"):
            stages.add_metric([tally.removeprefix("seconds:")], seconds)
    yield stages


def _durations(tallies: Mapping[str, Counter[str]]) -> Metric:
    family = HistogramMetricFamily(
        "consolidation_duration_seconds", "A worker's turns in a namespace.", labels=["namespace"]
    )
    for label, counted in tallies.items():
        buckets = [(str(bound), counted[f"turns:{bound}"]) for bound in TURN_BUCKETS]
        family.add_metric([label], [*buckets, ("+Inf", counted["turns"])], counted["seconds"])
    return family


def _backlog(groups: Groups) -> list[Metric]:
    pending, age, parked, last_run = gauges = [
        GaugeMetricFamily(name, description, labels=["namespace"])
        for name, description in (
            ("stash_backlog_episodes", "Episodes not yet embedded and through every stage."),
            ("stash_backlog_age_seconds", "How long the oldest of them has waited."),
            ("stash_parked_records", "Records that consolidation gave up on."),
            ("stash_last_run_timestamp_seconds", "When the last run ended."),
        )
    ]
    for label, members in groups.items():
        pending.add_metric([label], sum(each.pending for each in members))
        age.add_metric([label], max(each.pending_seconds for each in members))
        parked.add_metric([label], sum(each.parked for each in members))
        if ends := [each.last_run_at for each in members if each.last_run_at]:
            last_run.add_metric([label], max(ends).timestamp())
    return list(gauges)
