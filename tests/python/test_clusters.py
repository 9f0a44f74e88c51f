"""Clusters, their shared memory, and bulk copies."""

import pytest
from package import gpusem, ml_dtypes, np
from small_kernels import SYNC, WAIT, WAYS, Launch, every_way, expect, programs, random_bytes, refused, rng

on_each_chip = pytest.mark.parametrize("chip", ["sm_90a", "sm_100a", "sm_120a"])
NEXT_BLOCK = "add.u32 x7, rank, 1; mov.u32 x6, %cluster_nctarank; rem.u32 x7, x7, x6;"
THERE = NEXT_BLOCK + "mapa.shared::cluster.u32 x1, s, x7; mapa.shared::cluster.u32 x2, bar, x7;"
SIGNALS = "mbarrier::complete_tx::bytes"


@on_each_chip
def test_a_block_reaches_its_neighbours_memory(chip):
    lines = f"""{THERE}
        mad.lo.u32 x3, t, 4, x1; ld.shared::cluster.u32 r0, [x3];
        cvt.u64.u32 w0, s; cvta.shared.u64 w0, w0; mapa.u64 w0, w0, x7; mad.wide.u32 w1, t, 4, w0;
        ld.u32 r1, [w1 + 128]; getctarank.u64 r2, w0; getctarank.shared::cluster.u32 r3, x1;
        mov.u32 r4, %clusterid.x; mov.u32 r5, %nclusterid.x; mov.u32 r6, %cluster_ctaid.x;
        isspacep.shared::cluster p, w0; isspacep.shared::cta q, w0;
        selp.u32 r7, 1, 0, p; @q add.u32 r7, r7, 2;
        elect.sync r8|p, 0xffffffff; selp.u32 r9, 1, 0, p;
        {SYNC}
        red.shared::cluster.add.u32 [x1], t; st.u32 [w1 + 128], rank;"""
    before = rng.integers(0, 1000, (2, 3, 64), np.uint32)
    shared, words, _ = every_way(chip, lines, shared=before, words=[0] * 10, blocks=6, cluster=3)
    words, ranks = words.reshape(2, 3, 32, 10), np.arange(3)[:, None]
    neighbours = np.roll(before, -1, 1)
    wanted = neighbours[..., :32], neighbours[..., 32:], (ranks + 1) % 3, (ranks + 1) % 3
    wanted += np.arange(2)[:, None, None], 2, ranks, 1, 0, np.arange(32) == 0
    np.testing.assert_array_equal(words, np.stack(np.broadcast_arrays(*wanted), -1))
    before[..., 0] += sum(range(32))
    before[..., 32:] = (ranks - 1) % 3
    np.testing.assert_array_equal(shared.view(np.uint32), before.reshape(6, 64))


@on_each_chip
@pytest.mark.parametrize(
    ("name", "one", "dtype"),
    [
        ("u64", "1", np.uint64),
        ("f64", "1.0", np.float64),
        ("f32", "1.0", np.float32),
        ("noftz.bf16x2", "x5", ml_dtypes.bfloat16),
    ],
)
def test_generic_atomics_reach_own_and_other_blocks(chip, name, one, dtype):
    """Half of each warp adds to each block. ptxas has a loop for the block's own memory only."""
    result = "w1" if "64" in name else "x2"
    lines = f"""cvt.u64.u32 w0, s; cvta.shared.u64 w0, w0; and.b32 x1, t, 1; mapa.u64 w0, w0, x1;
        mov.b32 x5, 0x3f80; atom.add.{name} {result}, [w0], {one};"""
    assert every_way(chip, lines, blocks=2)[0].view(dtype)[:, 0].tolist() == [32, 32]


@on_each_chip
def test_stores_and_reductions_tell_an_mbarrier(chip):
    lines = f"""{THERE} {expect(32 * (16 + 4 + 4))}
        mad.lo.u32 x3, t, 16, x1;
        st.async.shared::cluster.{SIGNALS}.v4.b32 [x3], {{r0, r1, r2, r3}}, [x2];
        red.async.relaxed.cluster.shared::cluster.{SIGNALS}.add.u32 [x1 + 512], r0, [x2];
        red.async.relaxed.cluster.shared::cluster.{SIGNALS}.min.s32 [x1 + 516], r1, [x2];
        {WAIT} ld.shared.u32 r0, [s + 512];"""
    sent = rng.integers(0, 2**32, (2, 32, 4), np.uint32)
    shared, words, _ = every_way(chip, lines, shared=np.zeros((2, 132), np.uint32), words=sent, blocks=2)
    sums = sent[::-1, :, 0].sum(1, np.uint32)
    assert shared[:, :512].tobytes() == sent[::-1].tobytes()
    assert shared.view(np.uint32)[:, 128].tolist() == sums.tolist() == words[:, 31, 0].tolist()
    assert shared.view(np.int32)[:, 129].tolist() == sent.view(np.int32)[::-1, :, 1].min(1).tolist()


@on_each_chip
def test_bulk_copies_pass_data_round_a_cluster(chip):
    """From global memory to a block, on to the next block, and back."""
    lines = f"""{THERE} {expect(2 * 1040)} mad.wide.u32 w0, rank, 1040, g;
        add.u32 x3, s, 1040;
        @first cp.async.bulk.shared::cluster.global.{SIGNALS} [s], [w0], 1040, [bar];
        add.u32 x1, x1, 1040; add.u32 x4, s, 2080;
        @first cp.async.bulk.shared::cluster.shared::cta.{SIGNALS} [x1], [x4], 1040, [x2];
        {WAIT}
        @first cp.async.bulk.global.shared::cta.bulk_group [w0], [x3], 1040;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    before, g = random_bytes(3, 3, 1040), random_bytes(3, 1040)
    shared, _, after = every_way(chip, lines, shared=before, g=g, blocks=3)
    passed = np.roll(before[:, 2], 1, 0)
    np.testing.assert_array_equal(shared, np.hstack([g, passed, before[:, 2]]))
    np.testing.assert_array_equal(after, passed)


def test_a_long_bulk_copy():
    size = 20000
    lines = f"""{expect(size)} @first cp.async.bulk.shared::cluster.global.{SIGNALS} [s], [g], {size}, [bar];
        {WAIT}"""
    g = random_bytes(size)
    np.testing.assert_array_equal(every_way("sm_90a", lines, shared=np.zeros_like(g), g=g)[0][0], g)


def test_a_thread_that_drops_out_is_not_awaited_in_later_phases():
    lines = """@!first bra done; mbarrier.init.shared.b64 [s], 2;
        mbarrier.arrive_drop.shared.b64 _, [s];
        mbarrier.test_wait.parity.shared.b64 p, [s], 0; selp.u32 r0, 1, 0, p;
        mbarrier.arrive.shared.b64 _, [s];
        mbarrier.test_wait.parity.shared.b64 p, [s], 0; selp.u32 r1, 1, 0, p;
        mbarrier.arrive.shared.b64 _, [s];
        mbarrier.test_wait.parity.shared.b64 p, [s], 1; selp.u32 r2, 1, 0, p;
        done:"""
    assert every_way("sm_90a", lines, words=[0] * 3)[1][0, 0].tolist() == [0, 1, 1]


@pytest.mark.parametrize("code", ["ptx", "sass"])
def test_ranks_run_along_x_then_y_then_z(code):
    lines = """mov.u32 x1, %ctaid.z; mov.u32 x2, %ctaid.y; mad.lo.u32 x1, x1, 6, x2;
        mad.lo.u32 x1, x1, 2, block; mad.wide.u32 w0, x1, 4, g; st.global.u32 [w0], rank;"""
    ranks, program = np.full((4, 6, 2), 99, np.uint32), programs("sm_90a", lines, 1)[code]
    arguments = np.zeros(16, np.uint8), np.uint32(0), np.zeros(2, np.uint32), ranks, bytes(128)
    program.launch("k", (2, 6, 4), 1, *arguments, cluster=(2, 2, 2))
    np.testing.assert_array_equal(ranks, np.tile(np.arange(8).reshape(2, 2, 2), (2, 3, 1)))


@pytest.mark.parametrize("chip", ["sm_90a", "sm_100a"])
def test_a_multicast_reaches_the_blocks_of_its_mask(chip):
    lines = f"""setp.ne.u32 q, rank, 2; selp.u32 x1, 64, 0, q; {expect("x1")} mov.b16 h0, 0b1011;
        setp.eq.and.u32 q, rank, 1, first;
        @q cp.async.bulk.shared::cluster.global.{SIGNALS}.multicast::cluster [s], [g], 64, [bar], h0;
        {WAIT}"""
    before, g = random_bytes(4, 64), random_bytes(64)
    np.testing.assert_array_equal(
        every_way(chip, lines, shared=before, g=g, blocks=4)[0], [g, g, before[2], g]
    )


def test_a_mask_of_bytes_and_a_bulk_clearing():
    lines = f"""mov.b16 h0, 0x80f1;
        @first cp.async.bulk.global.shared::cta.bulk_group.cp_mask [g], [s], 48, h0;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; {SYNC}
        @first st.bulk.weak.shared::cta [s + 8], 24, 0;"""
    before, g = random_bytes(48), random_bytes(48)
    shared, _, after = every_way("sm_100a", lines, shared=before, g=g)
    np.testing.assert_array_equal(after, np.where(0x80F1 >> np.arange(48) % 16 & 1, before, g))
    np.testing.assert_array_equal(shared[0], np.where(np.isin(np.arange(48), range(8, 32)), 0, before))


TYPES = {
    "u32": np.uint32,
    "s32": np.int32,
    "u64": np.uint64,
    "s64": np.int64,
    "b32": np.uint32,
    "b64": np.uint64,
}
TYPES |= {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
REDUCTIONS = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
}


def operands(name, *shape):
    dtype = np.dtype(TYPES[name])
    values = rng.standard_normal(shape) if "f" in name else rng.integers(-6, 6, shape)
    return values.astype(dtype)


@pytest.mark.parametrize("chip", ["sm_90a", "sm_100a"])
@pytest.mark.parametrize("to", ["global", "cluster"])
def test_bulk_reductions(chip, to):
    names = "add.u32 add.s32 add.u64 min.u32 max.s32 inc.u32 dec.u32 and.b32 or.b32 xor.b32".split()
    if to == "global":
        names += "min.s64 max.u64 and.b64 xor.b64 min.f16 max.bf16".split()
        names += "add.noftz.f16 add.noftz.bf16 add.f32 add.f64".split()
        line = "global.shared::cta.bulk_group.{} [g + {at}], [s + {at}], 576;"
        end = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
    else:
        line = f"shared::cluster.shared::cta.{SIGNALS}.{{}} [x1 + {{at}}], "
        line += f"[s + {{at}} + {576 * len(names)}], 576, [x2];"
        end = expect(576 * len(names)) + WAIT
    lines = "".join(
        "@first cp.reduce.async.bulk." + line.format(name, at=576 * i) for i, name in enumerate(names)
    )
    pairs = [
        operands(name.split(".")[-1], 2, 576)[:, : 576 // np.dtype(TYPES[name.split(".")[-1]]).itemsize]
        for name in names
    ]
    old, new = (np.concatenate([pair[i].view(np.uint8) for pair in pairs]) for i in range(2))
    if to == "global":
        found = every_way(chip, lines + end, shared=new, g=old)[2]
    else:
        found = every_way(chip, THERE + lines + end, shared=np.array([[old, new]] * 2), blocks=2)[0][1]
    for i, (name, pair) in enumerate(zip(names, pairs, strict=True)):
        wanted = REDUCTIONS[name.split(".")[0]](*pair)
        np.testing.assert_array_equal(found[576 * i :][:576].view(pair.dtype), wanted, name)


@pytest.mark.parametrize("chip", ["sm_100a", "sm_120a"])
def test_no_cluster_is_cancelled(chip):
    lines = f""".reg .b128 response; {expect(16)}
        @first clusterlaunchcontrol.try_cancel.async.shared::cta.{SIGNALS}.b128 [s], [bar];
        {WAIT} ld.shared.b128 response, [s];
        clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, response; selp.u32 r0, 1, 2, p;"""
    assert (every_way(chip, lines, shared=np.full(16, 255, np.uint8))[1] == 2).all()


@pytest.mark.parametrize(
    ("copy", "wait"),
    [
        ("cp.async.cg.shared.global [s], [g], 16; cp.async.commit_group;", "cp.async.wait_group 0;"),
        (
            "cp.async.cg.shared.global [s], [g], 16;",
            "cp.async.mbarrier.arrive.noinc.shared.b64 [bar];" + WAIT,
        ),
        (f"cp.async.bulk.shared::cluster.global.{SIGNALS} [s], [g], 16, [bar]; {expect(16)}", WAIT),
    ],
)
def test_a_missing_wait_reads_old_data_when_work_ends_late(copy, wait):
    for code in ("ptx", "sass"):
        found = [
            Launch("sm_90a", f"{copy} {each} ld.shared.u32 r0, [s];", g=np.full(4, 7, np.uint32), threads=1)
            .run(code, late=late)[1]
            .item()
            for each, late in [(wait, True), ("", False), ("", True)]
        ]
        assert found == [7, 7, 0]


@pytest.mark.parametrize("code", ["ptx", "sass"])
def test_a_late_wait_leaves_as_many_groups_undone_as_it_allows(code):
    lines = "".join(
        f"cp.async.cg.shared.global [s + {16 * i}], [g], 16; cp.async.commit_group;" for i in range(3)
    )
    lines += "cp.async.wait_group 1;" + "".join(f"ld.shared.u32 r{i}, [s + {16 * i}];" for i in range(3))
    launch = Launch("sm_90a", lines, shared=np.zeros(48, np.uint8), words=[0] * 3, g=np.full(4, 7, np.uint32))
    assert (launch.run(code, late=True)[1] == [7, 7, 0]).all()


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (
            expect(32) + f"@first cp.async.bulk.shared::cluster.global.{SIGNALS} [s], [g], 16, [bar];" + WAIT,
            r"mbarrier at .* 0 arrivals and 16 bytes.*(try_wait|TRYWAIT)",
        ),
        (WAIT, r"mbarrier at .* 1 arrivals and 0 bytes.*(try_wait|TRYWAIT)"),
        ("mapa.shared::cluster.u32 x1, s, 2; ld.shared::cluster.u32 r0, [x1];", "rank 2"),
        (
            "add.u32 x1, r0, 8; @first cp.async.bulk.global.shared::cta.bulk_group [g], [s], x1;",
            "multiple of 16",
        ),
        ("@first cp.async.bulk.global.shared::cta.bulk_group [g], [s], 32;", "(cp.async.bulk|UBLKCP)"),
    ],
)
def test_misuse_names_its_cause(lines, message):
    refused(message, "sm_90a", lines, blocks=2, ways=WAYS[:2] if "multiple" in message else WAYS)


def test_clusters_divide_the_grid():
    with pytest.raises(gpusem.Error, match="cluster"):
        Launch("sm_90a", "", blocks=3, cluster=2).run("ptx")


def test_late_work_that_piles_up_is_done_without_a_wait():
    lines = """mov.u32 x1, 0; more: cp.async.cg.shared.global [s], [g], 16;
        add.u32 x1, x1, 1; setp.lt.u32 p, x1, 2000; @p bra more; ld.shared.u32 r0, [s];"""
    assert (Launch("sm_90a", lines, g=np.full(4, 7, np.uint32)).run("ptx", late=True)[1] == 7).all()
