/* The characters of a PTX file, with their positions, and with each comment turned into spaces. */
#ifndef LIB_PTX_STREAM_H
#define LIB_PTX_STREAM_H

#include <gpusem/reader.h>

enum {
    STREAM_END = -1
};

typedef struct stream {
    int current; /* a character, or STREAM_END */
    size_t line;
    size_t column;
    size_t open_comment_line; /* where a comment starts that has not ended yet, or 0 */
    size_t open_comment_column;
    bool in_string;

    gpusem_read_function *read;
    void *context;
    enum {
        STREAM_CODE,
        STREAM_LINE_COMMENT,
        STREAM_COMMENT_OPENING,
        STREAM_COMMENT,
        STREAM_COMMENT_CLOSING,
    } state;
    bool escaped;
    bool exhausted;
    size_t used;
    size_t filled;
    char buffer[4096];
} stream;

void gpusem_stream_open(stream *in, gpusem_read_function *read, void *context);

void gpusem_stream_advance(stream *in);

#endif
