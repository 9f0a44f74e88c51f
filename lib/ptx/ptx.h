/* PTX text: what the rest of the library needs of it. */
#ifndef LIB_PTX_H
#define LIB_PTX_H

#include "lib/draft.h"

/* Fills in a draft from one statement. Its spans point into the text. Columns count from the text's
 * start, across line breaks. */
gpusem_status gpusem_ptx_parse(const gpusem_target *target, const char *text, draft *written,
                               gpusem_error *error);

/* Turns an error's column in the text into a line and column, given those of the text's start. */
void gpusem_ptx_locate(const char *text, size_t line, size_t column, gpusem_error *error);

/* For a draft whose operands have been checked. */
void gpusem_ptx_print(writer *out, const draft *written, const variant *chosen);

/* Whether it can name a register or a symbol. */
bool gpusem_ptx_is_name(span name);

/* NULL if it is no special register. */
const table_special *gpusem_ptx_special(const gpusem_target *target, span name);

enum {
    PTX_SELECTOR_SIZE = sizeof "b3210"
};

/* The selector, written without its dot, as sem_op holds it. False if the class has no such selector. */
bool gpusem_ptx_read_selector(unsigned selector_class, span text, uint16_t *selector);

const char *gpusem_ptx_selector_help(unsigned selector_class);

void gpusem_ptx_sample_selector(unsigned selector_class, uint64_t *random_state,
                                char text[PTX_SELECTOR_SIZE]);

#endif
