#include "interpreter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LANES = 1024, /* run side by side */
    MOST_REGISTERS = 24,
    MOST_STEPS = 64,
    MOST_SLOTS = 8,
};

typedef struct lane_register {
    char name[32];
    size_t bytes;
    unsigned char lanes[LANES * sizeof(uint64_t)];
} lane_register;

/* An instruction, or else a load or store. */
typedef struct step {
    gpusem_insn *insn;
    lane_register *inputs[MOST_SLOTS], *outputs[MOST_SLOTS];
    bool is_faulty;
    lane_register *address, *loaded, *stored;
    size_t bytes;
} step;

typedef struct machine {
    size_t register_count, step_count;
    step steps[MOST_STEPS];
    lane_register registers[MOST_REGISTERS];
} machine;

static lane_register *register_named(machine *state, const char *name, unsigned element, size_t bytes)
{
    char key[32];
    snprintf(key, sizeof key, "%.20s/%u", name, element);
    lane_register *found = state->registers;
    while (found < state->registers + state->register_count && strcmp(found->name, key) != 0)
        found++;
    if (found == state->registers + state->register_count) {
        state->register_count++;
        memcpy(found->name, key, sizeof key);
        found->bytes = bytes;
    }
    return found;
}

static void connect(machine *state, step *made, gpusem_direction direction)
{
    gpusem_slot slot = {.size = sizeof slot};
    for (size_t i = 0; gpusem_insn_slot(made->insn, direction, i, &slot) == GPUSEM_OK; i++)
        (direction == GPUSEM_INPUT ? made->inputs : made->outputs)[i] =
            register_named(state, slot.name, slot.element, (slot.bits + 7) / 8);
}

static bool add_step(machine *state, const gpusem_target *target, char *line, const uint64_t *arguments)
{
    char name[32];
    char other[32];
    char bits[4];
    char moved[96];
    step *made = &state->steps[state->step_count++];
    bool loads = sscanf(line, "ld.global.%*c%3[0-9] %31[^,], [%31[^]]", bits, name, other) == 3;
    if (loads || sscanf(line, "st.global.%*c%3[0-9] [%31[^]]], %31[^;]", bits, other, name) == 3) {
        made->bytes = strtoul(bits, NULL, 10) / 8;
        made->address = register_named(state, other, 0, sizeof(uint64_t));
        *(loads ? &made->loaded : &made->stored) = register_named(state, name, 0, made->bytes);
        return true;
    }
    const char *fault = getenv("GPUSEM_DOUBLE_FAULT");
    made->is_faulty = fault && strstr(line, "under test") && strncmp(line, fault, strlen(fault)) == 0;
    line[strcspn(line, ";")] = '\0';
    if (sscanf(line, "ld.param.u64 %31[^,], [%31[^]]", name, other) == 2)
        snprintf(moved, sizeof moved, "mov.u64 %s, %llu", name,
                 (unsigned long long)arguments[strcmp(other, "stride") == 0]);
    else
        snprintf(moved, sizeof moved, "mov%.80s",
                 line + (strncmp(line, "cvta", 4) ? 0 : strlen("cvta.to.global")));
    bool is_move = strncmp(line, "ld.param", 8) == 0 || strncmp(line, "cvta", 4) == 0;
    if (gpusem_insn_parse(target, is_move ? moved : line, &made->insn, NULL) != GPUSEM_OK)
        return false;
    connect(state, made, GPUSEM_INPUT);
    connect(state, made, GPUSEM_OUTPUT);
    return true;
}

static bool read_steps(machine *state, const gpusem_target *target, const char *text,
                       const uint64_t *arguments)
{
    const char *crash = getenv("GPUSEM_DOUBLE_CRASH");
    for (text = strstr(text, "\n{") + 3;; text = strchr(text, '\n') + 1) {
        char line[256];
        text += strspn(text, " ");
        snprintf(line, sizeof line, "%.*s", (int)strcspn(text, "\n"), text);
        if (strcmp(line, "ret;") == 0)
            return true;
        if ((crash && strstr(line, crash)) ||
            (!strchr(".{", line[0]) && !add_step(state, target, line, arguments)))
            return false;
    }
}

/* Each size has its own copy so that none becomes a library call. */
static void copy(void *to, const void *from, size_t bytes)
{
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else if (bytes == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, 1);
}

static uint64_t get_lane(const lane_register *from, size_t lane)
{
    uint64_t value = 0;
    copy(&value, from->lanes + lane * from->bytes, from->bytes);
    return value;
}

static void set_lane(lane_register *to, size_t lane, uint64_t value)
{
    copy(to->lanes + lane * to->bytes, &value, to->bytes);
}

static void access_memory(const step *current, size_t lanes)
{
    for (size_t lane = 0; lane < lanes; lane++) {
        void *address = NULL;
        memcpy(&address, current->address->lanes + lane * sizeof address, sizeof address);
        uint64_t value = current->stored ? get_lane(current->stored, lane) : 0;
        if (current->stored) {
            copy(address, &value, current->bytes);
        } else {
            copy(&value, address, current->bytes);
            set_lane(current->loaded, lane, value);
        }
    }
}

static void plant_fault(const step *current, size_t lanes)
{
    const char *when = getenv("GPUSEM_DOUBLE_WHEN");
    const char *flip = getenv("GPUSEM_DOUBLE_FLIP");
    const uint64_t trigger = when ? strtoull(when, NULL, 16) : 0;
    const uint64_t flipped = flip ? strtoull(flip, NULL, 16) : 1;
    for (size_t lane = 0; lane < lanes; lane++) {
        if (!when || get_lane(current->inputs[0], lane) == trigger)
            set_lane(current->outputs[0], lane, get_lane(current->outputs[0], lane) ^ flipped);
    }
}

static void compute(const step *current, size_t lanes)
{
    gpusem_source sources[MOST_SLOTS] = {0};
    gpusem_destination destinations[MOST_SLOTS] = {0};
    for (size_t i = 0; current->inputs[i]; i++)
        sources[i] = (gpusem_source){current->inputs[i]->lanes, (ptrdiff_t)current->inputs[i]->bytes, NULL};
    for (size_t i = 0; current->outputs[i]; i++)
        destinations[i] =
            (gpusem_destination){current->outputs[i]->lanes, (ptrdiff_t)current->outputs[i]->bytes, NULL};
    gpusem_eval_array(current->insn, GPUSEM_ENGINE_NATIVE, sources, destinations, lanes);
    if (current->is_faulty && current->inputs[0] && current->outputs[0])
        plant_fault(current, lanes);
}

bool interpret(const gpusem_target *target, const char *text, unsigned blocks, unsigned threads,
               const uint64_t arguments[2])
{
    machine *state = calloc(1, sizeof *state);
    lane_register *block = register_named(state, "%ctaid.x", 0, 4);
    lane_register *thread = register_named(state, "%tid.x", 0, 4);
    const bool is_read = read_steps(state, target, text, arguments);
    const uint32_t total = is_read ? blocks * threads : 0;
    for (uint32_t first = 0; first < total; first += LANES) {
        const uint32_t lanes = total - first < LANES ? total - first : LANES;
        for (uint32_t lane = 0; lane < lanes; lane++) {
            set_lane(block, lane, (first + lane) / threads);
            set_lane(thread, lane, (first + lane) % threads);
        }
        for (const step *each = state->steps; each < state->steps + state->step_count; each++)
            (each->insn ? compute : access_memory)(each, lanes);
    }
    while (state->step_count > 0)
        gpusem_insn_free(state->steps[--state->step_count].insn);
    free(state);
    return is_read;
}
