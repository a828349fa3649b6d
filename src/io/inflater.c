#include "tracetop/io/inflater.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

/* Adding 16 is how zlib is asked for a gzip header. */
enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 };

struct Inflater {
    z_stream zlib; /* reads every gzip header: ISA-L cannot resume one that is split between reads */
#ifdef HAVE_ISAL
    struct inflate_state *isal; /* NULL when zlib does all the work */
    bool in_body;               /* past the header of a member */
#endif
};

const char *inflater_name(void) {
#ifdef HAVE_ISAL
    if (!same_text(getenv("TRACETOP_INFLATE"), "zlib")) return "ISA-L";
#endif
    return "zlib";
}

Inflater *inflater_new(void) {
    Inflater *inflater = xcalloc(1, sizeof *inflater);

#ifdef HAVE_ISAL
    if (!same_text(inflater_name(), "zlib")) inflater->isal = xcalloc(1, sizeof *inflater->isal);
#endif
    if (inflateInit2(&inflater->zlib, GZIP_WINDOW_BITS) != Z_OK) alloc_failed();
    return inflater;
}

Inflater *inflater_copy(const Inflater *inflater) {
    Inflater *copy = xmemdup(inflater, 1, sizeof *inflater);

#ifdef HAVE_ISAL
    if (inflater->isal) copy->isal = xmemdup(inflater->isal, 1, sizeof *inflater->isal);
#endif
    if (inflateCopy(&copy->zlib, (z_stream *)&inflater->zlib) != Z_OK) alloc_failed();
    return copy;
}

void inflater_free(Inflater *inflater) {
    if (!inflater) return;

    inflateEnd(&inflater->zlib);
#ifdef HAVE_ISAL
    free(inflater->isal);
#endif
    free(inflater);
}

void inflater_reset(Inflater *inflater) {
    inflateReset(&inflater->zlib);
#ifdef HAVE_ISAL
    inflater->in_body = false;
#endif
}

/* zlib has one code for all bad data, so only its words tell these apart. */
static bool is_checksum_message(const char *message) {
    return same_text(message, "incorrect data check") || same_text(message, "incorrect length check");
}

static InflateStatus run_zlib(z_stream *stream, int flush, Slice *input, char *output, size_t room, size_t *written) {
    stream->next_in = (const Bytef *)input->at;
    stream->avail_in = (uInt)input->length;
    stream->next_out = (Bytef *)output;
    stream->avail_out = (uInt)room;

    int status = inflate(stream, flush);
    *input = slice_from(*input, input->length - stream->avail_in);
    *written = room - stream->avail_out;

    if (status == Z_MEM_ERROR) alloc_failed();
    if (status == Z_STREAM_END) return INFLATE_MEMBER_END;
    if (status == Z_OK || status == Z_BUF_ERROR) return INFLATE_MORE;
    if (is_checksum_message(stream->msg)) return INFLATE_BAD_CHECKSUM;
    return INFLATE_CORRUPT;
}

#ifdef HAVE_ISAL
static InflateStatus run_isal(Inflater *inflater, Slice *input, char *output, size_t room, size_t *written) {
    enum { ZLIB_AT_BLOCK_START = 128 };
    struct inflate_state *state = inflater->isal;

    if (!inflater->in_body) {
        InflateStatus status = run_zlib(&inflater->zlib, Z_BLOCK, input, output, room, written);
        if (status != INFLATE_MORE || !(inflater->zlib.data_type & ZLIB_AT_BLOCK_START)) return status;

        isal_inflate_init(state);
        state->crc_flag = ISAL_GZIP_NO_HDR_VER;
        inflater->in_body = true;
    }

    state->next_in = (uint8_t *)input->at;
    state->avail_in = (uint32_t)input->length;
    state->next_out = (uint8_t *)output;
    state->avail_out = (uint32_t)room;

    int status = isal_inflate(state);
    *input = slice_from(*input, input->length - state->avail_in);
    *written = room - state->avail_out;

    if (status == ISAL_INCORRECT_CHECKSUM) return INFLATE_BAD_CHECKSUM;
    if (status < 0) return INFLATE_CORRUPT;
    if (state->block_state == ISAL_BLOCK_FINISH) return INFLATE_MEMBER_END;
    return INFLATE_MORE;
}
#endif

InflateStatus inflater_run(Inflater *inflater, Slice *input, char *output, size_t room, size_t *written) {
#ifdef HAVE_ISAL
    if (inflater->isal) return run_isal(inflater, input, output, room, written);
#endif
    return run_zlib(&inflater->zlib, Z_NO_FLUSH, input, output, room, written);
}
