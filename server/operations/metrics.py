"""What a process counts, for Prometheus. No label takes a value that a player or a creator chose."""

from collections.abc import Mapping
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector, generate_latest
from prometheus_client import disable_created_metrics as _disable_created
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.parser import text_string_to_metric_families

from ...shared.settings import TICK_S
from .status import NodeStatus

_disable_created()  # type: ignore[no-untyped-call]
_REGISTRY = CollectorRegistry()
ProcessCollector(registry=_REGISTRY)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"wayfare_{name}", meaning, labels, registry=_REGISTRY)


def _histogram(name: str, meaning: str, *buckets: float) -> Histogram:
    return Histogram(f"wayfare_{name}", meaning, buckets=buckets, registry=_REGISTRY)


TICK_SECONDS = _histogram("tick_seconds", "CPU time in one tick's period", 0.001, 0.002, 0.004, 0.008, 0.016, TICK_S)
SKIPPED_TICKS = _counter("skipped_ticks", "Ticks that were too late to run")
JOINS = _counter("joins", "Hellos, by whether they were admitted, redirected or refused, and why", "outcome")
SAVE_SECONDS = _histogram("save_seconds", "Time to commit a change set", 0.002, 0.01, 0.05, 0.25, 1, 5)
SAVE_FAILURES = _counter("save_failures", "Commits that failed")
LEASES_LOST = _counter("leases_lost", "Times that the node found itself fenced")
RULES_FAULTS = _counter("rules_faults", "Errors in creators' rules")
RESPONSES = _counter("responses", "HTTP responses, by the class of their status", "status")

_GAUGES = {
    "ready": "Whether the node takes players",
    "saving": "Whether its changes reach the database",
    "has_store": "Whether the store of worlds answers",
    "players": "Players connected",
    "rooms": "Rooms open",
    "load": "The share of a core that its rooms take",
    "compiled": "Whether its rooms run on the compiled kernels",
}


class _Families(NamedTuple):
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


def exposition(status: NodeStatus) -> bytes:
    """This process's metrics, in Prometheus's text format."""
    gauges = (GaugeMetricFamily(f"wayfare_{name}", text, getattr(status, name)) for name, text in _GAUGES.items())
    return generate_latest(_Families([*gauges, *_REGISTRY.collect()]))


def merged(expositions: Mapping[int, bytes | None]) -> bytes:
    """Several workers' metrics as one, each sample labelled with its worker. None is one that did not answer."""
    up = GaugeMetricFamily("wayfare_worker_up", "Whether the worker answered", labels=["worker"])
    families: dict[str, Metric] = {up.name: up}
    for worker, text in expositions.items():
        up.add_metric([str(worker)], text is not None)
        for family in text_string_to_metric_families((text or b"").decode()):
            for sample in family.samples:
                sample.labels["worker"] = str(worker)
            if (first := families.setdefault(family.name, family)) is not family:
                first.samples += family.samples
    return generate_latest(_Families(list(families.values())))
