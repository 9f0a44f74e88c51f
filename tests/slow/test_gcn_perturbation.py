"""The access sets say exactly which registers take part in a GCN instruction's evaluation."""

import ctypes as c
import functools
import random
import re
from array import array

import pytest
from support import (
    GENERATIONS,
    GRADE,
    IS_THOROUGH,
    LANE_MASK,
    LATER_CHIPS,
    NATIVE,
    RDNA,
    SCALAR_UNIT,
    SCHEDULE,
    WAVE64,
    Lanes,
    Target,
    gpusem,
    library,
)

LANES = 64
CHIPS = GENERATIONS + LATER_CHIPS + WAVE64
# Variants that read a register to no effect.
IDLE_READS = [
    r"_cmp\w*_(f|t|tru)_",  # comparisons that never or always hold
    r"_(mov|swap)rel.*: m0",  # it picks the register, which is the caller's to do
    r"^s_setreg.*MODE\).*: mode",  # all of it is replaced
    r"^v_trig_preop.*: v4",  # only the exponent counts
    # As LLVM has it, these read MODE, though none of its fields can show in the result.
    r"^v_(cmp\w*_[ou]_f|cube(id|sc|tc)|m.._legacy|trig_preop|cvt_([iu]\d+_f|f64_[iu]|f32_f16|pkrtz)).*: mode",
    r"^[sv]_(cmp_[ou]_f|cvt_(\w*norm_|f32_bf16|pk_[iu]16_f32|\w*f32_[bf][fp][468])).*: mode",
    r"^s_(cvt_([iu]32_f32|(hi_)?f32_f16)|floor|rndne|trunc|ceil).*: mode|^v_s_\w+f32.*: mode",
    r"^v_pk_mov_b32.*: v[59]",  # op_sel takes the low words
    r"^v_(s_|s?mfma|s?wmma).*: exec",  # LLVM has it, though they run whatever it is
    r"^v_s?mfma.*: mode|^v_s?wmma.*: mode|dot[24].*: mode",
    r"^v_mbcnt_hi.*: v4",  # in a wave of 32
    r"^v_bitop3_b\d+ [^:]*: ",  # the truth table is 0
]


@functools.cache
def noise(name, seed):
    """A word for each lane. A scalar register is the first of them."""
    words = array("I", random.Random(f"{name} {seed}").randbytes(4 * LANES))
    return array("I", [words[0] & 1]) * LANES if name == "scc" else words


def names_of(slot):
    return [name.decode() for name in (slot.name, slot.high_name) if name]


def is_vector(name):
    return re.fullmatch(r"[av]\d+", name)


class Wave(dict):
    """The registers that were set. The others hold noise."""

    def __init__(self, registers, seed=0):
        super().__init__(registers)
        self.seed = seed

    def __missing__(self, name):
        return noise(name, self.seed)

    def mask(self, names):
        return sum(self[name][0] << 32 * half for half, name in enumerate(names))

    def copy_of(self, slot):
        if slot.kind == LANE_MASK:
            return [array("I", [self[name][0] for name in names_of(slot)])]
        return [array("I", self[name]) for name in names_of(slot)]

    def results(self, insn):
        """The registers that evaluation stores to."""
        copies = [[self.copy_of(slot) for slot in slots] for slots in (insn.inputs, insn.outputs)]

        def place(slot, arrays):
            low, *high = (words.buffer_info()[0] for words in arrays)
            return low, 4 if is_vector(names_of(slot)[0]) else 0, *high

        places = [
            (Lanes * len(slots))(*map(place, slots, arrays))
            for slots, arrays in zip((insn.inputs, insn.outputs), copies)
        ]
        is_scalar = insn.attribute(SCHEDULE) == SCALAR_UNIT
        mask = c.c_uint64(-1 if is_scalar else self.mask(["exec_lo", "exec_hi"]))
        assert library().gpusem_eval_lanes(insn.handle, NATIVE, *places, insn.lanes, mask) == 0
        return {
            name: arrays[0][half]
            if slot.kind == LANE_MASK
            else arrays[half][: insn.lanes if is_vector(name) else 1]
            for slot, arrays in zip(insn.outputs, copies[1])
            for half, name in enumerate(names_of(slot))
        }


def filled(insn, batch):
    """Batches differ in EXEC too: all lanes, some, or those of one half."""
    cases = insn.cases(LANES, seed=batch + 1, first=[1 << 30, 0, 64 * batch][min(batch, 2)])
    wave = Wave({}, batch)
    for half, name in enumerate(["exec_lo", "exec_hi"]):
        wave[name] = array("I", [[-1, wave[name][0], -half][batch % 3] % 2**32]) * LANES
    for slot, column in zip(insn.inputs, zip(*cases)):
        if slot.kind != LANE_MASK:
            wave |= {
                name: array("I", [v >> 32 * i & 0xFFFFFFFF for v in column])
                for i, name in enumerate(names_of(slot))
            }
    return wave


@functools.cache
def evaluated_forms(chip, seed):
    """Each with what `regs` says of it."""
    evaluated = [insn for insn in Target(chip).variants(seed) if insn.attribute(GRADE)]
    listed = gpusem("regs", "-t", chip, stdin="\n".join(insn.text for insn in evaluated)).stdout.splitlines()
    # A random hwreg() is seldom MODE, so up to three forms with one are only described.
    assert len(evaluated) >= (1175 if chip == "gfx803" else 770)
    for insn in evaluated:
        insn.lanes = 32 if chip in RDNA else 64
    return [
        (i, *(names.split() for names in line.split("\t")[1:]))
        for i, line in zip(evaluated, listed, strict=True)
    ]


def instructions(chip, seed):
    """From gfx9, without those that have the same text and sets on an earlier one of these chips."""
    earlier = CHIPS[len(GENERATIONS) : CHIPS.index(chip)]
    seen = {
        (insn.text, insn.lanes, *map(str, sets))
        for each in earlier
        for insn, *sets in evaluated_forms(each, seed)
    }
    return [
        (insn, *sets)
        for insn, *sets in evaluated_forms(chip, seed)
        if (insn.text, insn.lanes, *map(str, sets)) not in seen
    ]


@pytest.mark.parametrize("chip", CHIPS)
def test_nothing_outside_the_sets_takes_part(chip):
    seeds = range(3) if chip in GENERATIONS or IS_THOROUGH else [0]
    for insn, reads, writes in [each for seed in seeds for each in instructions(chip, seed)]:
        wave = filled(insn, 0)
        results = wave.results(insn)
        assert set(results) == set(writes), insn.text
        # An inactive lane keeps its old value, which is no read.
        active = wave.mask(["exec_lo", "exec_hi"])
        elsewhere = Wave({name: wave[name] for name in reads}, seed=99).results(insn)
        for name in writes:
            lanes = [n for n in range(insn.lanes) if active >> n & 1] if is_vector(name) else None
            ours, theirs = ([r[name][n] for n in lanes] if lanes else r[name] for r in (results, elsewhere))
            assert ours == theirs or lanes == [], insn.text


def can_change_a_result(insn, name):
    for batch in range(60):
        wave = filled(insn, batch)
        results = wave.results(insn)
        others = [noise(name, batch + 100), array("I", [0]) * LANES, filled(insn, batch + 1)[name]]
        # Equal sources.
        others += [wave[other] for slot in insn.inputs for other in names_of(slot)]
        if any(Wave(wave | {name: other}, batch).results(insn) != results for other in others):
            return True
    return False


@pytest.mark.parametrize("chip", CHIPS if IS_THOROUGH else GENERATIONS + LATER_CHIPS)
def test_every_read_can_change_a_result(chip):
    tried = [
        (insn, name)
        for insn, reads, _ in instructions(chip, 0)
        for name in reads
        if not re.search("|".join(IDLE_READS), f"{insn.text}: {name}")
    ]
    assert len(tried) >= {"gfx600": 3200, "gfx700": 3200, "gfx803": 4700}.get(chip, 1)
    idle = [f"{insn.text}: {name}" for insn, name in tried if not can_change_a_result(insn, name)]
    assert not idle, "\n".join(idle)
