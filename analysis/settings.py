"""Folders and limits, each changed through one environment variable."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from . import budget
from .errors import InputError

# The folder that holds `assets` and `data`: the package in a wheel, the checkout in a clone.
SHIPPED = Path(__file__).resolve().parents[1]
_BYTES_PER_VALUE = 8  # single precision, and one working copy


@dataclass(frozen=True)
class Limit:
    variable: str
    default: float
    unit: str

    @property
    def value(self) -> float:
        text = os.environ.get(self.variable, self.default)
        try:
            return float(text)
        except ValueError:
            raise InputError(f"{self.variable} is '{text}'. Set it to a number of {self.unit}.") from None

    def check(self, amount: float, what: str, mend: str = "") -> None:
        """Refuse an amount past the limit, before any work is spent on it."""
        if amount > self.value:
            raise InputError(self.refusal(amount, what, mend))

    def refusal(self, amount: float, what: str, mend: str) -> str:
        advice = f"{mend}, or raise" if mend else "Raise"
        return (
            f"{what} comes to {amount:,.0f} {self.unit}, past the limit of {self.value:,.0f}. "
            f"{advice} the environment variable {self.variable}."
        )


class MemoryLimit(Limit):
    """A limit on all running work together. Its `default` is a share of the machine's memory."""

    @property
    def value(self) -> float:
        return super().value if self.variable in os.environ else self.default * budget.machine_mb()

    def check(self, amount: float, what: str, mend: str = "") -> None:
        """Claim `amount` MB before allocating it. The work queues if others hold too much."""
        budget.claim(amount, self.value, self.refusal(amount, what, mend))


class ArrayLimit(Limit):
    def check(self, amount: float, what: str, mend: str = "") -> None:
        """Refuse too many values, and claim the memory for them."""
        super().check(amount, what, mend)
        MEMORY_MB.check(amount * _BYTES_PER_VALUE / 1e6, what, mend)


CACHE_MB = Limit("SPIKELENS_CACHE_MB", 2_000, "MB")
LOADED_MB = Limit("SPIKELENS_LOADED_MB", 500, "MB")
UPLOAD_MB = Limit("SPIKELENS_MAX_UPLOAD_MB", 2_000, "MB")
DECOMPRESSED_MB = Limit("SPIKELENS_MAX_DECOMPRESSED_MB", 8_000, "MB")
MEMORY_MB = MemoryLimit("SPIKELENS_MEMORY_MB", 0.5, "MB of memory")
CELLS = ArrayLimit("SPIKELENS_MAX_CELLS", 1_000_000_000, "values")
BINS = Limit("SPIKELENS_MAX_BINS", 100_000, "bins")


def home_folder() -> Path:
    """Where what users make is kept: uploads, saved views and fetched data."""
    return Path(os.environ.get("SPIKELENS_HOME") or platformdirs.user_data_dir("spikelens"))


def cache_folder() -> Path:
    return Path(os.environ.get("SPIKELENS_CACHE_DIR") or platformdirs.user_cache_dir("spikelens"))
