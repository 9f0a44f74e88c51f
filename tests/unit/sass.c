/* SASS through the API: encodings, control fields, accesses, attributes and refusals. */
#include "unit.h"

static gpusem_status decode(uint64_t high, uint64_t low, uint64_t address, gpusem_insn **insn)
{
    const uint64_t words[] = {low, high};
    return gpusem_insn_decode(target, words, sizeof words, address, insn, NULL);
}

static void use_sass(void)
{
    use_target("sass:sm_86");
}

START_TEST(control_fields)
{
    gpusem_insn *insn = NULL;
    /* Stall 3, no yield, write barrier 2, no read barrier, wait for 0 and 5, reuse of a. */
    const uint64_t control = 3 | 1 << 4 | 2 << 5 | 7 << 8 | 0x21 << 11 | 1 << 17;
    ck_assert_int_eq(decode(control << 41, 0x0000000302017221, 0x40, &insn), GPUSEM_OK);
    ck_assert_str_eq(gpusem_insn_text(insn), "FADD R1, R2.reuse, R3");
    const int expected[] = {0x221, 3, 0, 2, GPUSEM_NOT_APPLICABLE, 0x21, 1};
    for (size_t i = 0; i < LENGTH(expected); i++)
        ck_assert_int_eq(gpusem_insn_attribute(insn, (gpusem_attribute)(GPUSEM_ATTRIBUTE_OPCODE + i)),
                         expected[i]);
    ck_assert_uint_eq(gpusem_insn_address(insn), 0x40);
    gpusem_insn_free(insn);
    insn = parse("FADD R1, R2, R3");
    ck_assert_int_eq(gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_STALL), GPUSEM_NOT_APPLICABLE);
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(reserved_and_short_encodings_are_refused)
{
    gpusem_insn *insn = NULL;
    ck_assert_int_eq(decode(0, 0x7000, 0, &insn), GPUSEM_ERROR_UNKNOWN);
    /* An FADD with a bit that no field has, and with reuse of a source that it lacks. */
    ck_assert_int_eq(decode(UINT64_C(1) << 36, 0x0000000302017221, 0, &insn), GPUSEM_ERROR_UNKNOWN);
    ck_assert_int_eq(decode(UINT64_C(1) << 59 | UINT64_C(1) << 45, 0x0000000302017221, 0, &insn),
                     GPUSEM_ERROR_UNKNOWN);
    ck_assert_int_eq(gpusem_insn_decode(target, "fifteen letters", 15, 0, &insn, NULL), GPUSEM_ERROR_SYNTAX);
    ck_assert_ptr_null(insn);
}
END_TEST

START_TEST(any_word_decodes_to_itself_or_is_refused)
{
    uint64_t state = 1;
    size_t decoded = 0;
    for (int i = 0; i < 400000; i++) {
        /* Sparse, or hardly any would be legal. */
        uint64_t words[2] = {UINT64_MAX, UINT64_MAX};
        for (int round = 0; round < 8; round++)
            words[round % 2] &= next_random(&state);
        words[0] |= next_random(&state) & 0xfff;
        gpusem_insn *insn = NULL;
        uint64_t again[2];
        if (decode(words[1], words[0], 0, &insn) != GPUSEM_OK)
            continue;
        REQUIRE(gpusem_insn_bytes(insn, again, sizeof again) == sizeof again &&
                    memcmp(again, words, sizeof words) == 0,
                "%s", gpusem_insn_text(insn));
        gpusem_insn_free(parse(gpusem_insn_text(insn)));
        gpusem_insn_free(insn);
        decoded++;
    }
    ck_assert_uint_gt(decoded, 200);
}
END_TEST

START_TEST(a_bare_spelling_gets_registers)
{
    gpusem_insn *insn = parse("FFMA.RZ.FTZ");
    ck_assert_str_eq(gpusem_insn_text(insn), "FFMA.FTZ.RZ R0, R4, R8, R12");
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(text_that_hides_bits_has_no_bytes)
{
    static const char *const texts[] = {"LDG.E R0, [R2.64]", "FADD R0, R1, +QNAN", "BRA `(.L_x_1)",
                                        "MOV R0, 32@lo(table)"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        gpusem_insn *insn = parse(texts[i]);
        ck_assert_str_eq(gpusem_insn_text(insn), texts[i]);
        ck_assert_uint_eq(gpusem_insn_bytes(insn, NULL, 0), 0);
        gpusem_insn_free(insn);
    }
    gpusem_insn *insn = parse("MOV R0, 32@lo(table)");
    uint64_t guaranteed = 1;
    ck_assert(gpusem_guaranteed(insn, &guaranteed, &guaranteed) == GPUSEM_OK && guaranteed == 0);
    gpusem_insn_free(insn);
}
END_TEST

static void list_accesses(const char *text, gpusem_access_view view, char *list, size_t size)
{
    gpusem_insn *insn = parse(text);
    gpusem_access accesses[16];
    const size_t count = gpusem_insn_accesses(insn, view, accesses, LENGTH(accesses));
    list[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        const size_t used = strlen(list);
        snprintf(list + used, size - used, "%s%s*%u:", i ? " " : "", accesses[i].name, accesses[i].count);
        for (unsigned bit = 0; bit < 6; bit++)
            strncat(list, &"rwcpi?"[bit], accesses[i].flags >> bit & 1);
    }
    gpusem_insn_free(insn);
}

START_TEST(accesses_beyond_registers)
{
    static const char *const cases[][3] = {
        {"LDC.64 R2, c[0x3][R4+0x8]", "R2*2:w R4*1:r c[0x3][R4+0x8]*2:r", "R2*2:w"},
        {"@!P1 STG.E.64 [R2.64], R4", "P1*1:r R2*2:rc UR?*2:rci? global*1:wcp R4*2:rc", ""},
        {"LDGSTS.E [R1], desc[UR6][R2.64]", "R1*1:r shared*1:wp R2*2:r UR6*2:r global*1:r", ""},
        {"R2P PR, R1.B1, 0x42", "P1*1:wi P6*1:wi R1*1:r", "P1*1:wi P6*1:wi"},
        {"S2R R0, SR_TID.X", "R0*1:w SR_TID.X*1:r", "R0*1:w"},
        {"BSSY B1, 0x100", "B1*1:w", "B1*1:w"},
        {"@UP2 UIADD3 UR4, UR5, URZ, URZ", "UP2*1:r UR4*1:wc UR5*1:rc", ""},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char list[200];
        list_accesses(cases[i][0], GPUSEM_VIEW_ALL, list, sizeof list);
        ck_assert_str_eq(list, cases[i][1]);
        list_accesses(cases[i][0], GPUSEM_VIEW_OVERWRITTEN, list, sizeof list);
        ck_assert_str_eq(list, cases[i][2]);
    }
}
END_TEST

START_TEST(effects)
{
    /* Side effects, loads, stores, branch, call, return, terminator, barrier, falls through. */
    static const char *const cases[][2] = {
        {"IADD3 R0, R1, R2, R3", "000000001"},   {"LDS R0, [R1]", "010000001"},
        {"ATOMS.ADD R0, [R1], R2", "111000001"}, {"CS2R R0, SR_CLOCKLO", "100000001"},
        {"CS2R R0, SRZ", "000000001"},           {"BRA 0x40", "100100100"},
        {"@P0 BRA 0x40", "100100101"},           {"BRA !P1, 0x40", "100100101"},
        {"BRA.DIV 0x40", "100100101"},           {"CALL.REL.NOINC 0x40", "100010001"},
        {"RET.REL.NODEC R2 0x0", "100001100"},   {"EXIT", "100000100"},
        {"BAR.SYNC 0x0", "100000011"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        gpusem_insn *insn = parse(cases[i][0]);
        for (int k = 0; cases[i][1][k]; k++)
            REQUIRE(gpusem_insn_attribute(insn, (gpusem_attribute)(GPUSEM_ATTRIBUTE_SIDE_EFFECTS + k)) ==
                        cases[i][1][k] - '0',
                    "%s, attribute %d", cases[i][0], k);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(bad_text_is_refused_with_its_column)
{
    static const struct {
        const char *text;
        size_t column;
        const char *words;
    } cases[] = {
        {"FFMAA R0, R1, R2, R3", 1, "the nearest is 'FFMA'"},
        {"FADD.WIDE R0, R1, R2", 5, "WIDE"},
        {"DADD R1, R2, R4", 6, "even register"},
        {"LDS.128 R252, [R0]", 9, "past the last register"},
        {"LOP3.LUT R0, -R1, R2, R3, 0xc0, !PT", 14, "cannot be negated"},
        {"IADD3 R0, R1, 0x100000000, R2", 15, "out of range"},
        {"DADD R0, R2, 0.1", 14, "high word"},
        {"MOV R0, c[0x0][0x161]", 9, "multiple of 4"},
        {"MOV R255, R0", 5, "operand"},
        {"IMAD.SHL R0, R1, R2, R3", 1, "'.SHL'"},
        {"@UP0 MOV R0, R1", 2, "such as P0"},
        {"FADD R0, |R1, R2", 13, "'|'"},
        {"LDL R1, [R2+`(a//)]", 9, "operand"},
        {"NOP; NOP", 6, "one statement"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        GPUSEM_DECLARE_ERROR(error);
        gpusem_insn *insn = NULL;
        REQUIRE(gpusem_insn_parse(target, cases[i].text, &insn, &error) != GPUSEM_OK &&
                    error.column == cases[i].column && strstr(error.message, cases[i].words),
                "%s: column %zu: %s", cases[i].text, error.column, error.message);
    }
}
END_TEST

void add_sass_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, use_sass, NULL);
    tcase_add_test(tests, control_fields);
    tcase_add_test(tests, reserved_and_short_encodings_are_refused);
    tcase_add_test(tests, any_word_decodes_to_itself_or_is_refused);
    tcase_add_test(tests, a_bare_spelling_gets_registers);
    tcase_add_test(tests, text_that_hides_bits_has_no_bytes);
    tcase_add_test(tests, accesses_beyond_registers);
    tcase_add_test(tests, effects);
    tcase_add_test(tests, bad_text_is_refused_with_its_column);
}
