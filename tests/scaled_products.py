"""Block-scaled products with the results that NVIDIA's rules give."""

import functools
import random

import matrix_rules as rules


class Product:
    """Random operands, and what the rule makes of them. A sparse A keeps the first half of each 4 cells."""

    def __init__(self, types, k, block, is_sparse, shape, seed=1):
        (self.a_type, self.b_type, self.scale_type), (rows, columns, depth) = types, shape
        self.k, self.block, self.is_fp4 = k, block, k >> is_sparse > 32
        cell, generator, blocks = 1 + self.is_fp4, random.Random(seed), -(-depth // block)
        self.kept = [i for i in range(-(-depth // k) * k) if not is_sparse or i // cell % 4 < 2]

        def draw(name, height, width, spread):
            return [[rules.random_bits(generator, name, spread) for _ in range(width)] for _ in range(height)]

        self.a = [
            [x * (i in self.kept) for i, x in enumerate(row)] for row in draw(self.a_type, rows, depth, 7)
        ]
        self.b, self.c = draw(self.b_type, depth, columns, 7), draw("f32", rows, columns, 12)
        self.scale_a, self.scale_b = (
            draw(self.scale_type, rows, blocks, 9),
            draw(self.scale_type, blocks, columns, 9),
        )
        # A block of zeros with a huge scale, which must not decide the alignment.
        self.a[0][:block], self.scale_a[0][0] = [0] * block, 0x7E if self.scale_type == "e4m3" else 200

    def element(self, i, j):
        def scale(k):
            sign = 0x7F if self.scale_type == "e4m3" else 0xFF
            own = self.scale_a[i][k // self.block], self.scale_b[k // self.block][j]
            return rules.decode(self.scale_type, own[0] & sign) * rules.decode(self.scale_type, own[1] & sign)

        bits = self.c[i][j]
        for first in range(0, len(self.b), self.k):
            ks = [k for k in self.kept if first <= k < min(first + self.k, len(self.b))]
            pairs = [
                (rules.decode(self.a_type, self.a[i][k]), rules.decode(self.b_type, self.b[k][j])) for k in ks
            ]
            c = rules.decode("f32", bits)
            if self.is_fp4:
                bits = rules.fp4(pairs, [scale(k) for k in ks[::16]], c)
            else:
                bits = rules.mxfp8([a * b * scale(k) for k, (a, b) in zip(ks, pairs, strict=True)], c)
        return bits

    @functools.cached_property
    def expected(self):
        return [[self.element(i, j) for j in range(len(self.c[0]))] for i in range(len(self.c))]
