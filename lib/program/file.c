/* Opens a file, and reads its members' bytes. */
#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static gpusem_status fail_to_read(const char *name, gpusem_error *error)
{
    char text[128];
    const char *cause = strerror_r(errno, text, sizeof text);
    return FAIL(error, GPUSEM_ERROR_IO, "cannot read %s: %s", name, cause);
}

gpusem_status gpusem_read_at(const gpusem_file *file, uint64_t offset, void *buffer, size_t size,
                             const char *name, gpusem_error *error)
{
    if (offset > file->size || size > file->size - offset)
        return FAIL(error, GPUSEM_ERROR_FORMAT, "%s is truncated", name);
    if (file->descriptor < 0 && size)
        memcpy(buffer, file->memory + offset, size);
    for (size_t done = 0; file->descriptor >= 0 && done < size;) {
        const ssize_t got =
            pread(file->descriptor, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return FAIL(error, GPUSEM_ERROR_IO, "%s became shorter while it was open", file->name);
        if (got < 0 && errno != EINTR)
            return fail_to_read(file->name, error);
        done += got > 0 ? (size_t)got : 0;
    }
    return GPUSEM_OK;
}

gpusem_status gpusem_add_member(gpusem_file *file, file_member member, const char *name, gpusem_error *error)
{
    if (member.length > MAX_MEMBER_BYTES)
        return FAIL_LARGE(error, name);
    file_member *grown = room_for_one_more(file->members, file->member_count, sizeof *grown);
    if (!grown)
        return FAIL_MEMORY(error);
    file->members = grown;
    member.container = file->container_count;
    member.name = strdup(name);
    if (!member.name)
        return FAIL_MEMORY(error);
    grown[file->member_count++] = member;
    return GPUSEM_OK;
}

/* A pipe cannot be read twice, so all of it is kept. */
static gpusem_status read_stream(gpusem_file *file, gpusem_error *error)
{
    size_t capacity = 0;
    for (ssize_t got = 1; got != 0; file->size += got > 0 ? (size_t)got : 0) {
        if (file->size > MAX_MEMBER_BYTES)
            return FAIL(error, GPUSEM_ERROR_LIMIT, "%s is larger than the limit of 1 GiB for a pipe",
                        file->name);
        if (file->size == capacity) {
            void *grown = realloc(file->owned, capacity = capacity + capacity / 2 + 65536);
            if (!grown)
                return FAIL_MEMORY(error);
            file->memory = file->owned = grown;
        }
        got = read(file->descriptor, (char *)file->owned + file->size, capacity - file->size);
        if (got < 0 && errno != EINTR)
            return fail_to_read(file->name, error);
    }
    close(file->descriptor);
    file->descriptor = -1;
    return GPUSEM_OK;
}

static gpusem_status open_path(gpusem_file *file, gpusem_error *error)
{
    struct stat about;
    file->descriptor = open(file->name, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0 || fstat(file->descriptor, &about) != 0)
        return fail_to_read(file->name, error);
    if (!S_ISREG(about.st_mode))
        return read_stream(file, error);
    file->size = (uint64_t)about.st_size;
    return GPUSEM_OK;
}

/* `memory` is NULL if the name is a path. */
static gpusem_status make_file(const char *name, const void *memory, size_t size, gpusem_file **file,
                               gpusem_error *error)
{
    if (!name || !file)
        return FAIL_NULL(error);
    gpusem_file *made = allocate(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    *made = (gpusem_file){.name = strdup(name), .descriptor = -1, .memory = memory, .size = size};
    gpusem_status status = made->name ? GPUSEM_OK : FAIL_MEMORY(error);
    if (status == GPUSEM_OK && !memory)
        status = open_path(made, error);
    errno = 0;
    if (status == GPUSEM_OK)
        status = unless_out_of_memory(gpusem_find_members(made, error), error);
    if (status == GPUSEM_OK)
        *file = made;
    else
        gpusem_file_free(made);
    return status;
}

gpusem_status gpusem_file_open(const char *path, gpusem_file **file, gpusem_error *error)
{
    if (file)
        *file = NULL;
    return make_file(path, NULL, 0, file, error);
}

gpusem_status gpusem_file_from_memory(const void *data, size_t size, const char *name, gpusem_file **file,
                                      gpusem_error *error)
{
    if (file)
        *file = NULL;
    return data || !size ? make_file(name, data ? data : "", size, file, error) : FAIL_NULL(error);
}

void gpusem_file_free(gpusem_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->member_count; i++)
        free(file->members[i].name);
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->members);
    free(file->owned);
    free(file->name);
    free(file);
}

gpusem_status gpusem_file_member(const gpusem_file *file, size_t index, gpusem_member *member)
{
    if (!file)
        return GPUSEM_ERROR_ARGUMENT;
    if (index >= file->member_count)
        return GPUSEM_END;
    const file_member *found = &file->members[index];
    const gpusem_member shown = {sizeof shown, found->kind, found->name, found->target, found->length};
    return gpusem_exchange(member, &shown);
}

gpusem_status gpusem_file_unpack(const gpusem_file *file, size_t index, void *unpacked, gpusem_error *error)
{
    if (!file || !unpacked)
        return FAIL_NULL(error);
    if (index >= file->member_count)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, "the file has no member %zu", index);
    const file_member *member = &file->members[index];
    if (member->packing == PACKING_NONE)
        return gpusem_read_at(file, member->stored.offset, unpacked, member->length, member->name, error);
    errno = 0;
    return unless_out_of_memory(member->packing == PACKING_BUNDLE
                                    ? gpusem_unpack_from_bundle(file, member, unpacked, error)
                                    : gpusem_unpack_from_fatbin(file, member, unpacked, error),
                                error);
}
