/* Special registers, enumerations, and what a compiler asks of an instruction. */
#include "unit.h"

static bool find_enumerator(const char *enumeration, const char *name, gpusem_enumerator *found)
{
    for (size_t i = 0; gpusem_target_enumerator(target, i, found) == GPUSEM_OK; i++) {
        if (strcmp(found->enumeration, enumeration) == 0 && strcmp(found->name, name) == 0)
            return true;
    }
    return false;
}

START_TEST(enumerations_have_llvms_numbers)
{
    FILE *file = fopen(TEST_DATA "/nvvm-enumerations.tsv", "r");
    char line[512];
    const char *row[3];
    size_t count = 0;
    gpusem_enumerator found = {.size = sizeof found};
    for (read_row(file, &line, row, 3); read_row(file, &line, row, 3); count++)
        REQUIRE(find_enumerator(row[0], row[1], &found) && found.value == strtoul(row[2], NULL, 0), "%s %s",
                row[0], row[1]);
    ck_assert_uint_eq(count, 54);
    fclose(file);
}
END_TEST

START_TEST(an_instruction_names_its_enumerators)
{
    static const char *const rows[][2] = {
        {"cp.reduce.async.bulk.tensor.1d.global.shared::cta.max.bulk_group [m, {x}], [a]",
         "TMAReductionOp.MAX "},
        {"tcgen05.mma.cta_group::2.kind::tf32.collector::a::fill [d], a, b, i, p", "Tcgen05MMAKind.TF32 "},
        {"tcgen05.mma.cta_group::2.kind::tf32.collector::a::fill [d], a, b, i, p", "CTAGroupKind.CG_2 "},
        {"tcgen05.mma.cta_group::2.kind::tf32.collector::a::fill [d], a, b, i, p",
         "Tcgen05CollectorUsageOp.FILL "},
        {"tensormap.replace.tile.elemtype.b1024.b32 [a], 2", "TensormapElemType.U32 "},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        gpusem_insn *insn = parse(rows[i][0]);
        gpusem_enumerator each = {.size = sizeof each};
        char all[512] = "";
        for (size_t k = 0; gpusem_insn_enumerator(insn, k, &each) == GPUSEM_OK; k++)
            snprintf(all + strlen(all), sizeof all - strlen(all), "%s.%s ", each.enumeration, each.name);
        ck_assert_msg(strstr(all, rows[i][1]), "%s has %s", rows[i][0], all);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(special_registers_have_types_and_roles)
{
    char all[8192] = "";
    gpusem_special each = {.size = sizeof each};
    for (size_t i = 0; gpusem_target_special(target, i, &each) == GPUSEM_OK; i++)
        snprintf(all + strlen(all), sizeof all - strlen(all), " %s:%s:%d:%u:%d", each.name,
                 gpusem_type_name(each.type), each.role, each.axis, each.changes);
    static const char *const expected[] = {
        " %tid.y:u32:1:1:0", " %nctaid.z:u32:4:2:0",     " %clock64:u64:6:0:1", " %gridid:u64:0:0:0",
        " %smid:u32:0:0:1",  " %lanemask_ge:u32:12:0:0", " %envreg31:b32:",     " %is_explicit_cluster:pred:",
        " WARP_SZ:"};
    for (size_t i = 0; i < LENGTH(expected); i++)
        ck_assert_msg(strstr(all, expected[i]), "no%s", expected[i]);
    ck_assert_ptr_null(strstr(all, "halfclock"));
}
END_TEST

START_TEST(what_a_compiler_asks)
{
    static const struct {
        char letter;
        gpusem_attribute attribute;
    } questions[] = {
        {'e', GPUSEM_ATTRIBUTE_SIDE_EFFECTS},     {'l', GPUSEM_ATTRIBUTE_MAY_LOAD},
        {'s', GPUSEM_ATTRIBUTE_MAY_STORE},        {'m', GPUSEM_ATTRIBUTE_MOVE},
        {'a', GPUSEM_ATTRIBUTE_REMATERIALISABLE}, {'v', GPUSEM_ATTRIBUTE_CONVERGENT},
        {'j', GPUSEM_ATTRIBUTE_BRANCH},           {'c', GPUSEM_ATTRIBUTE_CALL},
        {'r', GPUSEM_ATTRIBUTE_RETURN},           {'t', GPUSEM_ATTRIBUTE_TERMINATOR},
        {'b', GPUSEM_ATTRIBUTE_BARRIER},
    };
    static const char *const rows[][3] = {
        {"ptx:sm_90", "mov.b32 d, a", "m"},
        {"ptx:sm_90", "mov.b32 d, 5", "ma"},
        {"ptx:sm_90", "mov.b64 d, {a, b}", ""},
        {"ptx:sm_90", "mov.u32 d, %tid.x", "a"},
        {"ptx:sm_90", "@p mov.b32 d, 5", "m"},
        {"ptx:sm_90", "ld.global.f32 d, [a]", "l"},
        {"ptx:sm_90", "st.shared.u8 [a], b", "es"},
        {"ptx:sm_90", "atom.add.u32 d, [a], b", "els"},
        {"ptx:sm_90", "shfl.sync.up.b32 d, a, 1, 0, -1", "v"},
        {"ptx:sm_90", "bar.sync 0", "evb"},
        {"ptx:sm_90", "bra L", "ejt"},
        {"ptx:sm_90", "ret", "ert"},
        {"sass:sm_86", "MOV R1, R2", "m"},
        {"sass:sm_86", "MOV R1, 0x10", "ma"},
        {"sass:sm_86", "LDS R1, [R2]", "l"},
        {"sass:sm_86", "VOTE.ANY R0, PT, P0", "v"},
        {"gfx803", "v_mov_b32 v0, 1.0", "ma"},
        {"gfx803", "v_mov_b32_dpp v0, v1 row_shl:1", "v"},
        {"gfx803", "flat_store_dword v[0:1], v2", "es"},
        {"gfx803", "s_barrier", "evb"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        use_target(rows[i][0]);
        gpusem_insn *insn = parse(rows[i][1]);
        char found[LENGTH(questions) + 1] = "";
        for (size_t k = 0; k < LENGTH(questions); k++) {
            if (gpusem_insn_attribute(insn, questions[k].attribute) == 1)
                found[strlen(found)] = questions[k].letter;
        }
        ck_assert_msg(strcmp(found, rows[i][2]) == 0, "%s: %s", rows[i][1], found);
        gpusem_insn_free(insn);
    }
}
END_TEST

void add_name_tests(TCase *tests)
{
    tcase_add_test(tests, enumerations_have_llvms_numbers);
    tcase_add_test(tests, an_instruction_names_its_enumerators);
    tcase_add_test(tests, special_registers_have_types_and_roles);
    tcase_add_test(tests, what_a_compiler_asks);
}
