"""One Ray actor on each of the cluster's GPUs, which holds the only session there."""

from __future__ import annotations

import pickle
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import ray
from ray.exceptions import RayActorError

from saltic.distributed.tasks import LOOK_EVERY_S, RETRIES, result_of, total
from saltic.errors import PictureError
from saltic.jobs.annotation_worker import AnnotationWorker, Findings, Model
from saltic.records import Pixels, silent

_THREADS = 4  # so that the GPU is not idle while a picture's blobs are worked out


# It reserves no core, or on a node with only one it would wait for ever for pictures to be decoded.
@ray.remote(num_cpus=0, num_gpus=1, max_concurrency=_THREADS)  # type: ignore[call-overload]
class _Embedder:
    def __init__(self, pickled_worker: bytes) -> None:
        self._worker: AnnotationWorker = pickle.loads(pickled_worker)

    def prepare(self) -> None:
        self._worker.embedder.prepare(silent)

    def embed(
        self, decoded: Sequence[Mapping[Model, Pixels] | PictureError]
    ) -> list[Findings | PictureError]:
        examine = self._worker.examine
        return [each if isinstance(each, PictureError) else examine(each) for each in decoded]


class GpuEmbedders:
    """Keeps an embedder on every GPU, however many come and go, and gives them work in turn."""

    def __init__(self, pickled_worker: ray.ObjectRef[bytes]) -> None:
        self._pickled_worker = pickled_worker
        self._ready: deque[Any] = deque()
        self._actor_of: dict[ray.ObjectRef[Any], Any] = {}
        self._starting: list[ray.ObjectRef[Any]] = []
        self._losses = 0

    def has_one_ready(self) -> bool:
        """Start those that are missing. A GPU that another job holds never gets any work."""
        for _ in range(int(total("GPU")) - len(self._ready) - len(self._starting)):
            actor = _Embedder.remote(self._pickled_worker)  # type: ignore[attr-defined]
            self._starting.append(prepared := actor.prepare.remote())
            self._actor_of[prepared] = actor
        timeout_s = 0 if self._ready else LOOK_EVERY_S
        started, self._starting = ray.wait(self._starting, timeout=timeout_s)
        for prepared in started:
            actor = self._actor_of[prepared]
            if not self.has_lost(prepared):
                result_of(prepared)
                self._ready.append(actor)
        return bool(self._ready)

    def submit(self, decoded: ray.ObjectRef[Any]) -> ray.ObjectRef[Any]:
        """Have the next embedder take a batch of pictures, once those have been decoded."""
        self._ready.rotate()
        call: ray.ObjectRef[Any] = self._ready[0].embed.remote(decoded)
        self._actor_of[call] = self._ready[0]
        return call

    def has_lost(self, call: ray.ObjectRef[Any]) -> bool:
        """Whether a finished call is one to an embedder that died, and should be made again."""
        if (actor := self._actor_of.pop(call, None)) is None:
            return False
        try:
            ray.get(call)
        except RayActorError:
            if actor in self._ready:
                self._ready.remove(actor)
            self._losses += actor not in self._actor_of.values()
            return self._losses <= RETRIES
        except ray.exceptions.RayError:
            pass  # for `result_of` to report
        return False

    def close(self) -> None:
        """Give the GPUs back."""
        for actor in {*self._ready, *self._actor_of.values()}:
            ray.kill(actor)
