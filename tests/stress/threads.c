/* For ThreadSanitizer: launches of one program on two devices at once, each with four jobs, and then the
 * matrix call with four. Takes the path of units.ptx, and exits with 0 if every result is right. */
#include <gpusem/program.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    BLOCKS = 32,
    THREADS = 128,
    JOBS = 4,
    SIDE = 160,
    F16_ONE = 0x3c00,
};

typedef struct launcher {
    const gpusem_program *program;
    bool is_late, is_right;
    size_t printed;
    uint32_t words[2048];
} launcher;

static void print(void *context, const char *text, size_t length)
{
    ((launcher *)context)->printed += length == 2 && memcmp(text, "7\n", 2) == 0;
}

static void *launch(void *context)
{
    GPUSEM_DECLARE_ERROR(error);
    launcher *own = context;
    for (size_t i = 256; i < 768; i++)
        own->words[i] = F16_ONE << 16 | F16_ONE;
    const gpusem_argument buffer = {GPUSEM_ARGUMENT_BUFFER, own->words, sizeof own->words};
    gpusem_launch wanted = {.size = sizeof wanted,
                            .grid = {BLOCKS},
                            .block = {THREADS},
                            .arguments = &buffer,
                            .argument_count = 1,
                            .jobs = JOBS,
                            .is_late = own->is_late,
                            .print = print,
                            .context = own};
    gpusem_device *device = NULL;
    if (gpusem_program_find_kernel(own->program, "units", &wanted.kernel, &error) != GPUSEM_OK ||
        gpusem_device_create(own->program, &device, &error) != GPUSEM_OK ||
        gpusem_device_launch(device, &wanted, NULL, &error) != GPUSEM_OK)
        fprintf(stderr, "%s\n", error.message);
    gpusem_device_free(device);
    const uint32_t sixteen = 0x41800000;
    own->is_right = own->printed == BLOCKS && own->words[32] == BLOCKS * THREADS &&
                    own->words[33] == sixteen && own->words[1024] == BLOCKS * own->words[256];
    return NULL;
}

static bool launches_are_right(const char *path)
{
    static launcher all[2];
    gpusem_file *file = NULL;
    gpusem_program *program = NULL;
    if (gpusem_file_open(path, &file, NULL) != GPUSEM_OK ||
        gpusem_program_load(file, 0, NULL, &program, NULL) != GPUSEM_OK)
        return false;
    pthread_t other;
    all[0].program = all[1].program = program;
    all[1].is_late = true;
    pthread_create(&other, NULL, launch, &all[1]);
    launch(&all[0]);
    pthread_join(other, NULL);
    gpusem_program_free(program);
    gpusem_file_free(file);
    return all[0].is_right && all[1].is_right;
}

static bool the_product_is_right(void)
{
    static float c[SIDE][SIDE];
    uint16_t one = F16_ONE;
    gpusem_target *target = NULL;
    gpusem_insn *insn = NULL;
    gpusem_target_open("ptx:sm_100a", NULL, &target, NULL);
    gpusem_insn_parse(target, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", &insn, NULL);
    const gpusem_matrix sums = {c, sizeof *c, sizeof **c};
    const gpusem_matrix matrices[] = {{&one, 0, 0}, {&one, 0, 0}, sums, sums};
    const gpusem_matrix_options options = {.size = sizeof options, .jobs = JOBS};
    bool is_right = gpusem_eval_matrix_with(insn, GPUSEM_ENGINE_NATIVE, matrices, SIDE, SIDE, SIDE, &options,
                                            NULL) == GPUSEM_OK;
    for (size_t i = 0; i < (size_t)SIDE * SIDE; i++)
        is_right &= c[i / SIDE][i % SIDE] == SIDE;
    gpusem_insn_free(insn);
    gpusem_target_free(target);
    return is_right;
}

int main(int count, char **words)
{
    const bool is_right = count == 2 && launches_are_right(words[1]) && the_product_is_right();
    printf("1..1\n%sok 1 - threads\n", is_right ? "" : "not ");
    return !is_right;
}
