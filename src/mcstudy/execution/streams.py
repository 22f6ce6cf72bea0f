"""Random streams, each decided by a key and a replication or block number alone."""

import hashlib
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

# States are made in bulk: a SeedSequence for each replication would cost more than a small study.
_STATES_PER_HASH = 128


class Streams(ISpawnableSeedSequence):
    """One reusable generator, which can be put at the start of any stream."""

    def __init__(self) -> None:
        self._key, self._chunk, self._states = b"", -1, np.ones((1, 4), np.uint64)
        self._words = {"state": self._states[0]}
        self._state: Any = {
            "bit_generator": "SFC64",
            "state": self._words,
            "has_uint32": 0,
            "uinteger": 0,
        }
        self._children: np.random.SeedSequence | None = None
        self._bits = np.random.SFC64(self)  # type: ignore[arg-type]
        self._rng = np.random.Generator(self._bits)

    def select(self, *names: object) -> None:
        self._key, self._chunk = hashlib.sha256("\n".join(map(str, names)).encode()).digest(), -1

    def at(self, number: int) -> np.random.Generator:
        chunk, place = divmod(number, _STATES_PER_HASH)
        if chunk != self._chunk:
            message = self._key + chunk.to_bytes(8, "little")
            content = hashlib.shake_128(message).digest(_STATES_PER_HASH * 32)
            self._chunk, self._states = chunk, np.frombuffer(content, "<u8").reshape(-1, 4)
        self._words["state"] = self._states[place]
        self._bits.state = self._state
        self._children = None
        return self._rng

    @property
    def was_used(self) -> bool:
        has_moved = (self._bits.state["state"]["state"] != self._words["state"]).any()
        return self._children is not None or bool(has_moved)

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return self._sequence().generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> list[Any]:
        return self._sequence().spawn(n_children)

    def _sequence(self) -> np.random.SeedSequence:
        if self._children is None:
            self._children = np.random.SeedSequence(self._words["state"].tolist())
        return self._children

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of the generator, as scikit-learn makes, gets an ordinary seed sequence."""
        return np.random.SeedSequence, (self._words["state"].tolist(),)


def seed_global_generators(rng: np.random.Generator) -> None:
    words = rng.bit_generator.random_raw(4).astype("<u8")
    np.random.seed(words[:2].view("<u4"))
    random.seed(words[2:].tobytes())


class GlobalGenerators:
    """Makes `np.random.*` and `random.*` reproducible, at no cost to a study that avoids them.

    Seeding them takes longer than a small replication. So they are only watched, against twins
    with the same seed, until a study uses one; from then on they are seeded before every call.
    """

    _TWIN_SEED = 2_718_281_828

    def __init__(self) -> None:
        self.in_use = False
        self._twins = np.random.RandomState(self._TWIN_SEED), random.Random(self._TWIN_SEED)
        np.random.seed(self._TWIN_SEED)
        random.seed(self._TWIN_SEED)
        self._states_after: dict[str, dict[Any, Any]] = {}

    def came_into_use(self) -> bool:
        if self.in_use:
            return False
        now = np.random.random(), random.random()
        self.in_use = now != (self._twins[0].random(), self._twins[1].random())
        return self.in_use

    def seeding(
        self,
        call: Callable[[int, Any], Any],
        name: str,
        key: tuple[Any, ...],
        refuse: Callable[[], None],
    ) -> Callable[[int, Any], Any]:
        """Wrap a call of a stream number and data. It is refused if it reseeds to a constant."""
        if not self.in_use:
            return call
        streams = Streams()
        streams.select(*key, "global")
        seen = self._states_after.setdefault(name, {})

        def seeded(number: int, data: Any) -> Any:
            seed_global_generators(streams.at(number))
            result = call(number, data)
            if len(seen) < 16:
                for state in (np.random.get_state()[1][1:3].tobytes(), random.getstate()[1][1:3]):  # type: ignore[index]
                    if seen.setdefault(state, (key, number)) != (key, number):
                        refuse()
            return result

        return seeded
