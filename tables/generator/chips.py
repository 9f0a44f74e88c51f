"""Targets, groups of them, and what a line of the tables says for each. A set of targets is a bit mask."""

from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar, cast

from .lines import EVERY_CHIP, NONE, Attribute, Attributes, TableError, Usage

LIMITS = ("since", "until", "only")
Answer = TypeVar("Answer")
MOST_TARGETS = 64  # the bits of a target_set


class Chips:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self.targets: list[str] = []
        self.groups: dict[str, int] = {}
        self.is_closed = False  # a mask has been made, which would miss a further target
        self.answers: dict[Hashable, list[tuple[int, object]]] = {}

    @property
    def all(self) -> int:
        return (1 << len(self.targets)) - 1

    def add_target(self, where: str, name: str) -> None:
        if name in self.targets or name in self.groups:
            raise TableError(where, f"'{name}' is defined already")
        if self.is_closed:
            raise TableError(where, "targets come before groups of chips and before values keyed by chip")
        if len(self.targets) == MOST_TARGETS:
            raise TableError(where, f"an instruction set has at most {MOST_TARGETS} targets")
        self.targets.append(name)

    def _named(self, where: str, name: str) -> int:
        if name in self.groups:
            self.usage.use(("chips", name))
            return self.groups[name]
        # An RDNA chip's name stands for both its wave sizes.
        meant = [name.removesuffix(":wave32")] if ":" in name else [name, f"{name}:wave64"]
        if meant[0] not in self.targets:
            raise TableError(where, f"unknown target '{name}'")
        return sum(1 << self.targets.index(each) for each in meant if each in self.targets)

    def _between(self, where: str, first: str, last: str) -> int:
        """From the first target of one to the last of the other. Either end may be open."""
        low = self._named(where, first) if first else 1
        high = self._named(where, last) if last else self.all
        mask = -(low & -low) & (1 << high.bit_length()) - 1
        if not mask:
            raise TableError(where, f"'{last}' comes before '{first}'")
        return mask

    def mask(self, where: str, text: str) -> int:
        """Of a list such as `sm_80,sm_90..sm_103,sm_120_family`."""
        self.is_closed = True
        mask = 0
        for item in text.split(",") if text != NONE else ():
            first, dots, last = item.partition("..")
            mask |= self._between(where, first, last) if dots else self._named(where, item)
        return mask

    def limit(self, attributes: Attributes) -> int:
        """The targets that every `since=`, `until=` and `only=` among them allows."""
        mask = self.all
        for each in attributes:
            if each.key in LIMITS:
                self.usage.use_attribute(each)
                ends = {"since": f"{each.value}..", "until": f"..{each.value}"}
                mask &= self.mask(each.where, ends.get(each.key, each.value))
        return mask

    def keyed(self, attributes: Attributes) -> Attributes:
        """One line's attributes with their `chips`. A value for some chips replaces an earlier one there."""
        found: list[Attribute] = []
        for each in attributes:
            chips = each.written.partition("@")[2]
            if chips and each.key in LIMITS:
                raise TableError(each.where, f"'{each.key}' cannot be keyed by chip")
            mask = self.mask(each.where, chips) if chips else EVERY_CHIP
            found = [old._replace(chips=old.chips & ~mask) if old.key == each.key else old for old in found]
            if any(old.key == each.key and not old.chips & self.all for old in found):
                raise TableError(each.where, f"'{each.written}' hides an earlier '{each.key}' of this line")
            found.append(each._replace(chips=mask))
        return tuple(found)


class Chip:
    """One target, which stands for all that would have given the same answers so far: `alike`."""

    def __init__(self, chips: Chips, among: int) -> None:
        self.chips = chips
        self.bit = among & -among
        self.alike = among

    def is_in(self, mask: int) -> bool:
        is_member = bool(mask & self.bit)
        self.alike &= mask if is_member else ~mask
        return is_member

    def has(self, attributes: Attributes) -> bool:
        """Whether the thing with these attributes exists here."""
        return not self.bit or self.is_in(self.chips.limit(attributes))

    def select(self, attributes: Attributes) -> Attributes:
        """Those that hold here. The caller has to use or refuse each key but the variables."""
        kept = tuple(each for each in attributes if each.chips == EVERY_CHIP or self.is_in(each.chips))
        self.chips.usage.used.update((each.where, each.written) for each in kept if each.key[0] != "$")
        return kept

    def remembered(self, question: Hashable, work: Callable[[], Answer]) -> Answer:
        """The result of work that depends on the question and on this chip alone, done once for a class."""
        answers = self.chips.answers.setdefault(question, [])
        for mask, known in answers:
            if mask & self.bit:
                self.alike &= mask
                return cast(Answer, known)
        among, self.alike = self.alike, self.chips.all
        answer = work()
        answers.append((self.alike, answer))
        self.alike &= among
        return answer


def classes(chips: Chips, among: int) -> Iterator[Chip]:
    """A chip for each class of targets that the caller's questions to it do not tell apart."""
    while True:
        chip = Chip(chips, among)
        yield chip
        among &= ~chip.alike
        if not among:
            return
