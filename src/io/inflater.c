#include "tracetop/io/inflater.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

enum { GZIP_WINDOW_BITS = 15 + 16 };

struct Inflater {
    z_stream zlib; /* reads every gzip header: ISA-L cannot resume one that is split between reads */
#ifdef HAVE_ISAL
    struct inflate_state *isal; /* NULL when zlib does all the work */
    bool in_body;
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
    return allocated(inflateInit2(&inflater->zlib, GZIP_WINDOW_BITS) == Z_OK ? inflater : NULL);
}

Inflater *inflater_copy(const Inflater *inflater) {
    Inflater *copy = xmemdup(inflater, 1, sizeof *inflater);
#ifdef HAVE_ISAL
    if (inflater->isal) copy->isal = xmemdup(inflater->isal, 1, sizeof *inflater->isal);
#endif
    return allocated(inflateCopy(&copy->zlib, (z_stream *)&inflater->zlib) == Z_OK ? copy : NULL);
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

static InflateStatus run_zlib(z_stream *stream, int flush, Slice *input, char *output, size_t room, size_t *written) {
    stream->next_in = (const Bytef *)input->at;
    stream->avail_in = (uInt)input->length;
    stream->next_out = (Bytef *)output;
    stream->avail_out = (uInt)room;
    int status = inflate(stream, flush);
    *input = slice_from(*input, input->length - stream->avail_in);
    *written = room - stream->avail_out;
    if (status == Z_MEM_ERROR) free(allocated(NULL));
    if (status == Z_STREAM_END) return INFLATE_MEMBER_END;
    if (status == Z_OK || status == Z_BUF_ERROR) return INFLATE_MORE;
    bool checksum = same_text(stream->msg, "incorrect data check") || same_text(stream->msg, "incorrect length check");
    return checksum ? INFLATE_BAD_CHECKSUM : INFLATE_CORRUPT;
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
    if (status < 0) return status == ISAL_INCORRECT_CHECKSUM ? INFLATE_BAD_CHECKSUM : INFLATE_CORRUPT;
    return state->block_state == ISAL_BLOCK_FINISH ? INFLATE_MEMBER_END : INFLATE_MORE;
}
#endif

InflateStatus inflater_run(Inflater *inflater, Slice *input, char *output, size_t room, size_t *written) {
#ifdef HAVE_ISAL
    if (inflater->isal) return run_isal(inflater, input, output, room, written);
#endif
    return run_zlib(&inflater->zlib, Z_NO_FLUSH, input, output, room, written);
}
