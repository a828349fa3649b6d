#include "tracetop/formats/format.h"

extern const Format CHROME_FORMAT, DAISY_FORMAT, DIGEST_FORMAT, KINETO_FORMAT, NSYS_FORMAT, ROCPD_FORMAT,
    ROCPROF_JSON_FORMAT, ROCPROF_TEXT_FORMAT, RPD_FORMAT, TENSILE_FORMAT, TENSORCAST_FORMAT, TENSTORRENT_FORMAT,
    TTOPS_FORMAT;

const Format *const FORMATS[] = {&DIGEST_FORMAT,       &DAISY_FORMAT,
                                 &TENSORCAST_FORMAT,   &KINETO_FORMAT,
                                 &TTOPS_FORMAT,        &TENSTORRENT_FORMAT,
                                 &TENSILE_FORMAT,      &CHROME_FORMAT,
                                 &NSYS_FORMAT,         &ROCPD_FORMAT,
                                 &RPD_FORMAT,          &ROCPROF_JSON_FORMAT,
                                 &ROCPROF_TEXT_FORMAT, NULL};
