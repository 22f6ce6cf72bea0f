"""Random streams, each decided by a key and a replication or block number alone."""

import hashlib
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

# States are made in bulk: a SeedSequence for each replication would cost more than a small study.
_STATES_PER_HASH = 128


class WatchedGenerator(np.random.Generator):
    """Tells whether it was asked for a draw. One such as `binomial(1, 0)` moves no generator."""

    was_asked = False

    def __getattribute__(self, name: str) -> Any:
        if not name.startswith("_") and name not in ("bit_generator", "was_asked"):
            self.was_asked = True
        return super().__getattribute__(name)


class Streams(ISpawnableSeedSequence):
    """One reusable generator, which can be put at the start of any stream."""

    def __init__(self) -> None:
        self._key = b""
        self._chunk = -1
        self._states = np.ones((1, 4), np.uint64)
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
        self._key = hashlib.sha256("\n".join(map(str, names)).encode()).digest()
        self._chunk = -1

    def at(self, number: int) -> np.random.Generator:
        chunk, place = divmod(number, _STATES_PER_HASH)
        if chunk != self._chunk:
            message = self._key + chunk.to_bytes(8, "little")
            content = hashlib.shake_128(message).digest(_STATES_PER_HASH * 32)
            self._chunk = chunk
            self._states = np.frombuffer(content, "<u8").reshape(-1, 4)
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
