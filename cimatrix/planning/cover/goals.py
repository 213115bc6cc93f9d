"""The combinations that the points are to hold."""

from collections.abc import Sequence
from itertools import product
from math import prod

from .space import UNSET, Point, TooHard

MOST_COMBINATIONS = 100_000

Group = tuple[int, ...]
Combination = dict[int, int]  # some variables, each with the number of its value


class Goals:
    """Numbers every combination of every group, so that counts and weights are plain lists."""

    def __init__(self, sizes: Sequence[int], groups: list[Group]) -> None:
        if sum(prod(sizes[variable] for variable in group) for group in groups) > MOST_COMBINATIONS:
            raise TooHard
        self.combinations: list[dict[int, int]] = []
        self.group_of: list[int] = []
        self.layouts: list[tuple[int, list[tuple[int, int]]]] = []
        # For a variable: group and stride.
        self.touching: list[list[tuple[int, int]]] = [[] for _ in sizes]
        self.merged: set[int] = set()  # the groups in which several combinations count as one
        self.counted_as: dict[int, int] = {}
        self.ways: dict[int, list[Combination]] = {}
        for number, group in enumerate(groups):
            strides = [
                (variable, prod(sizes[later] for later in group[at + 1 :]))
                for at, variable in enumerate(group)
            ]
            self.layouts.append((len(self.combinations), strides))
            for variable, stride in strides:
                self.touching[variable].append((number, stride))
            self.combinations += [
                dict(zip(group, values, strict=True))
                for values in product(*(range(sizes[one]) for one in group))
            ]
            self.group_of += [number] * (len(self.combinations) - len(self.group_of))

    def number(self, group: int, point: Point) -> int:
        """UNSET where the point leaves a variable of the group unset."""
        number, strides = self.layouts[group]
        for variable, stride in strides:
            if point[variable] == UNSET:
                return UNSET
            number += point[variable] * stride
        return self.counted_as.get(number, number)

    def sort_into(self, group: int, kinds: list[list[Combination]]) -> set[int]:
        """Let each kind count as its first combination. It gives the numbers of all the group's others."""
        others = {number for number, its in enumerate(self.group_of) if its == group}
        for kind in kinds:
            points = ([one.get(at, UNSET) for at in range(len(self.touching))] for one in kind)
            first, *rest = [self.number(group, point) for point in points]
            others.remove(first)
            if rest:
                self.merged.add(group)
                self.counted_as |= dict.fromkeys(rest, first)
                self.ways[first] = kind
        return others

    def held_by(self, point: Point) -> list[int]:
        return [self.number(group, point) for group in range(len(self.layouts))]
