/* Matches a draft's words against the rows of the tables, and explains a failure. */
#include "lib/isa/draft.h"

gpusem_status gpusem_draft_add_word(draft *written, span text, size_t column, gpusem_error *error)
{
    const isa_tables *tables = written->target->tables;
    const table_word *word = FIND_NAMED(text, tables->words, tables->word_count);
    if (!word)
        return FAIL(error, GPUSEM_ERROR_MODIFIER, column, "unknown modifier '.%.*s'; the nearest is '.%s'",
                    SPAN_ARGUMENTS(text), NEAREST_NAMED(text, tables->words, tables->word_count));
    const bool may_recur = word_type(word) || word->ordered || written->target->isa->words_may_recur;
    for (size_t i = 0; !may_recur && i < written->word_count; i++) {
        if (written->words[i].word != word)
            continue;
        if (word->repeatable)
            return GPUSEM_OK;
        return FAIL(error, GPUSEM_ERROR_MODIFIER, column, "modifier '.%s' is repeated", word_text(word));
    }
    if (written->word_count == DRAFT_MAX_WORDS)
        return FAIL(error, GPUSEM_ERROR_MODIFIER, column, "more than %d modifiers", DRAFT_MAX_WORDS);
    written->words[written->word_count++] = (draft_word){word, column};
    return GPUSEM_OK;
}

static bool has_types(const draft *written, const gpusem_form *form)
{
    size_t next = 0;
    for (size_t i = 0; i < written->word_count; i++) {
        const gpusem_type *type = word_type(written->words[i].word);
        if (type && form_type(form, next++) != type)
            return false;
    }
    bool all_spelt = !form_type(form, next);
    return all_spelt || (written->form_is_given && next == 0);
}

/* How a row takes the draft's modifiers. */
typedef struct fit {
    variant chosen;
    const draft_word *stray;    /* the first word that fits no suffix */
    const table_word *conflict; /* the word that had already filled that suffix, if any */
    const table_suffix *lack;   /* the first required suffix that is not written */
    unsigned faults;
    uint8_t next_free[TABLE_ORDERS]; /* the first suffix that another word of that class may take */
} fit;

/* Where words can recur, those of a form's name tell forms apart by their order: F32.F64 and F64.F32. */
static bool comes_too_late(const fit *result, unsigned suffix)
{
    const table_row *row = result->chosen.row;
    for (unsigned i = suffix + 1; row_suffix(row, suffix)->names_form && i < row->suffix_count; i++) {
        if (row_suffix(row, i)->names_form && result->chosen.choices[i])
            return true;
    }
    return false;
}

static void place_word(fit *result, const draft_word *word, bool words_may_recur)
{
    const table_row *row = result->chosen.row;
    const table_word *conflict = NULL;
    for (unsigned i = 0; i < row->suffix_count; i++) {
        if ((words_may_recur && comes_too_late(result, i)) || i < result->next_free[word->word->ordered])
            continue;
        for (unsigned k = 0; k < row_suffix(row, i)->choice_count; k++) {
            const table_choice *choice = &suffix_choices(row_suffix(row, i))[k];
            if (choice_word(choice) != word->word)
                continue;
            if (!result->chosen.choices[i]) {
                result->chosen.choices[i] = choice;
                result->next_free[word->word->ordered] = (uint8_t)(word->word->ordered ? i + 1 : 0);
                return;
            }
            conflict = choice_word(result->chosen.choices[i]);
        }
    }
    if (!result->stray) {
        result->stray = word;
        result->conflict = conflict;
    }
    /* A stray word weighs more than any number of missing ones. */
    result->faults += TABLE_MAX_SUFFIXES;
}

static fit fit_row(const draft *written, const gpusem_form *form, const table_row *row)
{
    fit result = {.chosen = {.form = form, .row = row}};
    for (size_t i = 0; i < written->word_count; i++) {
        if (!word_type(written->words[i].word))
            place_word(&result, &written->words[i], written->target->isa->words_may_recur);
    }
    for (unsigned i = 0; i < row->suffix_count; i++) {
        const table_suffix *suffix = row_suffix(row, i);
        if (result.chosen.choices[i] || suffix->optional)
            continue;
        if (word_type(choice_word(&suffix_choices(suffix)[0])) ||
            (suffix->names_form && written->form_is_given)) {
            result.chosen.choices[i] = &suffix_choices(suffix)[0];
        } else {
            result.lack = result.lack ? result.lack : suffix;
            result.faults++;
        }
    }
    return result;
}

/* Walks the rows of the forms that have the draft's types. */
typedef struct row_walk {
    const draft *written;
    size_t form;
    unsigned row;
    fit current;
} row_walk;

static bool next_row(row_walk *walk)
{
    for (; walk->form < walk->written->form_count; walk->form++, walk->row = 0) {
        const gpusem_form *form = &walk->written->forms[walk->form];
        if (walk->row < form->row_count && has_types(walk->written, form)) {
            walk->current = fit_row(walk->written, form, &form_rows(form)[walk->row++]);
            return true;
        }
    }
    return false;
}

static void write_typed_mnemonic(writer *out, const draft *written)
{
    gpusem_write(out, "%s",
                 written->form_is_given ? form_name(written->forms) : form_mnemonic(written->forms));
    for (size_t i = 0; !written->form_is_given && i < written->word_count; i++) {
        if (word_type(written->words[i].word))
            gpusem_write(out, ".%s", word_text(written->words[i].word));
    }
}

static gpusem_status refuse_types(const draft *written, gpusem_error *error)
{
    const draft_word *type = written->words;
    const draft_word *end = written->words + written->word_count;
    while (type < end && !word_type(type->word))
        type++;
    if (type == end)
        return FAIL(error, GPUSEM_ERROR_MODIFIER, written->column, "%s needs a type, as in %s",
                    form_mnemonic(written->forms), form_name(written->forms));
    writer out = gpusem_error_begin(error, type->column);
    gpusem_write(&out, "illegal type for %s: '", form_mnemonic(written->forms));
    for (; type < end; type++) {
        if (word_type(type->word))
            gpusem_write(&out, ".%s", word_text(type->word));
    }
    gpusem_write(&out, "'");
    return GPUSEM_ERROR_MODIFIER;
}

static bool offers(const table_suffix *suffix, const table_word *word)
{
    for (unsigned i = 0; suffix && i < suffix->choice_count; i++) {
        if (choice_word(&suffix_choices(suffix)[i]) == word)
            return true;
    }
    return false;
}

static bool any_row_takes(const draft *written, const table_word *word)
{
    for (row_walk walk = {.written = written}; next_row(&walk);) {
        const table_row *row = walk.current.chosen.row;
        for (unsigned i = 0; i < row->suffix_count; i++) {
            if (offers(row_suffix(row, i), word))
                return true;
        }
    }
    return false;
}

static gpusem_status refuse_illegal(const draft *written, const draft_word *illegal, gpusem_error *error)
{
    const isa_tables *tables = written->target->tables;
    writer out = gpusem_error_begin(error, illegal->column);
    gpusem_write(&out, "illegal modifier '.%s' for ", word_text(illegal->word));
    write_typed_mnemonic(&out, written);
    const char *lead = ", which takes";
    for (const table_word *word = tables->words; word < tables->words + tables->word_count; word++) {
        if (out.buffer && !word_type(word) && any_row_takes(written, word)) {
            gpusem_write(&out, "%s .%s", lead, word_text(word));
            lead = "";
        }
    }
    return GPUSEM_ERROR_MODIFIER;
}

static gpusem_status refuse_lacking(const draft *written, unsigned faults, gpusem_error *error)
{
    const isa_tables *tables = written->target->tables;
    writer out = gpusem_error_begin(error, written->column);
    write_typed_mnemonic(&out, written);
    gpusem_write(&out, " lacks a modifier:");
    const char *separator = "";
    for (const table_word *word = tables->words; word < tables->words + tables->word_count; word++) {
        bool helps = false;
        for (row_walk walk = {.written = written}; out.buffer && !helps && next_row(&walk);)
            helps = walk.current.faults == faults && offers(walk.current.lack, word);
        if (helps) {
            gpusem_write(&out, "%s .%s", separator, word_text(word));
            separator = " or";
        }
    }
    return GPUSEM_ERROR_MODIFIER;
}

static gpusem_status refuse_modifiers(const draft *written, const fit *best, gpusem_error *error)
{
    for (const draft_word *word = written->words; word < written->words + written->word_count; word++) {
        if (!word_type(word->word) && !any_row_takes(written, word->word))
            return refuse_illegal(written, word, error);
    }
    if (!best->stray)
        return refuse_lacking(written, best->faults, error);
    writer out = gpusem_error_begin(error, best->stray->column);
    gpusem_write(&out, "modifier '.%s' cannot be combined with ", word_text(best->stray->word));
    if (best->conflict)
        gpusem_write(&out, "'.%s'", word_text(best->conflict));
    else
        gpusem_write_variant(&out, &best->chosen);
    return GPUSEM_ERROR_MODIFIER;
}

/* A form that is encoded otherwise on another target has no say in an error. */
static bool is_elsewhere(const draft *written, const variant *chosen)
{
    return is_encoded(written->target->arch) && !(chosen->row->targets & written->target->bit);
}

/* Where the operands stop fitting the row that takes the most of them. */
static misfit furthest_misfit(const draft *written, bool *has_too_many)
{
    misfit furthest = {0};
    *has_too_many = true;
    for (row_walk walk = {.written = written}; next_row(&walk);) {
        misfit here;
        if (walk.current.faults > 0 || is_elsewhere(written, &walk.current.chosen) ||
            written->target->isa->fits(written, &walk.current.chosen, &here))
            continue;
        *has_too_many &= here.operand >= walk.current.chosen.form->explicit_count;
        if (here.is_only_fault)
            return here;
        if (here.operand > furthest.operand || (here.operand == furthest.operand && here.why))
            furthest = here;
    }
    return furthest;
}

static gpusem_status refuse_target(const draft *written, const variant *chosen, target_set targets,
                                   gpusem_error *error)
{
    writer out = gpusem_error_begin(error, written->column);
    gpusem_write_variant(&out, chosen);
    gpusem_write(&out, " %s needs ", form_syntax(chosen->form));
    gpusem_write_targets(&out, written->target->tables, targets);
    gpusem_write(&out, ", but the target is %s", written->target->arch->chip);
    return GPUSEM_ERROR_TARGET;
}

/* `elsewhere` is the other targets that take these operands, for the variant `other`. */
static gpusem_status refuse_shape(const draft *written, const fit *best, const variant *other,
                                  target_set elsewhere, gpusem_error *error)
{
    bool has_too_many = false;
    const misfit furthest = furthest_misfit(written, &has_too_many);
    if (elsewhere && !(furthest.why && written->target->arch->has_exec))
        return refuse_target(written, other, elsewhere, error);
    bool ran_out = furthest.operand == written->operand_count;
    writer out =
        gpusem_error_begin(error, ran_out ? written->end_column : written->operands[furthest.operand].column);
    if (furthest.why) {
        gpusem_write(&out, "operand %zu %s", furthest.operand + 1, furthest.why);
        if (elsewhere) {
            gpusem_write(&out, "; the instruction is legal on");
            gpusem_write_chips(&out, written->target->tables, elsewhere);
        }
        return elsewhere ? GPUSEM_ERROR_TARGET : GPUSEM_ERROR_OPERAND;
    }
    if (ran_out || has_too_many)
        gpusem_write(&out, "wrong operand count (%zu): ", written->operand_count);
    else
        gpusem_write(&out, "wrong operands: ");
    gpusem_write_variant(&out, &best->chosen);
    const char *lead = " takes";
    const gpusem_form *listed = NULL;
    for (row_walk walk = {.written = written}; next_row(&walk);) {
        if (walk.current.faults == 0 && walk.current.chosen.form != listed &&
            !is_elsewhere(written, &walk.current.chosen)) {
            listed = walk.current.chosen.form;
            gpusem_write(&out, "%s '%s'", lead, form_syntax(listed));
            lead = " or";
        }
    }
    return GPUSEM_ERROR_OPERAND;
}

static gpusem_status check_order(const draft *written, const variant *chosen, gpusem_error *error)
{
    const char *before = form_mnemonic(chosen->form);
    size_t next = 0;
    for (unsigned i = 0; !written->form_is_given && i < chosen->row->joined; i++) {
        if (!chosen->choices[i])
            continue;
        const table_word *word = choice_word(chosen->choices[i]);
        size_t at = next++;
        while (at + 1 < written->word_count && written->words[at].word != word)
            at++;
        if (at >= next)
            return FAIL(error, GPUSEM_ERROR_MODIFIER, written->words[at].column,
                        "modifier '.%s' has to come straight after '%s'", word_text(word), before);
        before = word_text(word);
    }
    return GPUSEM_OK;
}

static bool takes_operands(const draft *written, const fit *candidate)
{
    misfit unused;
    return candidate->faults == 0 &&
           (written->takes_any_operands || written->target->isa->fits(written, &candidate->chosen, &unused));
}

gpusem_status gpusem_draft_match(const draft *written, variant *found, gpusem_error *error)
{
    fit best = {.faults = UINT32_MAX};
    for (row_walk walk = {.written = written}; next_row(&walk);) {
        *found = walk.current.chosen;
        if (walk.current.faults < best.faults)
            best = walk.current;
        if (walk.current.faults == 0 && (gpusem_variant_targets(found) & written->target->bit) &&
            takes_operands(written, &walk.current))
            return check_order(written, found, error);
    }
    target_set elsewhere = 0;
    for (row_walk walk = {.written = written}; next_row(&walk);) {
        if (takes_operands(written, &walk.current)) {
            *found = walk.current.chosen;
            elsewhere |= gpusem_variant_targets(found);
        }
    }
    if (!best.chosen.row)
        return refuse_types(written, error);
    return best.faults ? refuse_modifiers(written, &best, error)
                       : refuse_shape(written, &best, found, elsewhere, error);
}
