/* Bad input gets an error that names its cause and its place. */
#include "unit.h"

START_TEST(cause_and_column)
{
    static const struct {
        const char *text;
        gpusem_status status;
        size_t column;
        const char *words;
    } rows[] = {
        {"fam.rn.f32 d, a, b, c", GPUSEM_ERROR_UNKNOWN, 1, "unknown mnemonic 'fam'; the nearest is 'fma'"},
        {"@p  ADD.s32 d, a, b", GPUSEM_ERROR_UNKNOWN, 5, "the nearest is 'add'"},
        {"addp.u32 d, a, b, c", GPUSEM_ERROR_UNKNOWN, 1, "unknown mnemonic 'addp'"},
        {"mov.u32 d, %halfclock", GPUSEM_ERROR_UNKNOWN, 12, "%halfclock"},
        {"add.ftx.f32", GPUSEM_ERROR_MODIFIER, 4, "unknown modifier '.ftx'; the nearest is '.ftz'"},
        {"add.rn.ftz.f64", GPUSEM_ERROR_MODIFIER, 7,
         "illegal modifier '.ftz' for add.f64, which takes .rm .rn"},
        {"add.rn.rz.f32", GPUSEM_ERROR_MODIFIER, 7, "'.rz' cannot be combined with '.rn'"},
        {"add.ftz.ftz.f32", GPUSEM_ERROR_MODIFIER, 8, "'.ftz' is repeated"},
        {"add.sat.cc.s32", GPUSEM_ERROR_MODIFIER, 8, "'.cc' cannot be combined with add.sat.s32"},
        {"div.f32", GPUSEM_ERROR_MODIFIER, 1, "lacks a modifier: .approx or .full or .rm or .rn"},
        {"fma.rz.bf16", GPUSEM_ERROR_MODIFIER, 4, "illegal modifier '.rz'"},
        {"mul.s32.lo", GPUSEM_ERROR_MODIFIER, 8, "straight after 'mul'"},
        {"add d, a, b", GPUSEM_ERROR_MODIFIER, 1, "needs a type"},
        {"add.rn.b32", GPUSEM_ERROR_MODIFIER, 7, "illegal type for add: '.b32'"},
        {" add.bf16", GPUSEM_ERROR_TARGET, 2, "needs sm_90 or later, but the target is sm_86"},
        {"cvt.rn.f16x2.e4m3x2", GPUSEM_ERROR_TARGET, 1, "needs sm_89 or later"},
        {"cvt.rs.f16x2.f32", GPUSEM_ERROR_TARGET, 1, "needs one of sm_100a sm_103a,"},
        {"min.f32 d, a, b, c", GPUSEM_ERROR_TARGET, 1, "needs sm_100 or later"},
        {"add.s32 d, a", GPUSEM_ERROR_OPERAND, 13, "wrong operand count (2): add.s32 takes 'd, a, b'"},
        {"add.s32 d, a, b, c;", GPUSEM_ERROR_OPERAND, 18, "wrong operand count (4)"},
        {"add.s32 d, {a, b}", GPUSEM_ERROR_OPERAND, 13, "wrong operands"},
        {"add.s32 1, a, b", GPUSEM_ERROR_OPERAND, 9, "operand d (s32) cannot be a constant"},
        {"add.f32 d, a, 1", GPUSEM_ERROR_OPERAND, 15, "needs a float constant"},
        {"lop3.b32", GPUSEM_ERROR_OPERAND, 9, "operand immLut (u32) has to be a constant"},
        {"vadd.u32.u32.u32 d, a.b4, b", GPUSEM_ERROR_OPERAND, 21, "illegal selector '.b4'"},
        {"add.s32 d, a b", GPUSEM_ERROR_SYNTAX, 14, "expected ',' or ';', but found 'b'"},
        {"add.s32 d, a, b; add.s32", GPUSEM_ERROR_SYNTAX, 18, "one statement only"},
        {"add.s32 d, a, \xc2\xa0", GPUSEM_ERROR_SYNTAX, 15, "the byte 0xc2"},
        {"add.s32 d, a, 12z", GPUSEM_ERROR_SYNTAX, 15, "malformed number"},
        {"", GPUSEM_ERROR_SYNTAX, 1, "expected a mnemonic"},
    };
    gpusem_target *ampere = open_target("ptx:sm_86", GPUSEM_CPU_BEST);
    for (size_t i = 0; i < LENGTH(rows); i++) {
        GPUSEM_DECLARE_ERROR(error);
        gpusem_insn *insn = NULL;
        gpusem_status status = gpusem_insn_parse(ampere, rows[i].text, &insn, &error);
        ck_assert_msg(status == rows[i].status && !insn && error.line == 1 &&
                          error.column == rows[i].column && strstr(error.message, rows[i].words),
                      "%s: status %d, column %zu: %s", rows[i].text, status, error.column, error.message);
    }
    gpusem_target_free(ampere);
}
END_TEST

START_TEST(a_later_line_and_a_short_buffer)
{
    char message[8];
    gpusem_error error = {sizeof error, message, sizeof message, 0, 0};
    gpusem_insn *insn = NULL;
    ck_assert_int_eq(gpusem_insn_parse(target, "add.s32 d,\n  a,\n   ?", &insn, &error), GPUSEM_ERROR_SYNTAX);
    ck_assert_uint_eq(error.line, 3);
    ck_assert_uint_eq(error.column, 4);
    ck_assert_str_eq(message, "expecte");
}
END_TEST

START_TEST(target_names)
{
    GPUSEM_DECLARE_ERROR(error);
    gpusem_target *opened = NULL;
    ck_assert_int_eq(gpusem_target_open("sm_86", NULL, &opened, &error), GPUSEM_ERROR_UNKNOWN);
    ck_assert_ptr_nonnull(strstr(error.message, "ptx:sm_86 or sass:sm_86"));
    ck_assert_int_eq(gpusem_target_open("ptx:sm_86a", NULL, &opened, &error), GPUSEM_ERROR_UNKNOWN);
    ck_assert_int_eq(gpusem_target_open("gcn:gfx1250", NULL, &opened, &error), GPUSEM_ERROR_UNKNOWN);
    ck_assert_ptr_null(opened);
}
END_TEST

START_TEST(bad_arguments)
{
    gpusem_insn *insn = NULL;
    uint64_t words[4] = {0};
    ck_assert_int_eq(gpusem_insn_parse(NULL, "add.s32", &insn, NULL), GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_insn_parse(target, NULL, &insn, NULL), GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_insn_from_intrinsic(target, "", &insn, NULL), GPUSEM_ERROR_UNKNOWN);
    ck_assert_int_eq(gpusem_insn_sample(target, gpusem_target_form(target, 0), 999, 0, &insn),
                     GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_eval(NULL, GPUSEM_ENGINE_NATIVE, words, words), GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_insn_attribute(NULL, GPUSEM_ATTRIBUTE_FTZ), GPUSEM_NOT_APPLICABLE);

    insn = parse("neg.s32");
    const gpusem_source good = {words, 4, NULL};
    const gpusem_source split = {words, 4, words};
    const gpusem_source null = {NULL, 4, NULL};
    const gpusem_destination out = {words, 4, NULL};
    const gpusem_destination collides = {words, 0, NULL};
    ck_assert_int_eq(gpusem_eval(insn, (gpusem_engine)7, words, words), GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_eval(insn, GPUSEM_ENGINE_NATIVE, NULL, words), GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_eval_lanes(insn, GPUSEM_ENGINE_NATIVE, &good, &out, 72, UINT64_MAX),
                     GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_eval_lanes(insn, GPUSEM_ENGINE_NATIVE, &null, &out, 8, 0xff),
                     GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_eval_array(insn, GPUSEM_ENGINE_NATIVE, &split, &out, 8), GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_eval_array(insn, GPUSEM_ENGINE_NATIVE, &good, &collides, 8),
                     GPUSEM_ERROR_ARGUMENT);
    ck_assert_int_eq(gpusem_eval_array(insn, GPUSEM_ENGINE_NATIVE, &null, &out, 0), GPUSEM_OK);
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(bad_parts)
{
    gpusem_insn *model = parse("neg.s16");
    const gpusem_operand bad[] = {
        {.size = sizeof *bad},
        {.size = sizeof *bad, .name = "a, b"},
        {.size = sizeof *bad, .name = "%laneid"},
        {.size = sizeof *bad, .name = "a", .kind = GPUSEM_OPERAND_SPECIAL},
        {.size = sizeof *bad, .name = "a", .flags = GPUSEM_OPERAND_NEGATE},
        {.size = sizeof *bad, .kind = GPUSEM_OPERAND_IMMEDIATE, .value = 0x10000},
    };
    for (size_t i = 0; i < LENGTH(bad); i++) {
        const gpusem_operand operands[] = {{.size = sizeof *operands, .name = "d"}, bad[i]};
        const gpusem_insn_parts parts = {sizeof parts, gpusem_insn_form(model), NULL, 0, operands, 2, NULL};
        gpusem_insn *insn = NULL;
        ck_assert_msg(gpusem_insn_build(target, &parts, &insn, NULL) == GPUSEM_ERROR_OPERAND, "operand %zu",
                      i);
    }
    gpusem_insn_free(model);
}
END_TEST

START_TEST(a_described_form_is_not_evaluated)
{
    gpusem_insn *insn = parse("testp.f32");
    uint64_t word = 0;
    const gpusem_source in = {&word, 4, NULL};
    const gpusem_destination out = {&word, 4, NULL};
    ck_assert_int_eq(gpusem_insn_attribute(insn, GPUSEM_ATTRIBUTE_GRADE), GPUSEM_GRADE_DESCRIBED);
    ck_assert_int_eq(gpusem_eval(insn, GPUSEM_ENGINE_NATIVE, &word, &word), GPUSEM_ERROR_UNSUPPORTED);
    ck_assert_int_eq(gpusem_eval_array(insn, GPUSEM_ENGINE_REFERENCE, &in, &out, 1),
                     GPUSEM_ERROR_UNSUPPORTED);
    ck_assert_int_eq(gpusem_guaranteed(insn, &word, &word), GPUSEM_ERROR_UNSUPPORTED);
    gpusem_insn_free(insn);
}
END_TEST

/* Damages the text at random. It has to parse to something that prints stably, or fail inside the text. */
static void damage(const gpusem_insn *sample)
{
    static const char *const pieces[] = {".",  ",",   "{",    "}",    "|",  "_",   "!",  "-", "(",
                                         "0f", "1e",  "0x",   "%tid", "/*", "@",   ";",  " ", "?",
                                         "+",  ".b1", "\xff", "\n",   "9",  ".rn", "<<", "%"};
    uint64_t state = gpusem_form_id(gpusem_insn_form(sample));
    for (int round = 0; round < 40; round++) {
        const char *whole = gpusem_insn_text(sample);
        size_t cut = next_random(&state) % strlen(whole);
        size_t resume = cut + next_random(&state) % 3;
        char text[256];
        snprintf(text, sizeof text, "%.*s%s%s", (int)cut, whole, pieces[next_random(&state) % LENGTH(pieces)],
                 resume < strlen(whole) ? whole + resume : "");
        GPUSEM_DECLARE_ERROR(error);
        gpusem_insn *insn = NULL;
        if (gpusem_insn_parse(target, text, &insn, &error) != GPUSEM_OK) {
            REQUIRE(error.message[0] && error.column >= 1 && error.column <= strlen(text) + 1, "%s", text);
            continue;
        }
        gpusem_insn *again = parse(gpusem_insn_text(insn));
        REQUIRE(strcmp(gpusem_insn_text(again), gpusem_insn_text(insn)) == 0, "%s", text);
        compared++;
        gpusem_insn_free(again);
        gpusem_insn_free(insn);
    }
}

START_TEST(damaged_text)
{
    for_each_variant(target, 100, 1, damage);
    require_compared(3000);
}
END_TEST

START_TEST(deep_nesting)
{
    char text[20000] = "mov.u32 d, ";
    memset(text + strlen(text), '(', sizeof text - strlen(text) - 1);
    GPUSEM_DECLARE_ERROR(error);
    gpusem_insn *insn = NULL;
    ck_assert_int_eq(gpusem_insn_parse(target, text, &insn, &error), GPUSEM_ERROR_SYNTAX);
    ck_assert_ptr_nonnull(strstr(error.message, "nests more than"));
}
END_TEST

START_TEST(a_refused_matrix_product_says_why)
{
    static uint64_t zeros[64];
    static const char dense[] = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32";
    const size_t size = sizeof(gpusem_matrix_options);
    const struct {
        const char *text;
        gpusem_matrix_options options;
        void *c;
        const char *words;
    } rows[] = {
        {"add.f32", {.size = size}, zeros, "no matrix product"},
        {dense, {.jobs = 1}, zeros, "size of the options"},
        {dense, {.size = size}, NULL, "matrix C has no base"},
        {dense, {.size = size, .a_type = "f16"}, zeros, "only tcgen05.mma"},
        {dense, {.size = size, .scale_a = {zeros, 1, 1}}, zeros, "no block scales"},
        {"tcgen05.mma.cta_group::1.kind::f16",
         {.size = size, .a_type = "s8", .b_type = "s8"},
         zeros,
         "this kind"},
    };
    use_target("ptx:sm_100a");
    for (size_t i = 0; i < LENGTH(rows); i++) {
        GPUSEM_DECLARE_ERROR(error);
        gpusem_insn *insn = parse(rows[i].text);
        const gpusem_matrix matrices[] = {{zeros, 8, 8}, {zeros, 8, 8}, {rows[i].c, 8, 8}, {zeros + 8, 8, 8}};
        ck_assert_int_eq(
            gpusem_eval_matrix_with(insn, GPUSEM_ENGINE_NATIVE, matrices, 1, 1, 1, &rows[i].options, &error),
            i == 0 ? GPUSEM_ERROR_UNSUPPORTED : GPUSEM_ERROR_ARGUMENT);
        ck_assert_msg(strstr(error.message, rows[i].words), "%s", error.message);
        gpusem_insn_free(insn);
    }
}
END_TEST

void add_error_tests(TCase *tests)
{
    tcase_add_test(tests, cause_and_column);
    tcase_add_test(tests, a_later_line_and_a_short_buffer);
    tcase_add_test(tests, target_names);
    tcase_add_test(tests, bad_arguments);
    tcase_add_test(tests, bad_parts);
    tcase_add_test(tests, a_described_form_is_not_evaluated);
    tcase_add_test(tests, damaged_text);
    tcase_add_test(tests, deep_nesting);
    tcase_add_test(tests, a_refused_matrix_product_says_why);
}
