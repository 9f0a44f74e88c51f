"""Runs a few lines of PTX as PTX and as ptxas's machine code, on both engines, at once and late.

The lines find these registers set: `t` is the thread's number, `rank` the block's in its cluster, `first` is
true in thread 0, `s` is the address of the block's shared memory, `bar` that of an mbarrier that expects one
arrival, `g` and `map` are the kernel's arguments of those names, and r0, r1... have the thread's words.
x0 to x7, w0 to w3, h0 to h3, p and q are free."""

import functools
import re
import tempfile
from pathlib import Path

from package import gpusem, np
from support import cuda_tool, run

WAIT = "{ again: mbarrier.try_wait.parity.shared.b64 p, [bar], 0; @!p bra again; }"
SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"
WAYS = [("ptx", {}), ("ptx", {"late": True, "engine": "reference"}), ("sass", {}), ("sass", {"late": True})]
rng = np.random.default_rng(19)

FRAME = """.version 9.0
.target {chip}
.address_size 64
.extern .shared .align 1024 .b8 image[];
.entry k(.param .u64 images, .param .u32 bytes, .param .u64 words, .param .u64 array,
         .param .align 64 .b8 tensor_map[128]) {{
    .shared .align 8 .b64 barrier;
    .reg .b32 r<{count}>, x<8>, t, rank, s, bar, size, at, threads, block;
    .reg .b64 w<4>, g, map, own_image, own_words, place, low, high;
    .reg .b16 h<4>;
    .reg .pred p, q, first;
    mov.u32 t, %tid.x; mov.u32 threads, %ntid.x; mov.u32 block, %ctaid.x; mov.u32 rank, %cluster_ctarank;
    mov.u32 s, image; mov.u32 bar, barrier; setp.eq.u32 first, t, 0;
    ld.param.u64 g, [array]; mov.u64 map, tensor_map; cvta.param.u64 map, map;
    ld.param.u32 size, [bytes]; ld.param.u64 own_image, [images];
    mad.wide.u32 own_image, block, size, own_image;
    ld.param.u64 own_words, [words]; mad.lo.u32 at, block, threads, t;
    mad.wide.u32 own_words, at, {count} * 4, own_words;
    @first mbarrier.init.shared.b64 [bar], 1;
    {copy_in}
    fence.proxy.async; {sync}
    {lines}
    {sync}
    {copy_out}
}}
"""
EACH_CHUNK = """{{ mul.lo.u32 at, t, 16; loop: setp.ge.u32 p, at, size; @p bra done;
    cvt.u64.u32 place, at; add.u64 place, place, own_image; add.u32 x0, s, at;
    ld.{}.v2.b64 {{low, high}}, [{}]; st.{}.v2.b64 [{}], {{low, high}};
    mad.lo.u32 at, threads, 16, at; bra loop; done: }}"""


def listed(first, count, name="r"):
    return "{" + ", ".join(f"{name}{first + i}" for i in range(count)) + "}"


def expect(count):
    return f"@first mbarrier.arrive.expect_tx.shared.b64 _, [bar], {count};"


@functools.cache
def programs(chip, lines, count):
    loads = "".join(f"ld.global.b32 r{i}, [own_words + {4 * i}];" for i in range(count))
    stores = "".join(f"st.global.b32 [own_words + {4 * i}], r{i};" for i in range(count))
    text = FRAME.format(
        chip=chip,
        count=count,
        lines=lines,
        sync=SYNC,
        copy_in=loads + EACH_CHUNK.format("global", "place", "shared", "x0"),
        copy_out=stores + EACH_CHUNK.format("shared", "x0", "global", "place"),
    )
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "k.ptx"), Path(folder, "k.cubin")
        source.write_text(text)
        run(cuda_tool("ptxas"), "-arch", chip, source, "-o", cubin)
        return {"ptx": gpusem.Program(text.encode()), "sass": gpusem.Program(cubin)}


class Launch:
    """`shared` has a row of bytes for each block, and `words` one of 32-bit words for each block and thread.
    `g` is the array of `map` by default."""

    def __init__(
        self, chip, lines, *, shared=None, words=None, g=None, map=None, blocks=1, threads=32, **options
    ):
        self.shared = (
            np.zeros((blocks, 16), np.uint8) if shared is None else shared.view(np.uint8).reshape(blocks, -1)
        )
        self.words = np.zeros((blocks, threads, 1), np.uint32) if words is None else np.asarray(words)
        self.words = np.broadcast_to(self.words.astype(np.uint32), (blocks, threads, self.words.shape[-1]))
        self.g = (
            g if g is not None else map.array if isinstance(map, gpusem.TensorMap) else np.zeros(4, np.uint32)
        )
        self.programs = programs(chip, lines, self.words.shape[-1])
        self.map, self.options = map or bytes(128), {"cluster": blocks, "limit": 10**7} | options

    def run(self, code, **options):
        """What shared memory, the words and `g` hold afterwards."""
        shared, words, before = self.shared.copy(), self.words.copy(), self.g.copy()
        g = np.uint64(0) if isinstance(self.map, gpusem.TensorMap) else self.g
        arguments = shared, np.uint32(shared.shape[1]), words, g, self.map
        try:
            self.programs[code].launch(
                "k", *words.shape[:2], *arguments, shared=shared.shape[1], **self.options | options
            )
            return shared, words, self.g.copy()
        finally:
            self.g[...] = before


def every_way(*arguments, ways=WAYS, **options):
    launch = Launch(*arguments, **options)
    first, *others = (launch.run(code, **more) for code, more in ways)
    for way, other in zip(ways[1:], others, strict=True):
        for name, x, y in zip(["shared", "words", "g"], first, other, strict=True):
            np.testing.assert_array_equal(x.view(np.uint8), y.view(np.uint8), f"{name} differs under {way}")
    return first


def refused(message, *arguments, ways=WAYS, **options):
    """Each way ends with an error that matches the message."""
    launch = Launch(*arguments, **options)
    for code, more in ways:
        try:
            launch.run(code, **more)
        except gpusem.Error as error:
            assert re.search(message, str(error), re.S), error
        else:
            raise AssertionError(f"no error under {code, more}")


def random_bytes(*shape):
    return rng.integers(0, 256, shape, np.uint8)


def swizzle(offsets, span, atom=16):
    """The manual's tables of 5.5.7: an atom's place in its line of 128 bytes, xor the line's number."""
    return offsets ^ offsets // 128 % (span // atom) * atom if span else offsets
