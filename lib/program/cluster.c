/* Runs a cluster's blocks in turn, keeps its barrier, and finds out when its warps can only spin. Without
 * clusters, each block is one. */
#include "run.h"

enum {
    /* After so many rounds of spinning, two states that lie a period apart are compared. */
    ROUNDS_BETWEEN_CHECKS = 1024,
    SPIN_PERIOD = 24, /* a multiple of the tests in any usual loop */
};

bool gpusem_create_cluster(cluster *made, job *owner)
{
    *made =
        (cluster){.run = owner->run, .blocks = allocate(owner->run->cluster_blocks, sizeof *made->blocks)};
    bool has_room = made->blocks;
    for (uint32_t rank = 0; has_room && rank < owner->run->cluster_blocks; rank++)
        has_room = gpusem_create_block(&made->blocks[rank], made, rank, owner);
    return has_room;
}

void gpusem_free_cluster(cluster *done)
{
    for (uint32_t rank = 0; done->blocks && rank < done->run->cluster_blocks; rank++)
        gpusem_free_block(&done->blocks[rank]);
    free(done->blocks);
    free(done->pending);
}

void gpusem_begin_cluster(cluster *begun, uint64_t number)
{
    const gpusem_launch *given = &begun->run->given;
    uint32_t first[3];
    for (unsigned axis = 0; axis < 3; axis++) {
        first[axis] = (uint32_t)(number % begun->run->cluster_grid[axis]) * given->cluster[axis];
        number /= begun->run->cluster_grid[axis];
    }
    block *next = begun->blocks;
    for (uint32_t z = 0; z < given->cluster[2]; z++) {
        for (uint32_t y = 0; y < given->cluster[1]; y++) {
            for (uint32_t x = 0; x < given->cluster[0]; x++)
                gpusem_begin_block(next++, (const uint32_t[]){first[0] + x, first[1] + y, first[2] + z});
        }
    }
    begun->is_running = true;
    begun->spinning_rounds = 0;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared */
#define EACH_WARP(each, of)                                                                                 \
    for (const block *each##_block = (of)->blocks; each##_block < (of)->blocks + (of)->run->cluster_blocks; \
         each##_block++)                                                                                    \
        for (warp *each = each##_block->warps; each < each##_block->warps + (of)->run->warp_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

bool gpusem_pass_cluster_barrier(warp *of, uint64_t lanes)
{
    const cluster *own = of->block->cluster;
    if (lanes & ~of->released) {
        EACH_WARP (each, own) {
            if (each->live & ~each->arrived)
                return false;
        }
        EACH_WARP (each, own) {
            each->released |= each->arrived;
            each->arrived = 0;
        }
    }
    of->released &= ~lanes;
    return true;
}

static uint64_t mix(uint64_t digest, const void *data, size_t size)
{
    for (size_t at = 0; at + sizeof(uint32_t) <= size; at += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, (const char *)data + at, sizeof word);
        digest = (digest ^ digest >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return digest;
}

static uint64_t digest_of(const cluster *of)
{
    const size_t words = (size_t)of->run->register_words * of->run->chip.lanes + of->run->predicate_count;
    uint64_t digest = 0;
    for (uint32_t rank = 0; rank < of->run->cluster_blocks; rank++)
        digest = mix(digest, of->blocks[rank].shared.data, of->blocks[rank].shared.size);
    EACH_WARP (each, of) {
        digest = mix(digest, each->groups, each->group_count * sizeof *each->groups);
        digest = mix(digest, each->uniforms, sizeof each->uniforms);
        for (unsigned depth = 0; depth < each->depths; depth++)
            digest = mix(digest, each->activations[depth]->registers, words * sizeof(uint32_t));
    }
    return digest;
}

/* A loop that counts its tries, or reads a clock, changes its registers, and so is left to end by itself. */
static bool only_spins(cluster *of)
{
    const uint64_t round = ++of->spinning_rounds % ROUNDS_BETWEEN_CHECKS;
    if (round == ROUNDS_BETWEEN_CHECKS - 1 - SPIN_PERIOD)
        of->digest = digest_of(of);
    return round == ROUNDS_BETWEEN_CHECKS - 1 && of->digest == digest_of(of);
}

static void end_cluster(cluster *done)
{
    gpusem_finish_all_work(done);
    for (uint32_t rank = 0; done->run->chip.has_tensor_memory && rank < done->run->cluster_blocks; rank++) {
        if (done->blocks[rank].tensor_memory->allocated)
            gpusem_stop_at(done->blocks[rank].warps, 0, GPUSEM_STOP_INVALID,
                           "the block ends with tensor memory still allocated");
    }
}

void gpusem_advance_cluster(cluster *running)
{
    enum progress most = PROGRESS_NONE;
    running->is_running = false;
    for (block *each = running->blocks; each < running->blocks + running->run->cluster_blocks; each++) {
        const enum progress own = each->is_running ? gpusem_advance_block(each) : PROGRESS_NONE;
        most = own > most ? own : most;
        running->is_running |= each->is_running;
    }
    if (!running->is_running)
        end_cluster(running);
    else if (running->pending_count)
        gpusem_age_work(running);
    else if (most == PROGRESS_NONE || (most == PROGRESS_SPINNING && only_spins(running)))
        gpusem_stop_at_deadlock(running);
    if (most == PROGRESS_SOME || running->pending_count)
        running->spinning_rounds = 0;
}
