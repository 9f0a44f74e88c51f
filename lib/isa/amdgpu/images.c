/* How many registers an image instruction takes, and where a list of its addresses is. */
#include "lib/isa/amdgpu/gcn.h"

unsigned gpusem_gcn_image_data_words(const gcn_view *view, unsigned by_type)
{
    const unsigned channels = (unsigned)__builtin_popcount(gpusem_gcn_setting(view, ROLE_DMASK));
    const unsigned packed = view->arch->packs_d16 && gpusem_gcn_setting(view, ROLE_D16);
    const unsigned words = by_type == 4 || channels == 0 ? by_type : channels;
    return ((words + packed) >> packed) + gpusem_gcn_setting(view, ROLE_TFE);
}

/* The words of each argument of a ray. Under a16, its direction and the inverse of that share three. */
static unsigned ray_arguments(const gcn_view *view, unsigned *words)
{
    const meaning *of = view->meaning;
    const bool is_usual = of->ray == RAY_USUAL;
    const unsigned all[] = {of->extras, is_usual ? 1 : 2, 3, 3,
                            is_usual                   ? 3
                            : of->ray == RAY_TWO_NODES ? 2
                                                       : 1};
    memcpy(words, all, sizeof all);
    return gpusem_gcn_setting(view, ROLE_A16) ? 4 : 5;
}

unsigned gpusem_gcn_image_address_words(const gcn_view *view)
{
    const meaning *of = view->meaning;
    unsigned total = 0;
    if (of->ray) {
        unsigned words[5];
        for (unsigned i = ray_arguments(view, words); i-- > 0;)
            total += words[i];
        return total;
    }
    const table_field *dim = parameter_field(parameter_in_role(view->form, ROLE_DIM));
    const table_name *shape = name_of(dim, number_at(view->bits, dim));
    if (!shape)
        return 1; /* the dimension is refused in its turn */
    const unsigned packed = gpusem_gcn_setting(view, ROLE_A16);
    const unsigned coordinates = (of->layout == TEXTURE_QUERY ? 0U : shape->dimensions) + of->has_level;
    if (of->layout == TEXTURE_GRADIENT)
        total = of->half_gradients ? (shape->gradients + 1U) / 2 * 2 : 2U * shape->gradients;
    return total + of->extras + ((coordinates + packed) >> packed);
}

/* The first bit of a member's register. gfx12's fifth is in the second word. */
static unsigned place_of(const table_field *field, unsigned index)
{
    const unsigned third_word = 64;
    if (field->at.first < third_word)
        return index ? third_word + 8 * (index - 1) : field->at.first;
    return index < 4 ? third_word + 8 * index : third_word - 8;
}

/* Only gfx10's lists have a length of their own. Later ones end with whatever is left, in one run, and have a
 * member for each argument of a ray. */
unsigned gpusem_gcn_image_list(const gcn_view *view, const table_field *field, coded *members)
{
    unsigned words[MAX_IMAGE_ADDRESSES];
    unsigned count = 0;
    if (view->meaning->ray && !field->second.width) {
        count = ray_arguments(view, words);
    } else {
        const unsigned total = gpusem_gcn_image_address_words(view);
        count = total < field->addresses ? total : field->addresses;
        for (unsigned i = 0; i < count; i++)
            words[i] = i + 1 < count ? 1 : total - i;
    }
    for (unsigned i = 0; i < count; i++) {
        const unsigned at = place_of(field, i);
        const uint32_t first = at < 128 ? (uint32_t)get_field(view->bits, (bit_field){(uint8_t)at, 8})
                                        : view->code->fifth_word >> (at - 128) & 0xff;
        members[i] = (coded){TAKES_VECTOR, false, CODE_VECTOR + first, first, words[i]};
    }
    return count;
}

void gpusem_gcn_set_image_address(machine_code *code, const table_field *field, unsigned index,
                                  uint32_t first)
{
    const unsigned at = place_of(field, index);
    set_field(&code->bits, field->second, (index + 3) / 4);
    if (at < 128)
        set_field(&code->bits, (bit_field){(uint8_t)at, 8}, first);
    else
        code->fifth_word |= first << (at - 128);
}

const char *gpusem_gcn_image_list_fault(const gcn_view *view, const table_field *field)
{
    coded members[MAX_IMAGE_ADDRESSES];
    const unsigned count = gpusem_gcn_image_list(view, field, members);
    for (unsigned i = 0; i < count; i++) {
        if (members[i].first + members[i].count > view->arch->registers[GPUSEM_FILE_VECTOR])
            return "runs past the last register";
    }
    if (count == 1 && field->at.first < 64)
        return "is a list of one address";
    const bool fits =
        count > 0 && members[count - 1].count == 1 && get_field(view->bits, field->second) == (count + 2) / 4;
    return !field->second.width || fits ? NULL : "has another length than the dimension needs";
}
