/* Building and describing instructions. */
#include "unit.h"

#include <math.h>

START_TEST(canonical_text)
{
    static const char *const rows[][2] = {
        {"fma.rn.f32", "fma.rn.f32 d, a, b, c"},
        {"  add.f32.sat.ftz.rz %f1,%f2 , 1.5 ; // comment", "add.rz.ftz.sat.f32 %f1, %f2, 0f3FC00000"},
        {"@ !p\n setp.and.lt.s32 q|_, a, -(1<<4), !r", "@!p setp.lt.and.s32 q|_, a, -16, !r"},
        {"add.f64 d, 0f3f800000, 0.1", "add.f64 d, 0d000000003F800000, 0d3FB999999999999A"},
        {"mov.f32 d, 0d7ff4000012345678", "mov.f32 d, 0f7FE00000"},
        {"mov.b32 d, 0f3f800000", "mov.b32 d, 0f3F800000"},
        {"add.u16 d, 0x12345, WARP_SZ", "add.u16 d, 9029, 32"},
        {"add.s64 d, -7/2, -7 % 3", "add.s64 d, -3, 0"},
        {"add.s64 d, -8>>1, -8U>>60", "add.s64 d, -4, 15"},
        {"add.s32 d, 1+2*3 == 7 ? 010 : 0b11, 1 < -1U && 2.0 >= 1.5", "add.s32 d, 8, 1"},
        {"add.f32 d, 1.0/4.0 - 2.0*0.5, 1e-40", "add.f32 d, 0fBF400000, 0f000116C2"},
        {"lop3.b32 d, a, b, c, (0xf0 & 0xcc) ^ ~0xaa", "lop3.b32 d, a, b, c, 149"},
        {"mov.v4.u32 {a,b,c,d}, %tid", "mov.v4.u32 {a, b, c, d}, {%tid.x, %tid.y, %tid.z, %tid.w}"},
        {"vmad.s32.u32.s32.shr7.sat d, -a.h1, V.x, c", "vmad.s32.u32.s32.sat.shr7 d, -a.h1, V.x, c"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        gpusem_insn *insn = parse(rows[i][0]);
        ck_assert_str_eq(gpusem_insn_text(insn), rows[i][1]);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(building_from_parts)
{
    gpusem_insn *model = parse("fma.rn.f32");
    const gpusem_form *form = gpusem_target_form_by_id(target, gpusem_form_id(gpusem_insn_form(model)));
    const char *const modifiers[] = {"ftz", "rz"};
    const gpusem_operand operands[] = {
        {.size = sizeof *operands, .name = "x"},
        {.size = sizeof *operands, .name = "y"},
        {.size = sizeof *operands, .kind = GPUSEM_OPERAND_IMMEDIATE, .value = 0x40000000},
        {.size = sizeof *operands, .name = "z"},
    };
    const gpusem_operand guard = {.size = sizeof guard, .name = "p", .flags = GPUSEM_OPERAND_NOT};
    const gpusem_insn_parts parts = {sizeof parts, form, modifiers, 2, operands, 4, &guard};
    gpusem_insn *insn = NULL;
    ck_assert_int_eq(gpusem_insn_build(target, &parts, &insn, NULL), GPUSEM_OK);
    ck_assert_str_eq(gpusem_insn_text(insn), "@!p fma.rz.ftz.f32 x, y, 0f40000000, z");
    ck_assert_uint_eq(evaluate(insn, (const uint64_t[]){0x40400000, 0x3f800000}), 0x40e00000);
    gpusem_insn_free(insn);
    gpusem_insn_free(model);
}
END_TEST

START_TEST(architectures)
{
    static const char *const rows[][2] = {
        {"ptx:sm_70", "sm_70 isa=1 lanes=32 bytes=0-0 R0 P0 UR0 UP0 B0 v0 s0 exec=0 mode=0 sfu=0"},
        {"ptx:sm_90a", "sm_90a isa=1 lanes=32 bytes=0-0 R0 P0 UR0 UP0 B0 v0 s0 exec=0 mode=0 sfu=1"},
        {"sass:sm_86", "sm_86 isa=2 lanes=32 bytes=16-16 R255 P7 UR63 UP7 B16 v0 s0 exec=0 mode=0 sfu=1"},
        {"hawaii", "gfx700 isa=3 lanes=64 bytes=4-8 R0 P0 UR0 UP0 B0 v256 s104 exec=1 mode=1 sfu=0"},
        {"GCN:fiji", "gfx803 isa=3 lanes=64 bytes=4-8 R0 P0 UR0 UP0 B0 v256 s102 exec=1 mode=1 sfu=0"},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        use_target(rows[i][0]);
        gpusem_architecture is = {.size = sizeof is};
        ck_assert_int_eq(gpusem_target_architecture(target, &is), GPUSEM_OK);
        char text[128];
        snprintf(text, sizeof text,
                 "%s isa=%d lanes=%u bytes=%u-%u R%u P%u UR%u UP%u B%u v%u s%u exec=%d mode=%d sfu=%d",
                 is.chip, (int)is.isa, is.lanes, is.shortest_insn, is.longest_insn, is.general_registers,
                 is.predicate_registers, is.uniform_registers, is.uniform_predicate_registers,
                 is.barrier_registers, is.vector_registers, is.scalar_registers, is.has_exec, is.has_mode,
                 is.is_sfu_modelled);
        ck_assert_str_eq(text, rows[i][1]);
    }
    gpusem_architecture shorter = {.size = offsetof(gpusem_architecture, lanes), .lanes = 1};
    ck_assert_int_eq(gpusem_target_architecture(target, &shorter), GPUSEM_OK);
    ck_assert(shorter.isa == GPUSEM_ISA_AMDGPU && shorter.lanes == 1);
    gpusem_insn *insn = parse("s_endpgm");
    ck_assert_ptr_eq(gpusem_insn_target(insn), target);
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(walking_a_form)
{
    gpusem_insn *insn = parse("min.f32");
    const gpusem_form *form = gpusem_insn_form(insn);
    gpusem_target *old = open_target("PTX:SM_80", GPUSEM_CPU_BEST);
    ck_assert_str_eq(gpusem_target_name(old), "ptx:sm_80");
    ck_assert_str_eq(gpusem_form_syntax(form), "d, a, b");
    ck_assert_uint_eq(gpusem_form_variant_count(form, target), 8);
    ck_assert_uint_eq(gpusem_form_variant_count(form, old), 4);
    ck_assert_str_eq(gpusem_form_modifier(form, old, 0), "NaN");
    ck_assert_str_eq(gpusem_form_modifier(form, old, 1), "ftz");
    ck_assert_ptr_null(gpusem_form_modifier(form, old, 2));

    gpusem_parameter parameter = {.size = sizeof parameter};
    ck_assert_int_eq(gpusem_form_parameter(form, 2, &parameter), GPUSEM_OK);
    ck_assert_str_eq(gpusem_type_name(parameter.type), "f32");
    ck_assert_uint_eq(parameter.flags,
                      GPUSEM_PARAMETER_READ | GPUSEM_PARAMETER_REGISTER | GPUSEM_PARAMETER_IMMEDIATE);
    ck_assert_int_eq(gpusem_form_parameter(form, 3, &parameter), GPUSEM_ERROR_ARGUMENT);
    gpusem_target_free(old);
    gpusem_insn_free(insn);
}
END_TEST

static void assert_access(gpusem_access access, const char *name, gpusem_register_file file, uint32_t flags)
{
    ck_assert_str_eq(access.name, name);
    ck_assert_int_eq(access.file, file);
    ck_assert_uint_eq(access.flags, flags);
}

START_TEST(access_sets)
{
    const uint32_t guarded = GPUSEM_ACCESS_CONDITIONAL;
    gpusem_access found[8];
    gpusem_insn *insn = parse("@p addc.cc.u32 d, a, 1");
    ck_assert_uint_eq(gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, found, LENGTH(found)), 5);
    assert_access(found[0], "p", GPUSEM_FILE_PREDICATE, GPUSEM_ACCESS_READ);
    assert_access(found[1], "d", GPUSEM_FILE_GENERAL, GPUSEM_ACCESS_WRITE | guarded);
    assert_access(found[2], "a", GPUSEM_FILE_GENERAL, GPUSEM_ACCESS_READ | guarded);
    assert_access(found[3], "CC.CF", GPUSEM_FILE_FLAG, GPUSEM_ACCESS_READ | GPUSEM_ACCESS_IMPLICIT | guarded);
    assert_access(found[4], "CC.CF", GPUSEM_FILE_FLAG,
                  GPUSEM_ACCESS_WRITE | GPUSEM_ACCESS_IMPLICIT | guarded);
    ck_assert_uint_eq(found[0].operand, GPUSEM_GUARD_OPERAND);
    ck_assert_uint_eq(gpusem_insn_accesses(insn, GPUSEM_VIEW_OVERWRITTEN, NULL, 0), 0);
    gpusem_insn_free(insn);

    insn = parse("mov.b64 {_, hi}, %clock64");
    ck_assert_uint_eq(gpusem_insn_accesses(insn, GPUSEM_VIEW_OVERWRITTEN, found, LENGTH(found)), 1);
    assert_access(found[0], "hi", GPUSEM_FILE_GENERAL, GPUSEM_ACCESS_WRITE);
    found[1].name = "untouched";
    ck_assert_uint_eq(gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, found, 1), 2);
    ck_assert_str_eq(found[1].name, "untouched");
    gpusem_insn_accesses(insn, GPUSEM_VIEW_ALL, found, 2);
    assert_access(found[1], "%clock64", GPUSEM_FILE_SPECIAL, GPUSEM_ACCESS_READ);
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(slots)
{
    gpusem_insn *insn = parse("mov.b128 d, {a, 7}");
    ck_assert_uint_eq(gpusem_insn_slot_count(insn, GPUSEM_INPUT), 1);
    ck_assert_uint_eq(gpusem_insn_slot_count(insn, GPUSEM_OUTPUT), 2);
    ck_assert_uint_eq(slot_of(insn, GPUSEM_OUTPUT, 1).element, 1);
    ck_assert_uint_eq(slot_of(insn, GPUSEM_OUTPUT, 1).bits, 64);
    gpusem_insn_free(insn);

    ck_assert_int_eq(gpusem_insn_from_intrinsic(target, "llvm.nvvm.fshl.clamp.i32", &insn, NULL), GPUSEM_OK);
    ck_assert_str_eq(slot_of(insn, GPUSEM_INPUT, 0).name, "a");
    ck_assert_uint_eq(slot_of(insn, GPUSEM_INPUT, 0).operand, 2);
    ck_assert_uint_eq(evaluate(insn, (const uint64_t[]){0x11223344, 0xaabbccdd, 8}), 0x223344aa);
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(an_older_struct_is_not_overrun)
{
    gpusem_insn *insn = parse("add.u16");
    gpusem_slot slot = {.size = offsetof(gpusem_slot, operand), .operand = 99};
    ck_assert_int_eq(gpusem_insn_slot(insn, GPUSEM_INPUT, 1, &slot), GPUSEM_OK);
    ck_assert_uint_eq(slot.bits, 16);
    ck_assert_uint_eq(slot.operand, 99);
    gpusem_insn_free(insn);
}
END_TEST

START_TEST(guaranteed_bits)
{
    static const struct {
        const char *text;
        uint64_t inputs[4];
        uint64_t mask;
    } rows[] = {
        {"div.u32", {7, 0}, 0},
        {"rem.s16", {0x8000, 0xffff}, 0},
        {"div.u16", {0x8000, 0xffff}, 0xffff},
        {"add.f32", {0x7fc00001, 0x7fc00002}, 0xffffffff},
        {"add.f64", {0x7ff8000000000001, 0}, UINT64_MAX},
        {"add.f64", {0x7ff8000000000001, 0x7ff0000000000002}, 0x7ff8000000000000},
        {"neg.f16x2", {0x7e003c00}, 0x7c00ffff},
        {"cvt.sat.f16.f16", {0x7e00}, 0xffff},
        {"cvt.rna.tf32.f32", {0x7f800001}, 0},
        {"fma.rn.oob.bf16x2", {0x7ff73f80, 0, 0}, 0xffff},
        {"mul.rn.ftz.f32", {0x3f7fffff, 0x00800000}, 0xffffffff},
        {"mul.rn.ftz.f16x2", {0x3bff3800, 0x04000400}, 0xfbffffff},
        {"div.rn.ftz.f32", {0x00ffffff, 0x40000000}, 0xff7fffff},
        {"bfe.u64", {1, 256, 1}, 0},
        {"bfi.b64", {1, 1, 255, 255}, UINT64_MAX},
        {"fns.b32", {1, 32, 1}, 0},
        {"vadd.u32.u32.u32.sat", {0xffffffff, 1}, 0},
        {"vadd.u32.u32.u32.sat", {1, 1}, 0xffffffff},
        {"vadd.u32.u32.u32 d.h1, a, b, c", {1, 1, 0}, 0xffff},
        {"vadd.u32.u32.u32 d.h1, a, b, c", {0x10000, 1, 0}, 0xffffffff},
        {"cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [a], [b], 16", {1, 1}, 0},
        {"cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32 [a], [b], 16",
         {0x3f800000, 1},
         0xffffffff},
        {"mul.f32 d, a, 1.0", {0x7fc00001}, 0x7f800000},
        {"mul.f32 d, a, 1.0", {0x7f800000}, 0xffffffff},
        {"max.f32 d, a, a", {0x7fc00001, 0x7fc00001}, 0x7f800000},
        {"cvt.rn.f16.f64 d, 0d7FF8000000000000", {0}, 0x7c00},
        {"shr.u16 d, a, 0x10001", {1}, 0},
        {"shr.u16 d, a, 0x10010", {1}, 0xffff},
        {"selp.f32 d, -1.0, 0f80000000, c", {0}, 0},
        {"selp.f32 d, -1.0, 0.0, c", {0}, 0xffffffff},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        gpusem_insn *insn = parse(rows[i].text);
        uint64_t mask = 0;
        ck_assert_int_eq(gpusem_guaranteed(insn, rows[i].inputs, &mask), GPUSEM_OK);
        ck_assert_msg(mask == rows[i].mask, "row %zu, %s: 0x%" PRIx64, i, rows[i].text, mask);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(values_from_text)
{
    static const struct {
        const char *insn;
        const char *text;
        gpusem_status status;
        uint64_t bits;
    } rows[] = {
        {"neg.f32", "0x1", GPUSEM_OK, 1},
        {"neg.f32", "1", GPUSEM_OK, 0x3f800000},
        {"neg.f32", "-0x1.8p1", GPUSEM_OK, 0xc0400000},
        {"neg.f32", "-0", GPUSEM_OK, 0x80000000},
        {"neg.f32", "-Inf", GPUSEM_OK, 0xff800000},
        {"neg.f32", "nan", GPUSEM_OK, 0x7fc00000},
        {"neg.f32", "1e-99999999999999999999", GPUSEM_OK, 0},
        {"neg.f32", "1e39", GPUSEM_ERROR_OPERAND, 0},
        {"neg.f32", "0x100000000", GPUSEM_ERROR_OPERAND, 0},
        {"neg.f32", "-0x3f800000", GPUSEM_ERROR_SYNTAX, 0},
        {"neg.f32", "1,5", GPUSEM_ERROR_SYNTAX, 0},
        {"neg.f32", "1e", GPUSEM_ERROR_SYNTAX, 0},
        {"neg.f32", "", GPUSEM_ERROR_SYNTAX, 0},
        {"neg.f16x2", "1.5", GPUSEM_OK, 0x3e003e00},
        {"neg.f16", "1.00048828125000000000000000001", GPUSEM_OK, 0x3c01},
        {"neg.s16", "-32768", GPUSEM_OK, 0x8000},
        {"neg.s16", "-32769", GPUSEM_ERROR_OPERAND, 0},
        {"neg.s16", "65535", GPUSEM_OK, 0xffff},
        {"neg.s16", "1.5", GPUSEM_ERROR_SYNTAX, 0},
        {"not.pred", "2", GPUSEM_ERROR_OPERAND, 0},
        {"cvt.rn.f16x2.e2m1x2", "-6", GPUSEM_OK, 0xff},
        {"cvt.rn.f16x2.e2m1x2", "nan", GPUSEM_ERROR_OPERAND, 0},
        {"cvt.rn.f16x2.e4m3x2", "nan", GPUSEM_OK, 0x7f7f},
        {"cvt.rn.f16x2.e4m3x2", "inf", GPUSEM_ERROR_OPERAND, 0},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        gpusem_insn *insn = parse(rows[i].insn);
        uint64_t bits = 0;
        gpusem_status status =
            gpusem_value_parse(slot_of(insn, GPUSEM_INPUT, 0).type, rows[i].text, &bits, NULL);
        ck_assert_msg(status == rows[i].status && bits == rows[i].bits, "'%s': status %d, 0x%" PRIx64,
                      rows[i].text, status, bits);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(values_as_numbers)
{
    static const struct {
        const char *insn;
        uint64_t bits;
        unsigned element;
        double number;
    } rows[] = {
        {"neg.s16", 0xfffe, 0, -2},
        {"neg.bf16x2", 0xc0203f80, 1, -2.5},
        {"cvt.rn.tf32.f32", 0x3fc00000, 0, 1.5},
        {"cvt.rn.satfinite.e2m1x2.f32", 0x71, 1, 6},
        {"cvt.rz.ue8m0x2.f32", 0x7e00, 1, 0.5},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        gpusem_insn *insn = parse(rows[i].insn);
        const gpusem_type *type = slot_of(insn, GPUSEM_OUTPUT, 0).type;
        ck_assert_double_eq(gpusem_value_number(type, rows[i].bits, rows[i].element), rows[i].number);
        gpusem_insn_free(insn);
    }
}
END_TEST

START_TEST(a_matrix_call_writes_only_its_own_rows_and_columns)
{
    enum {
        ROOM = 24,
        DEPTH = 16
    };
    use_target("ptx:sm_90");
    gpusem_insn *insn = parse("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32");
    uint16_t one = 0x3c00;
    for (size_t shape = 0; shape < (size_t)ROOM * ROOM; shape++) {
        const size_t rows = shape / ROOM + 1;
        const size_t columns = shape % ROOM + 1;
        float d[ROOM][ROOM] = {{0}};
        const gpusem_matrix sums = {d, sizeof *d, sizeof **d};
        const gpusem_matrix matrices[] = {{&one, 0, 0}, {&one, 0, 0}, sums, sums};
        for (size_t i = 0; i < (size_t)ROOM * ROOM; i++)
            d[i / ROOM][i % ROOM] = -0.0F;
        ck_assert_int_eq(gpusem_eval_matrix(insn, GPUSEM_ENGINE_NATIVE, matrices, rows, columns, DEPTH),
                         GPUSEM_OK);
        size_t wrong = 0;
        for (size_t i = 0; i < (size_t)ROOM * ROOM; i++) {
            const float found = d[i / ROOM][i % ROOM];
            wrong += i / ROOM < rows && i % ROOM < columns ? found != DEPTH : !signbit(found);
        }
        ck_assert_msg(wrong == 0, "%zu x %zu", rows, columns);
    }
    gpusem_insn_free(insn);
}
END_TEST

void add_api_tests(TCase *tests)
{
    tcase_add_test(tests, canonical_text);
    tcase_add_test(tests, building_from_parts);
    tcase_add_test(tests, architectures);
    tcase_add_test(tests, walking_a_form);
    tcase_add_test(tests, access_sets);
    tcase_add_test(tests, slots);
    tcase_add_test(tests, an_older_struct_is_not_overrun);
    tcase_add_test(tests, guaranteed_bits);
    tcase_add_test(tests, values_from_text);
    tcase_add_test(tests, values_as_numbers);
    tcase_add_test(tests, a_matrix_call_writes_only_its_own_rows_and_columns);
}
