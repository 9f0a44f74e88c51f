/* The headers of kernels and functions, and the directives about calls and indirect branches: .alias,
 * .callprototype, .calltargets and .branchtargets. */
#include "lib/isa/ptx/tokens.h"

typedef struct parameter {
    char *name;
    declared what;
} parameter;

typedef struct header {
    ARRAY_OF(parameter) parameters; /* the results first */
    size_t results;
    char *name;
    uint32_t cluster[3];
    bool counts_clusters;
} header;

static void free_header(header *read)
{
    for (size_t i = 0; i < read->parameters.count; i++)
        free(read->parameters.items[i].name);
    free(read->parameters.items);
    free(read->name);
}

static gpusem_status read_parameter(ptx_reader *reader, bool is_of_kernel, parameter *added,
                                    gpusem_error *error)
{
    declared *what = &added->what;
    gpusem_status status = gpusem_ptx_read_qualifiers(reader, read_word(reader), what, error);
    if (status != GPUSEM_OK)
        return status;
    if (what->symbol.shown.kind != GPUSEM_SYMBOL_VARIABLE ||
        (what->is_register ? is_of_kernel : what->symbol.shown.space != GPUSEM_SPACE_PARAM))
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "a parameter has to be a %s variable",
                    is_of_kernel ? ".param" : ".param or .reg");
    what->symbol.is_parameter = true;
    status = gpusem_ptx_read_declarator(reader, what, &added->name, error);
    return status == GPUSEM_OK && what->is_run ? expected("a parameter without <N>", error) : status;
}

static gpusem_status read_parameters(ptx_reader *reader, bool is_of_kernel, header *read, gpusem_error *error)
{
    if (!take_character(reader, '(') || take_character(reader, ')'))
        return GPUSEM_OK;
    gpusem_status status = GPUSEM_OK;
    do {
        if (!MAKE_ROOM(read->parameters, sizeof(parameter)))
            return FAIL_MEMORY(error);
        parameter *added = &read->parameters.items[read->parameters.count++];
        added->name = NULL;
        status = read_parameter(reader, is_of_kernel, added, error);
    } while (status == GPUSEM_OK && take_character(reader, ','));
    return status == GPUSEM_OK && !take_character(reader, ')') ? expected("',' or ')'", error) : status;
}

static bool take_tuning_directive(ptx_reader *reader)
{
    static const char *const names[] = {
        ".maxnreg",         ".maxntid",        ".reqntid",      ".minnctapersm",
        ".maxnctapersm",    ".noreturn",       ".abi_preserve", ".abi_preserve_control",
        ".explicitcluster", ".maxclusterrank", ".local_maxnreg" /* which the manual lacks */};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (take_word(reader, names[i]))
            return true;
    }
    return false;
}

static gpusem_status read_cluster_size(ptx_reader *reader, uint32_t *sizes, gpusem_error *error)
{
    sizes[1] = sizes[2] = 1;
    for (unsigned axis = 0; axis == 0 || (axis < 3 && take_character(reader, ',')); axis++) {
        uint64_t size = 0;
        if (!read_number(reader, &size) || size > UINT32_MAX)
            return expected("a number of blocks", error);
        sizes[axis] = (uint32_t)size;
    }
    return GPUSEM_OK;
}

/* A declaration needs no semicolon, so any other directive is the next statement. */
static gpusem_status read_tuning(ptx_reader *reader, header *read, gpusem_error *error)
{
    gpusem_status status = GPUSEM_OK;
    while (status == GPUSEM_OK) {
        if (take_word(reader, ".pragma")) {
            status = gpusem_ptx_read_pragma(reader, error);
            continue;
        }
        if (take_word(reader, ".reqnctapercluster")) {
            status = read_cluster_size(reader, read->cluster, error);
            continue;
        }
        if (take_word(reader, ".blocksareclusters"))
            read->counts_clusters = true;
        else if (!take_tuning_directive(reader))
            break;
        for (bool more = is_digit((char)next_character(reader)); more && status == GPUSEM_OK;
             more = take_character(reader, ','))
            status = skip_number(reader) ? GPUSEM_OK : expected("a number", error);
    }
    return status;
}

static gpusem_status read_header(ptx_reader *reader, bool is_kernel, header *read, gpusem_error *error)
{
    gpusem_status status = is_kernel ? GPUSEM_OK : read_parameters(reader, false, read, error);
    read->results = read->parameters.count;
    if (status == GPUSEM_OK && read->results > MAX_RESULTS)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "more than %d results", MAX_RESULTS);
    if (status == GPUSEM_OK)
        status = gpusem_ptx_read_name(reader, &read->name, error);
    if (status == GPUSEM_OK)
        status = read_parameters(reader, is_kernel, read, error);
    return status == GPUSEM_OK ? read_tuning(reader, read, error) : status;
}

static bool are_alike(const signature *left, const signature *right)
{
    bool same = left->results == right->results && left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = left->formals[i].bytes == right->formals[i].bytes &&
               left->formals[i].alignment == right->formals[i].alignment;
    return same;
}

static gpusem_status keep_signature(const header *read, module_symbol *symbol, gpusem_error *error)
{
    signature *made = malloc(sizeof *made + read->parameters.count * sizeof(formal));
    if (!made)
        return FAIL_MEMORY(error);
    *made = (signature){.results = read->results, .count = read->parameters.count};
    for (size_t i = 0; i < made->count; i++) {
        const declared *what = &read->parameters.items[i].what;
        made->formals[i] = (formal){what->dimension_count ? NULL : what->type, what->symbol.shown.length,
                                    what->symbol.alignment};
    }
    const bool agrees = !symbol->signature || symbol->shown.kind == GPUSEM_SYMBOL_KERNEL ||
                        are_alike(symbol->signature, made);
    free(symbol->signature);
    symbol->signature = made;
    return agrees ? GPUSEM_OK
                  : FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "'%.60s' was declared with other parameters",
                         symbol->shown.name);
}

static gpusem_status begin_body(ptx_reader *reader, const header *read, uint32_t function,
                                gpusem_error *error)
{
    reader->function = function;
    reader->used = reader->used_by_file;
    reader->result_count = 0;
    gpusem_status status = GPUSEM_OK;
    for (size_t i = 0; status == GPUSEM_OK && i < read->parameters.count; i++) {
        const parameter *each = &read->parameters.items[i];
        uint32_t index = 0;
        status = gpusem_ptx_declare(reader, span_of(each->name), &each->what, 1, &index, error);
        if (status == GPUSEM_OK && reader->module && each->what.is_register)
            status = gpusem_ptx_add_register_parameter(reader, span_of(each->name), &each->what,
                                                       i < read->results, error);
    }
    return status;
}

gpusem_status gpusem_ptx_read_function(ptx_reader *reader, declared *what, gpusem_error *error)
{
    reader->in_module = true;
    if (what->is_register || what->symbol.shown.space || what->type)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "a function has no state space or type");
    header read = {0};
    gpusem_status status = read_header(reader, what->symbol.shown.kind == GPUSEM_SYMBOL_KERNEL, &read, error);
    const bool has_body = next_character(reader) == '{';
    if (status == GPUSEM_OK && !has_body && reader->in.current != '.' && reader->in.current != '#' &&
        !at_end(reader))
        status = expected("'{' or ';'", error);
    if (status == GPUSEM_OK && has_body && reader->depth > 0)
        status = FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "a function begins before the last one's '}'");
    what->symbol.shown.is_defined = has_body;
    memcpy(what->symbol.shown.cluster, read.cluster, sizeof read.cluster);
    what->symbol.shown.counts_clusters = read.counts_clusters;
    what->symbol.shown.address = has_body && reader->module ? reader->module->insns.count + 1 : 0;
    uint32_t index = 0;
    if (status == GPUSEM_OK)
        status = gpusem_ptx_declare(reader, span_of(read.name), what, 0, &index, error);
    if (status == GPUSEM_OK && reader->module)
        status = keep_signature(&read, &reader->module->symbols.items[index], error);
    if (status == GPUSEM_OK && has_body)
        status = begin_body(reader, &read, index, error);
    free_header(&read);
    return status;
}

/* The label before the directive becomes its name. `list` is NULL without a module. */
static gpusem_status begin_list(ptx_reader *reader, module_symbol **list, gpusem_error *error)
{
    *list = NULL;
    if (!reader->module)
        return GPUSEM_OK;
    if (reader->label == GPUSEM_NO_SYMBOL)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "this directive needs a label before it");
    *list = &reader->module->symbols.items[reader->label];
    (*list)->shown.kind = GPUSEM_SYMBOL_LIST;
    (*list)->shown.address = 0;
    return GPUSEM_OK;
}

static gpusem_status end_list(ptx_reader *reader, gpusem_status status, gpusem_error *error)
{
    return status != GPUSEM_OK || at_end(reader) ? status : expected("',' or ';'", error);
}

gpusem_status gpusem_ptx_read_prototype(ptx_reader *reader, gpusem_error *error)
{
    header read = {0};
    module_symbol *list = NULL;
    gpusem_status status = begin_list(reader, &list, error);
    if (status == GPUSEM_OK)
        status = read_header(reader, false, &read, error);
    if (status == GPUSEM_OK && list)
        status = keep_signature(&read, list, error);
    free_header(&read);
    return end_list(reader, status, error);
}

gpusem_status gpusem_ptx_read_call_targets(ptx_reader *reader, gpusem_error *error)
{
    module_symbol *list = NULL;
    gpusem_status status = begin_list(reader, &list, error);
    for (bool more = true; more && status == GPUSEM_OK; more = take_character(reader, ',')) {
        const span name = read_word(reader);
        binding found;
        if (!is_identifier(name))
            status = expected("a function's name", error);
        else if (list && gpusem_ptx_find(reader, name, &found) && !found.bits)
            list->callee = found.index;
    }
    return end_list(reader, status, error);
}

/* One label, or L<N> for L0 up to L(N-1). */
static gpusem_status read_branch_target(ptx_reader *reader, gpusem_error *error)
{
    declared what = {.components = 1};
    char *name = NULL;
    gpusem_status status = gpusem_ptx_read_declarator(reader, &what, &name, error);
    if (status == GPUSEM_OK && what.dimension_count)
        status = expected("a label", error);
    if (status == GPUSEM_OK && reader->module && what.is_run)
        status = gpusem_ptx_count_run(reader, span_of(name), what.run, error);
    for (uint32_t i = 0; status == GPUSEM_OK && reader->module && i < (what.is_run ? what.run : 1); i++)
        status = gpusem_ptx_refer(reader, what.is_run ? name_in_run(reader, span_of(name), i) : span_of(name),
                                  WANTS_LABEL, NULL, error);
    free(name);
    return status;
}

gpusem_status gpusem_ptx_read_branch_targets(ptx_reader *reader, gpusem_error *error)
{
    module_symbol *list = NULL;
    const size_t first = reader->references.count;
    gpusem_status status = begin_list(reader, &list, error);
    for (bool more = true; more && status == GPUSEM_OK; more = take_character(reader, ','))
        status = read_branch_target(reader, error);
    if (status != GPUSEM_OK || !list)
        return end_list(reader, status, error);
    list->shown.length = reader->references.count - first;
    list->targets = calloc(list->shown.length + 1, sizeof *list->targets);
    if (!list->targets)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < list->shown.length; i++)
        reader->references.items[first + i].index = &list->targets[i];
    return end_list(reader, status, error);
}

static bool read_function_name(ptx_reader *reader, binding *found)
{
    return gpusem_ptx_find(reader, read_word(reader), found) && !found->bits &&
           (!reader->module ||
            reader->module->symbols.items[found->index].shown.kind == GPUSEM_SYMBOL_FUNCTION);
}

gpusem_status gpusem_ptx_read_alias(ptx_reader *reader, gpusem_error *error)
{
    binding alias;
    binding meant;
    if (!read_function_name(reader, &alias) || !take_character(reader, ',') ||
        !read_function_name(reader, &meant) || !at_end(reader))
        return expected("two declared functions and ';'", error);
    if (reader->module)
        reader->module->symbols.items[alias.index].alias = meant.index;
    return GPUSEM_OK;
}
