/* Steps compiled AMD functions. Usage: gcn-sequence CHIP IMAGE [ENTRY OPERATION COUNT]. The image is linked
 * at address 0. With an operation, such as fdiv32 or sin16, holds each result against the host's arithmetic,
 * and prints how many were wrong. Without one, reads five words for each lane, v0 to v3 and its wave's entry,
 * and writes its v0 and v1. */
#include <gpusem/gpusem.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LANES = 64,
    MAX_IMAGE = 1 << 20,
    BATCH = 4096,
    FLUSHING_MODE = 0x3c0,
    RETURN_ADDRESS = 30, /* a pair of scalar registers */
    LOST_ADDRESS = 0x7ffffff0,
};

static gpusem_target *target;
static unsigned char image[MAX_IMAGE];
static gpusem_insn *decoded[MAX_IMAGE / 4];
static uint32_t v[512][MAX_LANES], s[GPUSEM_UNIFORM_WORDS];
static gpusem_warp wave;

static void run(uint64_t at, uint32_t mode)
{
    s[GPUSEM_SCALAR_EXEC] = UINT32_MAX;
    s[GPUSEM_SCALAR_EXEC + 1] = wave.lanes > 32 ? UINT32_MAX : 0;
    s[GPUSEM_SCALAR_MODE] = mode;
    s[RETURN_ADDRESS] = LOST_ADDRESS;
    s[RETURN_ADDRESS + 1] = 0;
    while (at != LOST_ADDRESS) {
        gpusem_outcome outcome = {.size = sizeof outcome};
        gpusem_insn **insn = &decoded[at % MAX_IMAGE / 4];
        if (at >= MAX_IMAGE ||
            (!*insn && gpusem_insn_decode(target, image + at, MAX_IMAGE - at, at, insn, NULL) != GPUSEM_OK) ||
            gpusem_step(*insn, GPUSEM_ENGINE_NATIVE, &wave, &outcome) != GPUSEM_OK ||
            outcome.kind == GPUSEM_OUTCOME_FAULT) {
            printf("0x%" PRIx64 " does not step: %s\n", at, *insn ? gpusem_insn_text(*insn) : "");
            exit(1);
        }
        const bool jumps = outcome.kind == GPUSEM_OUTCOME_BRANCH || outcome.kind == GPUSEM_OUTCOME_RETURN;
        at = jumps ? outcome.target : outcome.next;
    }
}

typedef struct format {
    int bits, precision, least_exponent;
} format;

static format format_of(const char *operation)
{
    return strstr(operation, "64")   ? (format){64, 53, -1022}
           : strstr(operation, "32") ? (format){32, 24, -126}
                                     : (format){16, 11, -14};
}

static long double value_of(format type, uint64_t bits, bool flushes)
{
    const uint64_t one = UINT64_C(1) << (type.precision - 1);
    const uint64_t fraction = bits % one;
    const int field = (int)(bits / one % (UINT64_C(1) << (type.bits - type.precision)));
    const int scale = type.least_exponent - type.precision + 1;
    const long double size = field == 3 - 2 * type.least_exponent ? (fraction ? NAN : INFINITY)
                             : field ? ldexpl((long double)(one + fraction), scale + field - 1)
                                     : ldexpl(flushes ? 0 : (long double)fraction, scale);
    return bits >> (type.bits - 1) & 1 ? -size : size;
}

static bool is_same(long double expected, long double found)
{
    return isnan(expected) ? isnan(found) : expected == found && !signbit(expected) == !signbit(found);
}

static long double spacing_at(format type, long double value)
{
    const int exponent = value == 0 ? type.least_exponent : ilogbl(value);
    return ldexpl(1, (exponent < type.least_exponent ? type.least_exponent : exponent) - type.precision + 1);
}

static long double overflow_of(format type)
{
    return ldexpl(1, 2 - type.least_exponent);
}

/* A double has enough bits for a narrower quotient or root to survive rounding twice. */
static bool is_right_float(const char *operation, uint64_t a, uint64_t b, uint64_t found)
{
    const format type = format_of(operation);
    const bool flushes = strstr(operation, "ftz");
    const double x = (double)value_of(type, a, flushes);
    long double exact = operation[1] == 'd' ? x / (double)value_of(type, b, flushes) : sqrt(x);
    if (isfinite(exact)) {
        /* The flush comes after rounding with an unbounded exponent. */
        const format unbounded = {type.bits, type.precision, flushes ? -2000 : type.least_exponent};
        exact = rintl(exact / spacing_at(unbounded, exact)) * spacing_at(unbounded, exact);
        if (fabsl(exact) >= overflow_of(type))
            exact *= INFINITY;
        else if (flushes && fabsl(exact) < ldexpl(1, type.least_exponent))
            exact *= 0;
    }
    return is_same(exact, value_of(type, found, false));
}

static bool is_right_integer(const char *operation, uint64_t a, uint64_t b, uint64_t found)
{
    const bool is_wide = strstr(operation, "64");
    const int64_t x = is_wide ? (int64_t)a : (int32_t)a;
    const int64_t y = is_wide ? (int64_t)b : (int32_t)b;
    if (b == 0 || (operation[0] == 's' && y == -1 && x == (is_wide ? INT64_MIN : INT32_MIN)))
        return true;
    const uint64_t quotient = operation[0] == 's' ? (uint64_t)(x / y) : a / b;
    return found ==
           ((operation[1] == 'd' ? quotient : a - quotient * b) & (is_wide ? UINT64_MAX : UINT32_MAX));
}

/* OpenCL's bounds in units in the last place: for float and double, and for half. */
typedef struct function {
    const char *name;
    long double (*unary)(long double), (*binary)(long double, long double);
    int bound, half_bound;
} function;

static const function functions[] = {
    {"acos", acosl, NULL, 4, 2},   {"asin", asinl, NULL, 4, 2},   {"asinh", asinhl, NULL, 4, 2},
    {"atan", atanl, NULL, 5, 2},   {"atan2", NULL, atan2l, 6, 2}, {"cbrt", cbrtl, NULL, 2, 2},
    {"cos", cosl, NULL, 4, 2},     {"cosh", coshl, NULL, 4, 2},   {"erf", erfl, NULL, 16, 4},
    {"exp", expl, NULL, 3, 2},     {"expm1", expm1l, NULL, 3, 2}, {"fmod", NULL, fmodl, 0, 0},
    {"hypot", NULL, hypotl, 4, 2}, {"log", logl, NULL, 3, 2},     {"log1p", log1pl, NULL, 2, 2},
    {"pow", NULL, powl, 16, 4},    {"round", roundl, NULL, 0, 0}, {"sin", sinl, NULL, 4, 2},
    {"tan", tanl, NULL, 5, 2},     {"tanh", tanhl, NULL, 5, 2},
};

static const function *function_of(const char *operation)
{
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const size_t length = strlen(functions[i].name);
        if (strlen(operation) == length + 2 && strncmp(operation, functions[i].name, length) == 0)
            return &functions[i];
    }
    return NULL;
}

static bool is_within_bound(const function *of, format type, uint64_t a, uint64_t b, uint64_t found)
{
    const long double x = value_of(type, a, false);
    const long double exact = of->unary ? of->unary(x) : of->binary(x, value_of(type, b, false));
    const long double result = value_of(type, found, false);
    if (isnan(exact) || isnan(result))
        return isnan(exact) && isnan(result);
    const long double limit = overflow_of(type);
    const long double aim = fmaxl(fminl(exact, limit), -limit);
    return fabsl(fmaxl(fminl(result, limit), -limit) - aim) <=
           spacing_at(type, aim) * (type.bits == 16 ? of->half_bound : of->bound);
}

static size_t count_wrong(uint64_t entry, const char *operation, const uint64_t (*cases)[2])
{
    const format type = format_of(operation);
    const function *bounded = function_of(operation);
    const unsigned words = type.bits == 64 ? 2 : 1;
    for (unsigned lane = 0; lane < wave.lanes; lane++) {
        /* The half above a 16-bit argument may hold anything. */
        const uint32_t litter = type.bits == 16 ? 0x9e370000 * lane : 0;
        for (unsigned i = 0; i < 2 * words; i++)
            v[i][lane] = (uint32_t)(cases[lane][i / words] >> i % words * 32) | litter;
    }
    run(entry, strstr(operation, "ftz") ? FLUSHING_MODE : GPUSEM_USUAL_MODE);
    size_t wrong = 0;
    for (unsigned lane = 0; lane < wave.lanes; lane++) {
        const uint64_t a = cases[lane][0];
        const uint64_t b = cases[lane][1];
        const uint64_t found = v[0][lane] | (words > 1 ? (uint64_t)v[1][lane] << 32 : 0);
        const bool is_right = bounded               ? is_within_bound(bounded, type, a, b, found)
                              : operation[0] == 'f' ? is_right_float(operation, a, b, found)
                                                    : is_right_integer(operation, a, b, found);
        if (!is_right && wrong++ == 0)
            printf("0x%" PRIx64 " 0x%" PRIx64 " gives 0x%" PRIx64 "\n", a, b, found);
    }
    return wrong;
}

/* Pairs come from the library's own generator, which aims at subnormals, extremes and ties. */
static bool check(uint64_t entry, const char *operation, uint64_t count)
{
    const bool is_float = operation[0] == 'f' || function_of(operation);
    const int bits = format_of(operation).bits;
    char text[32];
    gpusem_target *ptx = NULL;
    gpusem_insn *model = NULL;
    snprintf(text, sizeof text, "%s.%s%c%d", bits == 16 ? "mul" : "div", is_float ? "rn." : "",
             is_float ? 'f' : operation[0], bits);
    gpusem_target_open("ptx:sm_86", NULL, &ptx, NULL);
    gpusem_insn_parse(ptx, text, &model, NULL);
    size_t wrong = 0;
    uint64_t done = 0;
    for (uint64_t cases[BATCH][2]; done < count && gpusem_cases(model, 1, done, BATCH, cases[0]) == GPUSEM_OK;
         done += BATCH) {
        for (size_t i = 0; i < BATCH; i += wave.lanes)
            wrong += count_wrong(entry, operation, (const uint64_t(*)[2])cases + i);
    }
    printf("%zu wrong of %" PRIu64 "\n", wrong, done);
    gpusem_insn_free(model);
    gpusem_target_free(ptx);
    return wrong == 0;
}

static bool filter(void)
{
    for (uint32_t words[MAX_LANES][5]; fread(words, sizeof *words, wave.lanes, stdin) == wave.lanes;) {
        for (unsigned i = 0; i < 4 * wave.lanes; i++)
            v[i % 4][i / 4] = words[i / 4][i % 4];
        run(words[0][4], GPUSEM_USUAL_MODE);
        for (unsigned i = 0; i < 2 * wave.lanes; i++)
            fwrite(&v[i % 2][i / 2], sizeof(uint32_t), 1, stdout);
    }
    return true;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 || argc == 6 ? fopen(argv[2], "rb") : NULL;
    if (!file)
        return 2;
    const gpusem_memory_range whole = {0, fread(image, 1, sizeof image, file), image, true};
    const gpusem_memory memory = {.size = sizeof memory, .global = &whole, .global_count = 1};
    fclose(file);
    if (gpusem_target_open(argv[1], NULL, &target, NULL) != GPUSEM_OK)
        return 2;
    gpusem_architecture chip = {.size = sizeof chip};
    gpusem_target_architecture(target, &chip);
    wave = (gpusem_warp){.size = sizeof wave,
                         .lanes = chip.lanes,
                         .registers = v,
                         .register_stride = sizeof v[0],
                         .lane_stride = sizeof v[0][0],
                         .uniforms = s,
                         .memory = &memory};

    const bool passes =
        argc == 6 ? check(strtoull(argv[3], NULL, 16), argv[4], strtoull(argv[5], NULL, 10)) : filter();
    for (size_t i = 0; i < MAX_IMAGE / 4; i++)
        gpusem_insn_free(decoded[i]);
    gpusem_target_free(target);
    return !passes;
}
