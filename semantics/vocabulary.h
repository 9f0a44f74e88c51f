/* The operations that every instruction set's tables map onto, and their attributes. Both engines
 * implement this file and share nothing else.
 *
 * The table generator reads it: a field `x` of sem_op whose comment names an enumeration is the table
 * attribute `x=`, and takes that enumeration's names in lower case, without the prefix. */
#ifndef SEM_VOCABULARY_H
#define SEM_VOCABULARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Inputs are a, b, c, e, then more; the result is d. A carry or a predicate is the last input or output. */
enum sem_code {
    SEM_CODE_NONE, /* described, not evaluated */

    SEM_CODE_IADD,      /* a + b + carry */
    SEM_CODE_ISUB,      /* a + ~b + carry, where no carry input counts as 1 */
    SEM_CODE_IMAD,      /* a part of a * b, + c if there is one, + carry */
    SEM_CODE_ADD3,      /* a + b + c + two carries; the other outputs say whether that reaches 2^32 and 2^33.
                         * With 64 bits it has no carries */
    SEM_CODE_SHIFT_ADD, /* a `part` of c:a << e, inverted if `negate_product`, + b + carry; a signed a needs
                           no c */
    SEM_CODE_IDIV,      /* toward zero; by zero gives all ones */
    SEM_CODE_IREM,      /* with the sign of a; by zero gives all ones */
    SEM_CODE_IABS,      /* of a, or of a - b once that has wrapped */
    SEM_CODE_INEG,
    SEM_CODE_IMIN, /* here and in IMAX, a second output says whether a is picked and differs from b */
    SEM_CODE_IMAX,
    /* The `function` of a and b: a sum, which wraps unless it is clamped, or MIN. Then the minimum with c, if
     * there is one. Each minimum is a maximum where e is zero. `negate_product` negates a, and
     * `negate_addend` b. */
    SEM_CODE_DPX,
    SEM_CODE_SAD,          /* |a - b| + c */
    SEM_CODE_SAD_ELEMENTS, /* c + (the sum of |a - b| over elements of type `piece`) << scale */
    SEM_CODE_SAD_WINDOWS,  /* the same on bytes, for four windows of a; each sum goes onto a `piece` of e:c */
    SEM_CODE_AVERAGE,      /* of each byte of a and b, and the low bit of that of c */
    SEM_CODE_DOT,          /* c + the products of a's elements with a part of b's */
    SEM_CODE_FLOAT_DOT,    /* c + the products of the floats in two words, by `accumulation` */
    SEM_CODE_PACK_SATURATE, /* c, a, b from the top down, a and b clamped to type d */

    SEM_CODE_LOGIC,       /* `table` of a, b, c; a second output is (d != 0) combined with a predicate */
    SEM_CODE_LOGIC_PAIR,  /* `table` and `second_table` of three predicates */
    SEM_CODE_GATHER_BITS, /* a, where bit `scale` + i is predicate i if `table` has bit i */
    SEM_CODE_SPREAD_BITS, /* predicate i is bit i of a */
    SEM_CODE_IS_ZERO,     /* a == 0 */
    SEM_CODE_POPCOUNT,    /* of a, or of a & c; + b */
    SEM_CODE_CLZ,
    SEM_CODE_FIND_TOP, /* the highest bit that differs from the sign; all ones if none, and a flag if any */
    SEM_CODE_FIND_LOW, /* the lowest set bit; all ones if none */
    SEM_CODE_WHOLE_QUADS, /* four ones for each four bits that are not all zero */
    SEM_CODE_QUAD_MASK,   /* as WHOLE_QUADS, with one bit for each four */
    SEM_CODE_FIND_NTH, /* the c-th set bit of a from bit b, downward if c < 0; all ones if none. INT32_MIN as
                          c gives 0 */
    SEM_CODE_REVERSE,
    SEM_CODE_EXTRACT, /* c bits of a from bit b */
    SEM_CODE_INSERT,  /* a into b, at bit c, for e bits */
    SEM_CODE_EXTEND,  /* the low b bits of a */
    SEM_CODE_MASK,    /* b ones from bit a */
    SEM_CODE_SHIFT_LEFT,
    SEM_CODE_SHIFT_RIGHT,
    SEM_CODE_FUNNEL_LEFT,   /* the high word of b:a << c */
    SEM_CODE_FUNNEL_RIGHT,  /* the low word of b:a >> c */
    SEM_CODE_PAIR_LEFT,     /* a `part` of c:a << b, with the count limited by the type `pair` */
    SEM_CODE_PAIR_RIGHT,    /* as PAIR_LEFT but to the right, shifting in that type's sign */
    SEM_CODE_PERMUTE,       /* four bytes of b:a, chosen by c */
    SEM_CODE_PERMUTE_BYTES, /* each byte of c picks: 0-7 of b:a, 8-11 a half's sign, 12 zero, or else ones */

    SEM_CODE_MOVE,        /* the inputs joined, lowest first, and cut into the outputs */
    SEM_CODE_SELECT,      /* c ? a : b */
    SEM_CODE_SELECT_SIGN, /* c >= 0 ? a : b */
    SEM_CODE_COMPARE,     /* true is all ones, or 1.0; a second output has the inverse or element 1. With a
                           * fourth input, that is the outcome where a == b, unless the relation is constant */
    SEM_CODE_COMPARE_EXTREME, /* whether min or max picks a; a second output, whether both are NaN */
    SEM_CODE_CHECK_DIVISION,  /* whether the exponents of a / b are outside the range that needs no scaling */
    SEM_CODE_CLASSIFY,
    SEM_CODE_CLASS_MASK, /* b's bit for a's class: signalling NaN, quiet NaN, then -inf up to +inf */
    SEM_CODE_PICK,       /* a if the `relation` holds, else b */
    /* The min, median or max (`rank`) of two or three integers or floats, with -0 < +0. It goes from the
     * left, passes over a quiet NaN, and takes a signalling one unless `keeps_signalling`. With `nan_wins` it
     * takes the first NaN. With any NaN, the median is the min. */
    SEM_CODE_RANK,

    SEM_CODE_FADD,
    SEM_CODE_FSUB,
    SEM_CODE_FMUL,
    SEM_CODE_FMA,
    SEM_CODE_FDIV,
    SEM_CODE_RCP,
    SEM_CODE_SQRT,
    SEM_CODE_FABS, /* a NaN keeps its sign, here and in FNEG */
    SEM_CODE_FNEG,
    SEM_CODE_COPYSIGN, /* b with the sign of a */
    SEM_CODE_FMIN,     /* of two or three inputs; -0 < +0 */
    SEM_CODE_FMAX,

    /* `curve` on the special-function unit. With no coefficients, all five give the true function's value,
     * rounded to nearest even. */
    SEM_CODE_SFU,         /* the unit alone: angles are in revolutions, and only f16 has subnormals */
    SEM_CODE_SFU_SCALED,  /* with argument and result scaled around the unit's lack of subnormals */
    SEM_CODE_SFU_RADIANS, /* after a multiplication by 1 / 2 pi */
    SEM_CODE_SFU_DIVIDE,  /* a * RCP(b), both scaled if b is subnormal, or with `full_range` if 1 / b is */
    SEM_CODE_SFU_REFINED, /* RSQ of an f64's high word, and one step of third order */

    SEM_CODE_CONVERT,        /* every element of every source, packed with the first source on top */
    SEM_CODE_ROUND_INTEGRAL, /* float to the same float type */

    /* AMD's float helpers. */
    SEM_CODE_MAD,          /* FMUL, then FADD */
    SEM_CODE_LIGHTING_MUL, /* FMUL, but the lowest finite number unless c > 0 and b is above that number */
    SEM_CODE_LDEXP,        /* a * 2^b; for f16, the low half of b */
    SEM_CODE_FREXP, /* the significand in [0.5, 1), or if d is an integer the exponent that goes with it */
    SEM_CODE_FRACT, /* a - floor(a), kept below 1 */
    SEM_CODE_CUBE,  /* a `coordinate` of the cube map's face that (a, b, c) points at */
    SEM_CODE_DIVISION_SCALE, /* a (which is b or c) scaled for refining c / b; flags a scaled quotient */
    SEM_CODE_DIVISION_FMA,   /* FMA, scaled back before it is rounded if e holds */
    SEM_CODE_DIVISION_FIXUP, /* a with the sign of c / b, or what special values and range make of c / b */
    SEM_CODE_TWO_OVER_PI,    /* 53 bits of 2 / pi: segment b of those that matter for a's exponent */
    SEM_CODE_NORMALIZE, /* a and b in [-1, 1] or [0, 1] as fractions of the largest `piece`, with a on top */
    SEM_CODE_INSERT_BYTE,   /* c with byte b replaced by a, clamped */
    SEM_CODE_ROUND_HALF_UP, /* floor(a + 1/2), clamped */
    SEM_CODE_SIXTEENTHS,    /* the integer a / 16 */

    /* The `secondary` function of c and the `function` of a and b. A shift count wraps; one above `scale`, if
     * that is set, counts as 0. The carry is whether the sum of a << b and c reaches 2^32. */
    SEM_CODE_TWO_STEPS,
    SEM_CODE_SHIFT_PACK,  /* b >> c above a >> c, each clamped to a `piece` */
    SEM_CODE_DOUBLE_BITS, /* each bit of a, twice */
    SEM_CODE_NEXT_RANDOM, /* a step of the shift register with the polynomial x^32 + x^7 + x^6 + x^2 + 1 */
    /* A bit for each of four engines that a rectangle of tiles touches. From bit 0, a has two bits each of
     * its last column, last row, first column and first row, which wrap. */
    SEM_CODE_SCREEN_PARTITION,
    /* FMA or MAD on f32, rounded to d. Source i is an f16 in the low half if `table` has bit i. */
    SEM_CODE_MIXED_FMA,
    SEM_CODE_MIXED_MAD,
    /* Converts the elements of a, and then b if that is a float, and packs them from the bottom. The scale is
     * 2^(c - 127), and divides on the way to a narrower type, and multiplies on the way to a wider one.
     * Stochastic rounding takes as many top bits of e as d has fewer digits than f32. NEXT_RANDOM steps e for
     * each further element. */
    SEM_CODE_SMALL_FLOAT,

    SEM_CODE_VIDEO,      /* `function` of parts of a and b; then a secondary function or a merge with c */
    SEM_CODE_VIDEO_MAD,  /* (parts of a * b + c) >> scale */
    SEM_CODE_VIDEO_SIMD, /* `function` of elements picked from b:a; then summed onto c or merged with it */

    /* Atomics: a is the old value in memory, and d the new one. */
    SEM_CODE_INCREMENT,         /* a >= b ? 0 : a + 1 */
    SEM_CODE_DECREMENT,         /* a == 0 || a > b ? b : a - 1 */
    SEM_CODE_SUBTRACT_IF_ABOVE, /* a >= b ? a - b : a */
    SEM_CODE_SWAP, /* b; or with three sources, c if a == b. With two outputs, each source is two inputs */

    /* Warp-wide operations, on each group of 32 lanes. The last input is the mask of participating lanes,
     * which includes the lane itself. */
    SEM_CODE_SHUFFLE, /* a of the lane that `route` makes of b and c, and whether that is within bounds */
    SEM_CODE_VOTE,    /* the lanes where a holds, or all of them if there is no a; or the `tally`; or both */
    SEM_CODE_MATCH,   /* the lanes with the same a. For ALL, none unless every lane matches, and a flag */
    SEM_CODE_REDUCE,  /* `function` or `combine` over a */
    SEM_CODE_ELECT,   /* the lowest lane, and whether it is this one */
    SEM_CODE_TRANSPOSE, /* of 8 x 8 halves, with each row in four lanes */

    SEM_CODE_MATRIX, /* D = A x B + C, by `accumulation`; see semantics/matrix.h */
};

/* The type of one element. Untyped bits count as unsigned. */
enum sem_type {
    SEM_TYPE_NONE,
    SEM_TYPE_PRED,
    SEM_TYPE_U2,
    SEM_TYPE_S2,
    SEM_TYPE_U4,
    SEM_TYPE_S4,
    SEM_TYPE_U8,
    SEM_TYPE_S8,
    SEM_TYPE_U16,
    SEM_TYPE_S16,
    SEM_TYPE_U24,
    SEM_TYPE_S24,
    SEM_TYPE_U32,
    SEM_TYPE_S32,
    SEM_TYPE_U64,
    SEM_TYPE_S64,
    SEM_TYPE_F16,
    SEM_TYPE_BF16,
    SEM_TYPE_TF32,
    SEM_TYPE_F32,
    SEM_TYPE_F64,
    SEM_TYPE_F64_TOP,  /* an f64 whose low word is ignored in an input, and zero in a result */
    SEM_TYPE_F64_HIGH, /* the high word alone */
    SEM_TYPE_E4M3,
    SEM_TYPE_E5M2,
    SEM_TYPE_E2M3,
    SEM_TYPE_E3M2,
    SEM_TYPE_E2M1,
    SEM_TYPE_UE8M0,
    SEM_TYPE_E2M1_BYTE, /* an e2m1 in bits 2 to 5 of a byte */
    SEM_TYPE_B1,
    SEM_TYPE_E4M3_FNUZ,
    SEM_TYPE_E5M2_FNUZ,
};

enum sem_rounding {
    SEM_ROUNDING_NONE, /* every result is exact */
    SEM_ROUNDING_RN,
    SEM_ROUNDING_RZ,
    SEM_ROUNDING_RM,
    SEM_ROUNDING_RP,
    SEM_ROUNDING_RNA,
    SEM_ROUNDING_RS,   /* away from zero if adding random bits to the dropped bits carries; see sem_noise */
    SEM_ROUNDING_MODE, /* AMD's MODE decides, before the operation runs */
};

/* A result is flushed if it is subnormal after rounding with an unbounded exponent. */
enum sem_flush {
    SEM_FLUSH_NONE = 0,
    SEM_FLUSH_INPUTS = 1,
    SEM_FLUSH_RESULT = 2,
    SEM_FLUSH_BOTH = 3,
    /* AMD's MODE decides these, before the operation runs. */
    SEM_FLUSH_MODE_INPUTS = 4,
    SEM_FLUSH_MODE_RESULT = 8,
    SEM_FLUSH_MODE = 12,
};

/* Which bits a NaN result has. */
enum sem_nan {
    SEM_NAN_NONE,      /* the result is never computed from a NaN */
    SEM_NAN_CANONICAL, /* positive, with all remaining bits set */
    /* The first NaN input in this order, quieted, with its sign and the top of its payload. With no NaN
     * input: negative, with only the quiet bit. */
    SEM_NAN_ABC,
    SEM_NAN_BCA,
    SEM_NAN_DEFAULT, /* as ABC with no NaN input; all ones in a type without infinities */
    SEM_NAN_WIDENED, /* the source type's canonical NaN, converted as by ABC */
    /* Sign and payload moved as plain bits, so that a cut payload may leave infinity. `finite` then takes
     * the next lower magnitude. */
    SEM_NAN_BITS,
    SEM_NAN_ZERO,    /* to integer */
    SEM_NAN_TOP_BIT, /* to integer */
};

enum sem_clamp {
    SEM_CLAMP_NONE,
    SEM_CLAMP_RANGE, /* to the integer type d */
    SEM_CLAMP_UNIT,  /* to [+0, 1]; NaN gives +0 */
    SEM_CLAMP_RELU,  /* a result with its sign set gives +0; NaN stays */
    SEM_CLAMP_EXACT, /* as RANGE, where neither a product nor a difference wraps first */
};

/* What `carry_out` reports. */
enum sem_flag {
    SEM_FLAG_CARRY,
    SEM_FLAG_OVERFLOW, /* of the signed sum */
    SEM_FLAG_NEGATIVE, /* the signed sum, before it wraps */
};

enum sem_rank {
    SEM_RANK_LEAST,
    SEM_RANK_MIDDLE,
    SEM_RANK_GREATEST,
    SEM_RANK_GREATEST_THEN_LEAST, /* the greater of a and b, and the lesser of that and c */
    SEM_RANK_LEAST_THEN_GREATEST,
};

enum sem_coordinate {
    SEM_COORDINATE_FACE, /* 0, 2 or 4 for the major axis, + 1 if that is negative */
    SEM_COORDINATE_S,
    SEM_COORDINATE_T,
    SEM_COORDINATE_MAJOR, /* twice the major axis */
};

/* What replaces an infinite result. The sign is kept. */
enum sem_infinity {
    SEM_INFINITY_KEPT,
    SEM_INFINITY_LARGEST,
    SEM_INFINITY_ZERO,
};

enum sem_part {
    SEM_PART_LOW,
    SEM_PART_HIGH,
};

/* How a shift count, bit position or field length is read. */
enum sem_amount {
    SEM_AMOUNT_CLAMP, /* anything above the width counts as the width */
    SEM_AMOUNT_WRAP,  /* modulo the width */
    SEM_AMOUNT_BYTE,  /* the low 8 bits, then as CLAMP */
};

/* A comparison is the set of outcomes for which it holds. */
enum sem_relation {
    SEM_RELATION_LESS = 1,
    SEM_RELATION_EQUAL = 2,
    SEM_RELATION_GREATER = 4,
    SEM_RELATION_UNORDERED = 8,
};

enum sem_class {
    SEM_CLASS_ZERO = 1,
    SEM_CLASS_SUBNORMAL = 2,
    SEM_CLASS_NORMAL = 4,
    SEM_CLASS_INFINITE = 8,
    SEM_CLASS_NAN = 16,
};

enum sem_combine {
    SEM_COMBINE_NONE,
    SEM_COMBINE_AND,
    SEM_COMBINE_OR,
    SEM_COMBINE_XOR,
};

/* What min and max compare. */
enum sem_magnitude {
    SEM_MAGNITUDE_SIGNED,
    SEM_MAGNITUDE_ABS,
    SEM_MAGNITUDE_XORSIGN, /* as ABS; a result that is a number takes the xor of the inputs' signs */
};

/* PERMUTE's control. Other than NIBBLES, the low two bits of c pick a row of gpusem_sem_permutations. */
enum sem_pattern {
    SEM_PATTERN_NIBBLES, /* one per result byte: bits 0-2 pick a byte, bit 3 spreads its sign */
    SEM_PATTERN_FORWARD,
    SEM_PATTERN_BACKWARD,
    SEM_PATTERN_REPLICATE8,
    SEM_PATTERN_CLAMP_LEFT,
    SEM_PATTERN_CLAMP_RIGHT,
    SEM_PATTERN_REPLICATE16,
};

/* Where each element of a stochastic conversion finds its random bits in the last input. Their top bit
 * lines up with the first dropped bit. */
enum sem_noise {
    SEM_NOISE_NONE,
    SEM_NOISE_HALVES13, /* element i: the low 13 bits of half i */
    SEM_NOISE_HALVES16, /* element i: half i */
    /* Four elements share 16 bits a pair, and the odd element reads them reversed. */
    SEM_NOISE_PAIRED_HALVES, /* pair i: half i */
    SEM_NOISE_PAIRED_BYTES,  /* pair i: byte i + 2 above byte i */
};

enum sem_function {
    SEM_FUNCTION_NONE,
    SEM_FUNCTION_ADD,
    SEM_FUNCTION_SUB,
    SEM_FUNCTION_ABSDIFF,
    SEM_FUNCTION_AVERAGE, /* ties round away from zero */
    SEM_FUNCTION_MIN,
    SEM_FUNCTION_MAX,
    SEM_FUNCTION_SHL, /* cut to 34 signed bits */
    SEM_FUNCTION_SHR,
    SEM_FUNCTION_COMPARE,
    SEM_FUNCTION_OR,
    SEM_FUNCTION_XOR,
};

/* Whether a scalar video operation is the manual's, or the code that ptxas emits where a chip lacks it. That
 * code departs from the manual as docs/semantics.md lists. */
enum sem_expansion {
    SEM_EXPANSION_NONE,
    SEM_EXPANSION_WORDS, /* only if a or b is a whole word */
    SEM_EXPANSION_ALWAYS,
};

/* A factor of a product, as a power of two in four bits of two's complement. */
enum sem_power {
    SEM_POWER_NONE = 0,
    SEM_POWER_M2 = 1,
    SEM_POWER_M4 = 2,
    SEM_POWER_M8 = 3,
    SEM_POWER_D8 = 13,
    SEM_POWER_D4 = 14,
    SEM_POWER_D2 = 15,
};

enum sem_curve {
    SEM_CURVE_NONE,
    SEM_CURVE_RCP,
    SEM_CURVE_RSQ,
    SEM_CURVE_SQRT,
    SEM_CURVE_EX2,
    SEM_CURVE_LG2,
    SEM_CURVE_SIN,
    SEM_CURVE_COS,
    SEM_CURVE_TANH,
};

enum sem_route {
    SEM_ROUTE_INDEX,
    SEM_ROUTE_UP,
    SEM_ROUTE_DOWN,
    SEM_ROUTE_BUTTERFLY,
};

enum sem_tally {
    SEM_TALLY_ANY,
    SEM_TALLY_ALL,
    SEM_TALLY_SAME,
};

/* How c and the products become one element of D. A running sum has 16 bits only if both c and d do;
 * otherwise a float one is as wide as c or f32, and is rounded to d last of all, to nearest even. */
enum sem_accumulation {
    SEM_ACCUMULATION_INTEGER, /* exactly, then wrapped or clamped. Bits are multiplied by `combine` */
    /* Block by block, in ascending k:
     * 1. A product is exact and not normalised: its exponent is the sum of its factors', and of any scales'.
     * 2. E is the largest exponent among the products and the running sum that are not zero, or the floor.
     * 3. Each is cut to a multiple of 2^(E - kept_bits).
     * 4. Their sum is cut to f32 or `result_bits`, or rounded to the nearest f16. Zero is +0, and 2^128 is
     *    infinity. */
    SEM_ACCUMULATION_ALIGNED,
    /* The factors become f16. From zero, ALIGNED takes the products whose k % 4 is 0 or 1, and then the
     * others. FADD brings in c. */
    SEM_ACCUMULATION_SPLIT,
    SEM_ACCUMULATION_CHAIN, /* an FMA for each product */
    SEM_ACCUMULATION_PARTS, /* in f32, each block is a CHAIN from zero, which FADD brings in */
    /* The products of each block are summed exactly, and multiplied by their two scales. These sums are the
     * terms of one ALIGNED block. A term's exponent is the sum of its scales', and counts unless all its
     * products are zero. */
    SEM_ACCUMULATION_GROUPED,
    /* Each block's products, times any scales, and the running sum are added exactly, and rounded to nearest
     * even. `flush` applies. An exact zero is +0, and NaN is negative with only the quiet bit. */
    SEM_ACCUMULATION_EXACT,
    /* In f32 and under `flush`: each product is an FMA with +0. A block's are added in pairs, and then in
     * pairs of pairs, and FADD brings that in. */
    SEM_ACCUMULATION_PAIRWISE,
    /* The next three go block by block, with the exponents of ALIGNED. In some products, p is the largest
     * exponent of those that are not zero, and e is that of the running sum, c. "Down" is toward minus
     * infinity. A block ends by rounding to nearest even; bf16 is the top half of such an f32.
     *
     * 1. The products are cut to multiples of 2^(p - 24), and added. Of 8-bit factors, the even and the odd k
     *    do that apart, and both sums go down to the coarser unit.
     * 2. With m = max(p, e), that goes down to a multiple of 2^(m - 32), and c to one of 2^(m - 24). With
     *    8-bit factors, c is dropped if e < m - 25.
     * 3. Their sum goes down to 32 significant bits, and to a multiple of 2^-157.
     * A product of 2^128 or more is infinite. NaN is as for EXACT. */
    SEM_ACCUMULATION_TWO_STAGE,
    /* Each term is cut to n units of 2^max(p - 24, e - 26). A product with c's sign bit adds n to c's, and
     * any other adds -n - 1, even a zero. Subnormals of bf16 and f32 are zeros. Three zeros give +0, and so
     * does any zero result. A NaN factor gives 0xffc00a3d, 0xfe3d or 0xfffd. Failing that, invalid products
     * give EXACT's NaN, and failing that a NaN c is quieted. */
    SEM_ACCUMULATION_COMPLEMENTED,
    /* The products of each 32 bits of factors go down to 2^(p - 24), with their own p, and are added. Those
     * sums and c go down to 2^max(p - 24, e - 26), where a smaller c counts 0 unless that unit is at most the
     * least normal number. Zero is +0. NaNs are as for COMPLEMENTED, but with 8-bit factors an invalid
     * operation counts as a NaN factor. */
    SEM_ACCUMULATION_FLOORED,
};

/* Which results are not guaranteed, because the manual, the compiler and recordings disagree or are
 * silent. */
enum sem_doubt {
    SEM_DOUBT_NONE = 0,
    SEM_DOUBT_NAN_PAYLOAD = 1, /* a NaN result's sign and payload */
    SEM_DOUBT_NAN_CHOICE = 2,  /* as NAN_PAYLOAD, but only if several inputs are NaN */
    SEM_DOUBT_NAN_INPUT = 3,   /* the whole result, if an input is NaN */
    SEM_DOUBT_DIVISION = 4,    /* by zero, and the lowest integer by -1 */
    SEM_DOUBT_SEARCH = 5,      /* b is 32 or more, or c is the lowest integer */
    SEM_DOUBT_FIELD = 6,       /* position or length is above 255 */
    SEM_DOUBT_VIDEO = 7,       /* wherever the manual and ptxas's expansion differ */
    SEM_DOUBT_ZERO_FACTOR = 8, /* a or b is zero, or flushed to it */
    SEM_DOUBT_EVERYTHING = 9,
    SEM_DOUBT_CORNERS = 10,    /* where the sources on this operation conflict; see guarantee_corners.c */
    SEM_DOUBT_FLAG = 11,       /* as CORNERS, and the second output always */
    SEM_DOUBT_NOT_FINITE = 12, /* the whole result, if a is infinite or NaN */
    SEM_DOUBT_INEXACT = 13,    /* a matrix's element, unless every order of summing is exact */
};

enum {
    SEM_WARP = 32,
    SEM_MAX_INPUTS = 8,
    SEM_MAX_OUTPUTS = 7,
    SEM_FILL_NAN = 0x7ff7, /* what a tensor copy stores for an element that is out of bounds */
};

/* A scalar video selector, as sem_op holds it: 0 is the whole word. */
#define SEM_PART_SELECTOR(offset, bits) ((uint16_t)((bits) << 8 | (offset)))
#define SEM_PART_OFFSET(selector) ((unsigned)(selector)&0xffU)
#define SEM_PART_BITS(selector) ((selector) ? (unsigned)(selector) >> 8 : 32U)

typedef struct sem_op {
    uint8_t code;         /* sem_code */
    uint8_t inputs;       /* number */
    uint8_t outputs;      /* number */
    uint8_t elements;     /* number: packed in a; most operations work on each by itself */
    uint8_t d;            /* sem_type */
    uint8_t a;            /* sem_type */
    uint8_t b;            /* sem_type */
    uint8_t c;            /* sem_type */
    uint8_t e;            /* sem_type */
    uint8_t rounding;     /* sem_rounding */
    uint8_t flush;        /* sem_flush */
    uint8_t nan;          /* sem_nan */
    uint8_t clamp;        /* sem_clamp */
    uint8_t finite;       /* number: overflow and infinity give the largest finite magnitude */
    uint8_t part;         /* sem_part */
    uint8_t amount;       /* sem_amount */
    uint8_t carry_in;     /* number */
    uint8_t carry_out;    /* number */
    uint8_t from_top;     /* number: FIND_TOP counts from the highest bit down */
    uint8_t table;        /* number: bit 4a + 2b + c is the result */
    uint8_t second_table; /* number */
    uint8_t pair;         /* sem_type */
    uint8_t picks;        /* number: IMIN and FMIN give the maximum where their last input is false */
    uint8_t power;        /* sem_power */
    uint8_t zero_wins;    /* number: a zero factor makes the product +0, whatever the other */
    uint8_t relation;     /* sem_relation */
    uint8_t classes;      /* sem_class */
    uint8_t combine;      /* sem_combine */
    uint8_t magnitude;    /* sem_magnitude */
    uint8_t nan_wins;     /* number: min and max do not pass over a NaN */
    uint8_t zero_on_fill; /* number: a factor that is SEM_FILL_NAN gives +0 */
    uint8_t pattern;      /* sem_pattern */
    uint8_t noise;        /* sem_noise */
    uint8_t merges;    /* number: CONVERT's last input goes above the result, and has the noise of pair 1 */
    uint8_t function;  /* sem_function */
    uint8_t secondary; /* sem_function */
    uint8_t expansion; /* sem_expansion */
    uint8_t scale;     /* number */
    uint8_t plus_one;  /* number */
    uint8_t negate_product; /* number */
    uint8_t negate_addend;  /* number */
    uint8_t curve;          /* sem_curve */
    uint8_t full_range;     /* number */
    uint8_t folded;       /* number: the unit's argument is a constant, whose `curve` is correctly rounded */
    uint8_t flag;         /* sem_flag */
    uint8_t rank;         /* sem_rank */
    uint8_t coordinate;   /* sem_coordinate */
    uint8_t piece;        /* sem_type */
    uint8_t skips_zero;   /* number: an element of b that is zero adds nothing to a sum of differences */
    uint8_t limits_turns; /* number: an angle of more than 256 turns counts as +0 */
    uint8_t keeps_signalling; /* number: a NaN that keeps its type is not quieted */
    uint8_t passes_nans; /* number: RANK passes over a signalling NaN too, and quiets the first of two NaNs */
    uint8_t first_nan_stays;   /* number: of two NaNs that RANK could pass over, it takes a and not b */
    uint8_t negates_nan;       /* number: FSUB adds -b, even if that is a NaN */
    uint8_t flushes_halves;    /* number: the f16 sources of MIXED_FMA and MIXED_MAD; MODE decides */
    uint8_t has_overflow_mode; /* number: MODE's FP16_OVFL decides `stays_finite` */
    uint8_t stays_finite;      /* number: a finite value that overflows gives the largest finite magnitude */
    uint8_t lacks_ieee_mode;   /* number: MODE's IEEE and DX10_CLAMP count as set, and omod always works */
    uint8_t invalid_first;     /* number: zero times infinity comes before a NaN addend */
    /* Output modifiers, applied in this order to a rounded float result. */
    uint8_t infinity;        /* sem_infinity */
    uint8_t output_power;    /* sem_power: makes zeros and subnormals +0, and flushes what it halves */
    uint8_t output_rounding; /* sem_rounding: of an overflow from that power */
    uint8_t output_clamp;    /* number: to [+0, 1] */
    uint8_t clamp_keeps_nan; /* number: output_clamp keeps a NaN; otherwise it gives +0 */
    uint8_t doubt;           /* sem_doubt */
    uint8_t doubt_subnormal; /* number: unknown whether subnormal inputs are flushed, if that would show */
    uint8_t other_rounding;  /* sem_rounding: one that may apply in place of `rounding` */
    uint8_t doubt_underflow; /* number: unknown whether a flush comes before or after subnormal rounding */
    uint8_t route;           /* sem_route */
    uint8_t tally;           /* sem_tally */
    uint8_t accumulation;    /* sem_accumulation */
    uint8_t block;           /* number: products that are summed at once */
    uint8_t kept_bits;       /* number */
    uint8_t result_bits;     /* number: of fraction in a block's f32 result, if not all */
    uint8_t floor;           /* number: minus the lowest exponent that an f32 sum aligns to; 0 for none */
    uint8_t half_floor;      /* number: the same for f16 */
    uint8_t sparse;          /* number: A has only half of the k elements of each row */
    uint8_t sparse_singly;   /* number: its 4-bit elements are kept one by one, and not in pairs */
    uint8_t scale_type;      /* sem_type: of a matrix's block scales, if it has any. A sign bit is ignored */
    uint8_t scale_block;     /* number: of consecutive k that share a scale */
    uint8_t m;               /* number: A is m x k, and B is k x n */
    uint16_t n;              /* number */
    uint16_t k;              /* number */
    /* VIDEO and VIDEO_MAD: SEM_PART_SELECTOR. VIDEO_SIMD: d is a mask of elements; a and b have one
     * nibble per element, which numbers an element of b:a. */
    uint16_t select_d;                  /* number */
    uint16_t select_a;                  /* number */
    uint16_t select_b;                  /* number */
    const struct sem_segment *segments; /* the unit's coefficients (sfu.h), or NULL if they are unknown */
} sem_op;

enum sem_specials {
    SEM_SPECIALS_NONE,     /* every code is a number */
    SEM_SPECIALS_NAN_ONLY, /* the highest magnitude is NaN */
    SEM_SPECIALS_FNUZ,     /* the code of -0 is the one NaN, and the bias is one more than usual */
    SEM_SPECIALS_IEEE,     /* the highest exponent holds infinity and the NaNs */
};

typedef struct sem_format {
    uint8_t storage; /* the bits that an element takes up */
    uint8_t bits;    /* those that hold its value: the lowest, unless `pad` says otherwise */
    uint8_t pad;     /* zero bits below the value */
    bool is_signed;
    uint8_t exponent_bits; /* 0 for an integer */
    uint8_t fraction_bits; /* a float with none has no zero and no subnormals */
    uint8_t specials;
} sem_format;

/* Indexed by sem_type. The table is in the header so that a known type folds into constants. */
/* clang-format off */
static const sem_format sem_formats[] = {
    /*                  storage bits pad signed exponent fraction specials */
    [SEM_TYPE_NONE]  = { 0,  0,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_PRED]  = { 8,  1,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U2]    = { 2,  2,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S2]    = { 2,  2,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U4]    = { 4,  4,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S4]    = { 4,  4,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U8]    = { 8,  8,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S8]    = { 8,  8,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U16]   = {16, 16,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S16]   = {16, 16,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U24]   = {32, 24,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S24]   = {32, 24,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U32]   = {32, 32,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S32]   = {32, 32,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_U64]   = {64, 64,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_S64]   = {64, 64,  0, true,   0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_F16]   = {16, 16,  0, true,   5, 10, SEM_SPECIALS_IEEE},
    [SEM_TYPE_BF16]  = {16, 16,  0, true,   8,  7, SEM_SPECIALS_IEEE},
    [SEM_TYPE_TF32]  = {32, 19, 13, true,   8, 10, SEM_SPECIALS_IEEE},
    [SEM_TYPE_F32]   = {32, 32,  0, true,   8, 23, SEM_SPECIALS_IEEE},
    [SEM_TYPE_F64]   = {64, 64,  0, true,  11, 52, SEM_SPECIALS_IEEE},
    [SEM_TYPE_F64_TOP]  = {64, 32, 32, true, 11, 20, SEM_SPECIALS_IEEE},
    [SEM_TYPE_F64_HIGH] = {32, 32,  0, true, 11, 20, SEM_SPECIALS_IEEE},
    [SEM_TYPE_E4M3]  = { 8,  8,  0, true,   4,  3, SEM_SPECIALS_NAN_ONLY},
    [SEM_TYPE_E5M2]  = { 8,  8,  0, true,   5,  2, SEM_SPECIALS_IEEE},
    [SEM_TYPE_E2M3]  = { 8,  6,  0, true,   2,  3, SEM_SPECIALS_NONE},
    [SEM_TYPE_E3M2]  = { 8,  6,  0, true,   3,  2, SEM_SPECIALS_NONE},
    [SEM_TYPE_E2M1]  = { 4,  4,  0, true,   2,  1, SEM_SPECIALS_NONE},
    [SEM_TYPE_UE8M0] = { 8,  8,  0, false,  8,  0, SEM_SPECIALS_NAN_ONLY},
    [SEM_TYPE_E2M1_BYTE] = {8, 4, 2, true,  2,  1, SEM_SPECIALS_NONE},
    [SEM_TYPE_B1]    = { 1,  1,  0, false,  0,  0, SEM_SPECIALS_NONE},
    [SEM_TYPE_E4M3_FNUZ] = {8, 8, 0, true,  4,  3, SEM_SPECIALS_FNUZ},
    [SEM_TYPE_E5M2_FNUZ] = {8, 8, 0, true,  5,  2, SEM_SPECIALS_FNUZ},
};
/* clang-format on */

/* By sem_pattern, then by the low bits of the control: the NIBBLES control that does the same. */
extern const uint16_t gpusem_sem_permutations[][4];

static inline const sem_format *sem_format_of(unsigned type)
{
    return &sem_formats[type];
}

static inline uint64_t sem_ones(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline bool sem_is_float(unsigned type)
{
    return sem_format_of(type)->exponent_bits != 0;
}

static inline int sem_bias(const sem_format *format)
{
    return (int)(sem_ones(format->exponent_bits) >> 1) + (format->specials == SEM_SPECIALS_FNUZ);
}

static inline int sem_exponent_of(unsigned power)
{
    return (int)(power ^ 8) - 8;
}

static inline bool sem_uses_sfu(const sem_op *op)
{
    return op->code >= SEM_CODE_SFU && op->code <= SEM_CODE_SFU_REFINED;
}

/* IEEE 754's correctly rounded add, subtract, multiply, fma, divide and square root, and the reciprocal. */
static inline bool sem_is_arithmetic(const sem_op *op)
{
    return op->code >= SEM_CODE_FADD && op->code <= SEM_CODE_SQRT;
}

/* Whether the result is the true function's, and not the unit's. */
static inline bool sem_is_ideal(const sem_op *op)
{
    return !op->segments || (op->folded && op->code != SEM_CODE_SFU_DIVIDE);
}

static inline bool sem_is_expanded(const sem_op *op)
{
    return op->expansion == SEM_EXPANSION_ALWAYS ||
           (op->expansion == SEM_EXPANSION_WORDS && !(op->select_a && op->select_b));
}

static inline bool sem_is_warp_wide(const sem_op *op)
{
    return op->code >= SEM_CODE_SHUFFLE && op->code <= SEM_CODE_TRANSPOSE;
}

static inline bool sem_is_mixed(const sem_op *op)
{
    return op->code == SEM_CODE_MIXED_FMA || op->code == SEM_CODE_MIXED_MAD;
}

/* The floats in the result of one of AMD's operations, to each of which the output modifiers apply. */
static inline unsigned sem_result_floats(const sem_op *op)
{
    if (op->code == SEM_CODE_SMALL_FLOAT)
        return op->elements + (unsigned)sem_is_float(op->b);
    if (op->code == SEM_CODE_CONVERT)
        return op->inputs;
    return sem_is_arithmetic(op) || op->code == SEM_CODE_RANK ? op->elements : 1;
}

static inline bool sem_has_finish(const sem_op *op)
{
    return op->infinity || op->output_power || op->output_clamp;
}

#endif
