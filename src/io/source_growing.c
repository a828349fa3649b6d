#include "source_state.h"
#include "tracetop/io/growing.h"

#include <assert.h>
#include <fcntl.h>

static bool is_text(Source *source) {
    Slice head = source_head(source);
    bool is_packed = is_compressed(head) || is_zip(head) || is_tar(head);

    return !is_packed && !is_database(head) && !source_is_utf16(source, &(Utf16){0});
}

/* Takes over `fd`, which may be -1. */
static Source *growing_text(const char *name, int fd, FileState state, Progress *progress) {
    Source *source = source_of_prefix(name, fd, state, true, progress);
    if (fd >= 0 && state.exists && is_text(source)) return source;

    source_free(source);
    return NULL;
}

Source *source_open_growing(const char *path, Progress *progress) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    Source *source = growing_text(path, fd, file_state(fd), progress);

    if (source) source->is_named = true;
    return source;
}

Source *source_over_spool(const char *name, int spool, uint64_t size, Progress *progress) {
    return growing_text(name, fcntl(spool, F_DUPFD_CLOEXEC, 0), (FileState){.exists = true, .size = size}, progress);
}

bool source_may_grow(const Source *source) { return source->may_grow; }
bool source_head_is_whole(const Source *source) { return source->head.count == HEAD_BYTES; }
bool source_is_dry(const Source *source) { return source->is_dry; }

/* The file is opened again, since a longer copy may have taken its place. */
void source_extend(Source *source, const FileState *state) {
    assert(source->may_grow);
    if (state->size < source->identity.size) return;

    source->identity = *state;
    if (!source->is_named) return;

    close_descriptor(&source->fd);
    source->fd = open(source->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

void source_stop_growing(Source *source) { source->may_grow = false; }

Source *source_so_far(const Source *source, Error *error) {
    Source *copy = source_again(source, NULL, error);
    if (!copy) return NULL;

    for (size_t i = 0; i < source->snapshots.count; i++) {
        Place snapshot = source->snapshots.at[i];
        snapshot.inflater = inflater_copy(snapshot.inflater);
        vec_push(&copy->snapshots, snapshot);
    }

    source_rest(copy);
    return copy;
}
