/* What the files for GCN share. As in SASS, an instruction is first its bits and its variant. A literal is
 * the word after the instruction's own. */
#ifndef LIB_ISA_AMDGPU_GCN_H
#define LIB_ISA_AMDGPU_GCN_H

#include "lib/core/fields.h"
#include "lib/core/registers.h"
#include "lib/isa/amdgpu/symbols.h"
#include "lib/isa/draft.h"

/* The codes of a source. */
enum {
    CODE_XNACK_MASK = 104, /* on gfx8 and gfx9 */
    CODE_M0_OR_NULL = 124, /* and the next */
    CODE_ZERO = 128,
    CODE_LAST_INTEGER = 208,
    CODE_FIRST_APERTURE = 235,
    CODE_POPS_WAVE = 239,
    CODE_FIRST_FLOAT = 240,
    CODE_INVERSE_TWO_PI = 248, /* from gfx8 */
    CODE_VCCZ = 251,
    CODE_EXECZ = 252,
    CODE_SCC = 253,
    CODE_LDS = 254,
    CODE_LITERAL = 255,
    CODE_VECTOR = 256,
    NO_CODE = 512,
};

/* Where the modes of ds_swizzle_b32's offset begin. */
enum {
    SWIZZLE_QUAD = 0x8000,
    SWIZZLE_ROTATE = 0xc000,
    SWIZZLE_FFT = 0xe000,
};

/* The values of its names. */
enum {
    SWIZZLE_NAME_QUAD_PERM,
    SWIZZLE_NAME_BITMASK_PERM,
    SWIZZLE_NAME_SWAP,
    SWIZZLE_NAME_REVERSE,
    SWIZZLE_NAME_BROADCAST,
    SWIZZLE_NAME_FFT,
    SWIZZLE_NAME_ROTATE,
};

enum {
    FIRST_ACCUMULATOR = 256, /* a0 among the vector registers, here as in a warp's register file */
    MAX_IMAGE_ADDRESSES = 13,
    HINTS_PER_SCOPE = 8,
    /* Where the second kind of name begins, among those of s_delay_alu and of s_version. */
    FIRST_SKIP_NAME = 16,
    FIRST_VERSION_BIT_NAME = 16,
    FIRST_VERSION_BIT = 13,
};

typedef struct gcn_view {
    const architecture *arch;
    const gpusem_form *form;
    const meaning *meaning;
    const encoding *bits;
    const machine_code *code; /* which has those bits */
} gcn_view;

static inline gcn_view view_from(const gpusem_target *target, const variant *chosen, const machine_code *code)
{
    return (gcn_view){target->arch, chosen->form, row_meaning(chosen->row), &code->bits, code};
}

static inline gcn_view view_of(const gpusem_insn *insn)
{
    return view_from(insn->target, &insn->chosen, &insn->code);
}

static inline bit_field literal_field(const gcn_view *view)
{
    return (bit_field){(uint8_t)(32 * view->meaning->words % 128), 32};
}

static inline uint32_t literal_of(const gcn_view *view)
{
    return (uint32_t)get_field(view->bits, literal_field(view));
}

/* What a coded operand is. */
typedef struct coded {
    uint16_t kind; /* one of `takes`; 0 if it is off, or a scalar load's number, or reserved */
    bool is_reserved;
    uint32_t code;
    uint32_t first; /* of the registers, in the numbering of access.h. A status stands for what it tests */
    uint32_t count;
} coded;

/* Registers as text names them, which is the same on every chip. */
typedef struct named_registers {
    uint16_t kind;   /* one of `takes` */
    bool is_trap;    /* `first` counts from ttmp0 */
    bool is_special; /* a scalar such as VCC, by its number on gfx8 */
    char half;       /* 'l', 'h' or NUL */
    uint32_t first;  /* or the code of a status */
    uint32_t count;  /* 0 where the name does not say */
} named_registers;

static inline unsigned file_of(coded found)
{
    return found.kind != TAKES_VECTOR        ? GPUSEM_FILE_SCALAR
           : found.first < FIRST_ACCUMULATOR ? GPUSEM_FILE_VECTOR
                                             : GPUSEM_FILE_ACCUMULATOR;
}

static inline uint32_t first_trap_temporary(const architecture *arch)
{
    return GPUSEM_SCALAR_M0 - arch->trap_temporaries;
}

/* The name of an operand's register `index`. */
static inline const char *gpusem_gcn_name(const architecture *arch, coded found, uint32_t index)
{
    const uint32_t number = found.first + index;
    if (found.kind == TAKES_VECTOR)
        return gpusem_register_name(file_of(found), number % FIRST_ACCUMULATOR);
    const bool has_moved =
        number >= GPUSEM_SCALAR_FLAT_SCRATCH &&
        (number < arch->registers[GPUSEM_FILE_SCALAR] ||
         (number >= first_trap_temporary(arch) && first_trap_temporary(arch) < GPUSEM_SCALAR_TTMP));
    return has_moved ? gpusem_later_scalar_name(number) : gpusem_register_name(GPUSEM_FILE_SCALAR, number);
}

coded gpusem_gcn_coded(const gcn_view *view, const table_parameter *parameter);

/* How many registers the operand takes; 0 if it is off. */
unsigned gpusem_gcn_register_count(const gcn_view *view, const table_parameter *parameter);

/* The code of a scalar register, or NO_CODE if the chip lacks it. */
uint32_t gpusem_gcn_scalar_code(const architecture *arch, uint32_t number);

static inline uint32_t null_code(const architecture *arch)
{
    return arch->m0_code ^ 1U;
}

/* Whether the bit that picks a 16-bit operand's half is the top one of its register's number. */
static inline bool has_half_in_number(const table_field *field)
{
    return field->half && field->half == field->at.first + 7;
}

/* Whether the operand is the high half of its register. */
bool gpusem_gcn_is_high(const gcn_view *view, const table_parameter *parameter);

/* Stores a code, and in SDWA the bit that says of which kind it is. */
void gpusem_gcn_set_code(encoding *bits, const table_field *field, uint32_t code);

/* The registers of an image's address, and of its data. */
unsigned gpusem_gcn_image_address_words(const gcn_view *view);
unsigned gpusem_gcn_image_data_words(const gcn_view *view, unsigned by_type);

/* Stores the members of a list of image addresses, and counts them. */
unsigned gpusem_gcn_image_list(const gcn_view *view, const table_field *field, coded *members);

/* Gives a list its length, and one of its members a register. */
void gpusem_gcn_set_image_address(machine_code *code, const table_field *field, unsigned index,
                                  uint32_t first);

/* Why a list of image addresses is illegal, or NULL. */
const char *gpusem_gcn_image_list_fault(const gcn_view *view, const table_field *field);

/* Why the two halves of a dual instruction cannot go together, or NULL. */
const char *gpusem_gcn_dual_fault(const gcn_view *view, const coded *operands, size_t *index);

/* Builds those halves, for a draft whose operands are spelt. */
gpusem_status gpusem_gcn_build_halves(draft *written, const gcn_view *view, meaning *result,
                                      gpusem_error *error);

/* Gives a dual instruction the ports of its halves. */
void gpusem_gcn_connect_halves(gpusem_insn *insn);

/* The type of an operand's constants: its own, or that of one element if it has wide ones or many. */
const gpusem_type *gpusem_gcn_constant_type(const gpusem_type *type);

/* The value of an inline constant or a literal, as an operand of this type takes it. */
uint64_t gpusem_gcn_constant(const gpusem_type *given, uint32_t code, uint32_t literal);

/* The inline constant with this value, or NO_CODE. */
uint32_t gpusem_gcn_inline_code(const architecture *arch, const gpusem_type *given, uint64_t value);

void gpusem_gcn_write_inline(writer *out, const gpusem_type *type, uint32_t code);

static inline bool is_inline_float(uint32_t code)
{
    return code >= CODE_FIRST_FLOAT && code < CODE_VCCZ;
}

/* The value of the setting in this role; 0 if there is none. */
uint32_t gpusem_gcn_setting(const gcn_view *view, enum role role);

/* A number has up to three pieces, of which `at` is the highest. */
static inline unsigned number_width(const table_field *field)
{
    return (unsigned)field->at.width + field->second.width + field->part.width;
}

static inline uint32_t number_at(const encoding *bits, const table_field *field)
{
    const uint64_t upper = get_field(bits, field->at) << field->second.width | get_field(bits, field->second);
    return (uint32_t)(upper << field->part.width | get_field(bits, field->part));
}

/* With its sign, if the field has one. */
static inline int64_t value_of_number(const table_field *field, uint32_t number)
{
    const int64_t sign = field->flags & FIELD_IS_SIGNED ? INT64_C(1) << (number_width(field) - 1) : 0;
    return (number ^ sign) - sign;
}

static inline void set_number(encoding *bits, const table_field *field, uint64_t value)
{
    set_field(bits, field->part, value);
    set_field(bits, field->second, value >> field->part.width);
    set_field(bits, field->at, value >> field->part.width >> field->second.width);
}

/* The bits of one counter of s_waitcnt, and of all. */
static inline uint32_t counter_mask(const table_name *counter)
{
    return (uint32_t)(sem_ones(counter->bits.width) << counter->bits.first | sem_ones(counter->top_bits.width)
                                                                                 << counter->top_bits.first);
}

static inline uint32_t count_in(const table_name *counter, uint32_t operand)
{
    const encoding bits = {{operand}};
    return (uint32_t)(get_field(&bits, counter->top_bits) << counter->bits.width |
                      get_field(&bits, counter->bits));
}

static inline uint32_t waits_for_nothing(const table_field *field)
{
    uint32_t mask = 0;
    for (size_t i = 0; i < field->name_count; i++)
        mask |= counter_mask(&field_names(field)[i]);
    return mask;
}

/* Whether an atomic returns the old value. */
static inline bool gpusem_gcn_returns(const gcn_view *view)
{
    return gpusem_gcn_setting(view, ROLE_GLC) || gpusem_gcn_setting(view, ROLE_SC0) ||
           (gpusem_gcn_setting(view, ROLE_TH) & 1);
}

static inline const table_name *name_of(const table_field *field, uint64_t value)
{
    return value < field->name_count && name_text(&field_names(field)[value]) ? &field_names(field)[value]
                                                                              : NULL;
}

/* The part of its register that an operand is, by SDWA, op_sel or the like. Its width is 0 for all of it. */
bit_field gpusem_gcn_selection(const gcn_view *view, const table_parameter *parameter);

/* Whether a destination's old value survives in some bits or lanes, besides those that EXEC leaves out. */
bool gpusem_gcn_survives(const gcn_view *view, const table_parameter *parameter);

/* False for the MODE of an instruction that names another hardware register, or has no need of it, and for an
 * M0 that only gds would read. */
bool gpusem_gcn_is_in_use(const gcn_view *view, const table_parameter *parameter);

/* Whether an update of memory reads MODE. That is no operand, since these forms' operands are part of the
 * ABI. */
static inline bool updates_by_mode(const meaning *of)
{
    return of->atomic == SEM_CODE_FADD && (of->op.flush & SEM_FLUSH_MODE);
}

/* In bytes, with any literal. */
uint8_t gpusem_gcn_size(const gcn_view *view);

/* Why the bits are illegal, or NULL. Stores the parameter at fault. */
const char *gpusem_gcn_fault(const gcn_view *view, size_t *index);

/* The same, and it stores each parameter's registers or constant, and the size. */
const char *gpusem_gcn_read_operands(const gcn_view *view, coded *operands, size_t *size, size_t *index);

size_t gpusem_gcn_list_operands(const gcn_view *view, const coded *operands, gpusem_access *accesses);

/* A number or a setting, with nothing for one that is left out. A hint has its scope above it. */
void gpusem_gcn_write_field(writer *out, const architecture *arch, const table_parameter *parameter,
                            uint32_t value);

/* False if the text is not of that field. The value may still be out of its range. */
bool gpusem_gcn_read_field(span text, const table_parameter *parameter, int64_t *value);

/* Whether the word is the whole of this operand, as "glc" and "off" are; and whether it is a name within it,
 * as in "dst_sel:WORD_1" and "hwreg(HW_REG_MODE)". */
bool gpusem_gcn_is_keyword(span word, const table_parameter *parameter);
bool gpusem_gcn_is_argument(span word, const table_parameter *parameter);

/* A swizzle's AND, OR and XOR masks, in the one spelling of their effect that has no OR and XOR together. */
static inline uint32_t gpusem_gcn_swizzle_masks(uint32_t offset)
{
    const uint32_t set = offset >> 5 & 31;
    const uint32_t kept = offset & 31 & ~set;
    const uint32_t flipped = offset >> 10 & 31;
    return kept | ((set ^ flipped) & ~kept) << 5 | (flipped & kept) << 10;
}

/* In decimal, hex or binary, with a sign. */
bool gpusem_gcn_read_integer(span text, int64_t *value);

/* False if the text names none. */
bool gpusem_gcn_read_registers(span text, named_registers *found);

/* As f64, f16 or else f32 bits, after the type. */
bool gpusem_gcn_read_float(span text, const gpusem_type *type, uint64_t *bits);

/* False for a float that would round to zero or to infinity. */
bool gpusem_gcn_float_fits(span text, const gpusem_type *type);

/* One that the tables have. */
const gpusem_type *gpusem_gcn_type(const char *name);

/* Fills in the draft's code from its operands. */
bool gpusem_gcn_encode(const draft *written, const variant *chosen, machine_code *code, misfit *where);

/* A label or another expression that only a linker knows. */
bool gpusem_gcn_is_symbol(span text);

/* Replaces the draft's operands with those of its code. */
void gpusem_gcn_spell_operands(draft *written, const gcn_view *view);

/* Whether an instruction's result depends on MODE, other than as one of its operation's inputs. */
bool gpusem_gcn_takes_mode(const gcn_view *view);

/* Whether the first result's old value is an input, besides those of the operation. */
bool gpusem_gcn_takes_old(const gcn_view *view);

/* The operands that name a lane, of which there are up to two. ROLE_NONE ends them. */
const enum role *gpusem_gcn_lane_roles(const gcn_view *view);

/* What op_sel, op_sel_hi, neg_lo and neg_hi make of the operation, and of one source. */
void gpusem_gcn_plan_packing(const gcn_view *view, sem_op *op);
void gpusem_gcn_unpack_source(const gcn_view *view, const table_parameter *parameter, unsigned flags,
                              insn_port *port);

/* The ports that an argument takes: one, but for an operand of 32 elements, which has one for every two
 * registers. */
static inline unsigned gpusem_gcn_ports_of(const gcn_view *view, const table_argument *argument)
{
    const bool is_block = view->meaning->packing == PACKING_BLOCK && argument->kind == ARGUMENT_PLAIN;
    return is_block ? (parameter_type(&form_parameters(view->form)[argument->parameter])->bits + 63U) / 64
                    : 1;
}

/* For u8 and u4. */
static inline uint8_t signed_type(uint8_t type)
{
    return type == SEM_TYPE_U8 ? SEM_TYPE_S8 : SEM_TYPE_S4;
}

/* A matrix instruction has a port for each pair of registers of each operand, or one for a constant. */
unsigned gpusem_gcn_matrix_ports(const gcn_view *view, const table_parameter *parameter);
void gpusem_gcn_plan_matrix(const gcn_view *view, meaning *result);

/* Fills in the operation's side of such a port. */
void gpusem_gcn_shape_matrix_port(const gcn_view *view, const sem_op *op, insn_port *port);

/* Adds to the meaning what the operands decide. */
void gpusem_gcn_plan(const gcn_view *view, const table_argument *arguments, meaning *result);

/* The symbols may be NULL. Columns count from `text` and from `start`. */
gpusem_status gpusem_gcn_parse_statement(const gpusem_target *target, const char *text,
                                         const symbol_table *symbols, draft *written, gpusem_error *error);
gpusem_status gpusem_gcn_parse_operands(const char *start, span operands, const symbol_table *symbols,
                                        draft *written, gpusem_error *error);

/* The members of gpusem_gcn_isa; isa.h says what each does. */
gpusem_status gpusem_gcn_parse(const gpusem_target *target, const char *text, draft *written,
                               gpusem_error *error);
gpusem_status gpusem_gcn_decode(const void *bytes, size_t size, draft *written, variant *found,
                                gpusem_error *error);
size_t gpusem_gcn_scan(const gpusem_target *target, const void *bytes, size_t size, size_t *length,
                       gpusem_access *accesses);
void gpusem_gcn_sample(draft *written, const variant *chosen, uint64_t seed);
void gpusem_gcn_print(writer *out, const draft *written, const variant *chosen);
void gpusem_gcn_connect(gpusem_insn *insn, const draft *written);
size_t gpusem_gcn_list_accesses(const gpusem_insn *insn, gpusem_access *accesses);
void gpusem_gcn_take_apart(const gpusem_insn *insn, size_t index, gpusem_operand_parts *parts);
void gpusem_gcn_act(step_state *step);
void gpusem_gcn_describe_action(const step_state *step, plain_action *plain);
int gpusem_gcn_field(const gpusem_insn *insn, gpusem_attribute attribute);
gpusem_reader *gpusem_gcn_open_reader(gpusem_read_function *read, void *context);
void gpusem_gcn_free_reader(gpusem_reader *reader);
gpusem_status gpusem_gcn_read_next(gpusem_reader *reader, gpusem_insn **insn, gpusem_error *error);

#endif
