/* Laws that hold for every variant. */
#include "unit.h"

#include <math.h>

static void rebuild(const gpusem_insn *insn)
{
    const char *text = gpusem_insn_text(insn);
    gpusem_insn *parsed = parse(text);
    /* Two forms of LDGSTS have the same text. */
    REQUIRE((gpusem_insn_form(parsed) == gpusem_insn_form(insn) || strstr(text, "LDGSTS")) &&
                strcmp(gpusem_insn_text(parsed), text) == 0,
            "%s", text);
    gpusem_insn_free(parsed);
    /* An operand has a constant's value, and not which of two encodings it takes. */
    if (strstr(text, "lit(") ||
        (text[1] == '_' && (strstr(text, "16") || strstr(text, "v_align")) && strpbrk(text, ".-")))
        return;

    const char *modifiers[MAX_OPERANDS + 1];
    gpusem_operand operands[MAX_OPERANDS];
    gpusem_insn_parts parts = {sizeof parts, gpusem_insn_form(insn), modifiers, 0, operands, 0, NULL};
    while ((modifiers[parts.modifier_count] = gpusem_insn_modifier(insn, parts.modifier_count)))
        parts.modifier_count++;
    gpusem_parameter parameter = {.size = sizeof parameter};
    for (size_t i = 0; i < gpusem_insn_operand_count(insn); i++) {
        operands[i].size = sizeof *operands;
        gpusem_insn_operand(insn, i, &operands[i]);
        gpusem_form_parameter(parts.form, operands[i].parameter, &parameter);
        parts.operand_count += !(parameter.flags & GPUSEM_PARAMETER_IMPLICIT);
    }
    gpusem_insn *built = NULL;
    REQUIRE(gpusem_insn_build(target, &parts, &built, NULL) == GPUSEM_OK &&
                strcmp(gpusem_insn_text(built), text) == 0,
            "%s", text);
    gpusem_insn_free(built);
    compared++;
}

START_TEST(text_and_parts_give_the_same_instruction)
{
    static const size_t least[ALL_FAMILIES] = {30000, 113000, 1090, 1190, 1510, 2000, 2100, 2150, 2150};
    use_target(full_targets[_i]);
    for_each_sample(target, 1, 1, false, rebuild);
    require_compared(least[_i]);
}
END_TEST

static bool swapping_changes_a_result(const gpusem_insn *insn, size_t count)
{
    static uint64_t cases[4000 * MAX_SLOTS];
    size_t slots = gpusem_insn_slot_count(insn, GPUSEM_INPUT);
    compared++;
    gpusem_cases(insn, 1, 0, count, cases);
    for (uint64_t *inputs = cases; inputs < cases + count * slots; inputs += slots) {
        uint64_t before = evaluate(insn, inputs);
        uint64_t first = inputs[0];
        inputs[0] = inputs[1];
        inputs[1] = first;
        const gpusem_type *type = slot_of(insn, GPUSEM_OUTPUT, 0).type;
        const uint64_t after = evaluate(insn, inputs);
        const bool are_payloads = gpusem_type_bits(type) == 64 &&
                                  isnan(gpusem_value_number(type, before, 0)) &&
                                  isnan(gpusem_value_number(type, after, 0));
        if (before != after && !are_payloads)
            return true;
    }
    return false;
}

static void check_commutable(const gpusem_insn *insn)
{
    const char *text = gpusem_insn_text(insn);
    if (!is_per_thread(insn))
        REQUIRE(!gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_COMMUTABLE), "%s is said to commute", text);
    else if (gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_COMMUTABLE))
        REQUIRE(!swapping_changes_a_result(insn, 200), "%s does not commute", text);
    /* A video instruction may commute by accident, where a mixed signedness does not show. */
    else if (gpusem_insn_slot_count(insn, GPUSEM_INPUT) > 1 && text[0] != 'v' &&
             slot_of(insn, GPUSEM_INPUT, 0).type == slot_of(insn, GPUSEM_INPUT, 1).type)
        REQUIRE(swapping_changes_a_result(insn, 100) || swapping_changes_a_result(insn, 4000), "%s commutes",
                text);
}

/* An immediate has no slot to swap. */
static void check_commutable_registers(const gpusem_insn *insn)
{
    if (gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_COMMUTABLE) &&
        gpusem_insn_slot_count(insn, GPUSEM_INPUT) > 1 &&
        slot_of(insn, GPUSEM_INPUT, 1).operand == slot_of(insn, GPUSEM_INPUT, 0).operand + 1)
        check_commutable(insn);
}

START_TEST(commutable_says_whether_swapping_is_harmless)
{
    for_each_variant(target, 1, 0, check_commutable);
    require_compared(5500);
    use_target("sass:sm_86");
    for_each_variant(target, 1, 0, check_commutable_registers);
    require_compared(1322);
}
END_TEST

/* Clearing .relu leaves each element as it was, or turns a negative one back from +0. */
static void check_relu(const gpusem_insn *insn)
{
    const char *text = gpusem_insn_text(insn);
    const char *relu = strstr(text, ".relu");
    if (!relu)
        return;
    compared++;
    char plain_text[128];
    snprintf(plain_text, sizeof plain_text, "%.*s%s", (int)(relu - text), text, relu + strlen(".relu"));
    gpusem_insn *plain = parse(plain_text);
    const gpusem_slot result = slot_of(insn, GPUSEM_OUTPUT, 0);
    const unsigned width = result.bits / gpusem_type_elements(result.type);
    for (uint64_t number = 0; number < 300; number++) {
        uint64_t inputs[MAX_SLOTS];
        gpusem_cases(insn, 1, number, 1, inputs);
        uint64_t expected = evaluate(plain, inputs);
        for (unsigned i = 0; i < gpusem_type_elements(result.type); i++) {
            double value = gpusem_value_number(result.type, expected, i);
            if (value <= 0)
                expected &= ~(low_bits(width) << (i * width));
        }
        REQUIRE(evaluate(insn, inputs) == expected, "%s, case %" PRIu64, text, number);
    }
    gpusem_insn_free(plain);
}

START_TEST(relu_only_zeroes_negative_results)
{
    for_each_variant(target, 1, 0, check_relu);
    require_compared(56);
}
END_TEST

/* Over all random bits, each element's mean is its input: the manual's definition of .rs. */
START_TEST(stochastic_rounding_is_unbiased)
{
    static const char *const texts[] = {
        "cvt.rs.f16x2.f32",
        "cvt.rs.bf16x2.f32",
        "cvt.rs.satfinite.e4m3x4.f32",
        "cvt.rs.satfinite.e5m2x4.f32",
        "cvt.rs.satfinite.e2m3x4.f32",
        "cvt.rs.satfinite.e3m2x4.f32",
        "cvt.rs.satfinite.e2m1x4.f32",
    };
    /* Short enough for 16 random bits to reach their last one. */
    const float values[] = {0x1.2346p0F, -0x1.edcap1F, 0x1.0002p-1F, 0x1.8p0F};
    for (size_t t = 0; t < LENGTH(texts); t++) {
        gpusem_insn *insn = parse(texts[t]);
        const gpusem_type *type = slot_of(insn, GPUSEM_OUTPUT, 0).type;
        const unsigned count = gpusem_type_elements(type);
        uint64_t inputs[MAX_SLOTS] = {0};
        double sums[4] = {0};
        for (unsigned i = 0; i < count; i++)
            memcpy(&inputs[i], &values[i], sizeof *values);
        for (uint64_t random = 0; random < 0x10000; random++) {
            /* Every element sees all 16-bit values, whether it reads halves or alternate bytes. */
            uint64_t swapped = (random >> 8 | random << 8) & 0xffff;
            inputs[count] = swapped << 16 | random;
            uint64_t result = evaluate(insn, inputs);
            for (unsigned i = 0; i < count; i++)
                sums[i] += gpusem_value_number(type, result, count - 1 - i);
        }
        for (unsigned i = 0; i < count; i++)
            ck_assert_msg(sums[i] / 0x10000 == values[i], "%s, source %u: %a", texts[t], i,
                          sums[i] / 0x10000);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(cases_depend_on_index_and_seed_alone)
{
    gpusem_insn *insn = parse("fma.rn.f16x2");
    uint64_t whole[100 * 3];
    uint64_t part[10 * 3];
    gpusem_cases(insn, 5, 0, 100, whole);
    gpusem_cases(insn, 5, 90, 10, part);
    ck_assert_mem_eq(part, whole + LENGTH(whole) - LENGTH(part), sizeof part);
    gpusem_cases(insn, 6, 90, 10, part);
    ck_assert_mem_ne(part, whole + LENGTH(whole) - LENGTH(part), sizeof part);
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(cases_reach_the_hard_spots)
{
    static uint64_t cases[8000][2];
    gpusem_insn *flushing = parse("mul.rn.ftz.f32");
    gpusem_insn *plain = parse("mul.rn.f32");
    size_t count = gpusem_case_count(flushing);
    ck_assert_uint_le(count, LENGTH(cases));
    gpusem_cases(flushing, 1, 0, count, cases[0]);
    size_t on_the_flush_border = 0;
    size_t zero_by_infinity = 0;
    for (size_t i = 0; i < count; i++) {
        bool are_normal = (cases[i][0] & 0x7f800000) && (cases[i][1] & 0x7f800000);
        on_the_flush_border +=
            are_normal && evaluate(plain, cases[i]) == 0x00800000 && evaluate(flushing, cases[i]) == 0;
        zero_by_infinity += cases[i][0] == 0x80000000 && cases[i][1] == 0x7f800000;
    }
    ck_assert_uint_gt(on_the_flush_border, 0);
    ck_assert_uint_gt(zero_by_infinity, 0);
    gpusem_insn_free(flushing);
    gpusem_insn_free(plain);
}
END_TEST

void add_property_tests(TCase *tests)
{
    tcase_add_loop_test(tests, text_and_parts_give_the_same_instruction, 0, ALL_FAMILIES);
    tcase_add_test(tests, commutable_says_whether_swapping_is_harmless);
    tcase_add_test(tests, relu_only_zeroes_negative_results);
    tcase_add_test(tests, stochastic_rounding_is_unbiased);
    tcase_add_test(tests, cases_depend_on_index_and_seed_alone);
    tcase_add_test(tests, cases_reach_the_hard_spots);
}
