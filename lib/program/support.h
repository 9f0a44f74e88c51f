/* Errors, memory and size-led structs. This library sees only the core's public headers, so it has its own.
 */
#ifndef LIB_PROGRAM_SUPPORT_H
#define LIB_PROGRAM_SUPPORT_H

#include <gpusem/program.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef struct bytes {
    unsigned char *data;
    size_t size;
} bytes;

/* Sets the error's message, or adds to it. */
void gpusem_say(gpusem_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void gpusem_say_more(gpusem_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fills in the error, and is the status. */
#define FAIL(error, status, ...) (gpusem_say(error, __VA_ARGS__), (gpusem_status)(status))
#define FAIL_NULL(error) \
    FAIL(error, GPUSEM_ERROR_ARGUMENT, "a required argument is NULL, or its size is not set")
#define FAIL_MEMORY(error) FAIL(error, GPUSEM_ERROR_MEMORY, "out of memory")

/* libelf and zstd fail alike for damaged input and for lack of memory. Clear errno before calling them. */
static inline gpusem_status unless_out_of_memory(gpusem_status status, gpusem_error *error)
{
    return status == GPUSEM_ERROR_FORMAT && errno == ENOMEM ? FAIL_MEMORY(error) : status;
}

/* Copies the members that a caller's struct and ours both have. Each leads with its size, and keeps it. */
gpusem_status gpusem_exchange(void *to, const void *from);

/* Zeroed, and not NULL for a count of 0. */
static inline void *allocate(size_t count, size_t size)
{
    return calloc(count ? count : 1, size);
}

/* Grows an array that only this function has grown, by doubling. NULL leaves it as it was. */
static inline void *room_for_one_more(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : realloc(array, (count ? 2 * count : 1) * size);
}

/* NULL unless all of them are in the space. */
static inline unsigned char *within(bytes space, uint64_t offset, uint64_t size)
{
    return space.data && offset <= space.size && size <= space.size - offset ? space.data + offset : NULL;
}

/* A little-endian number of up to 8 bytes; 0 unless all of it is in the space. */
static inline uint64_t number_in(bytes space, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    const unsigned char *place = within(space, offset, size);
    if (place)
        memcpy(&value, place, size);
    return value;
}

/* False unless all of it fits. */
static inline bool put_number(bytes space, uint64_t offset, size_t size, uint64_t value)
{
    unsigned char *place = within(space, offset, size);
    return place && memcpy(place, &value, size);
}

static inline uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) / alignment * alignment;
}

static inline const char *after_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

#endif
