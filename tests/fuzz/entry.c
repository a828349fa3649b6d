/* libFuzzer's way in. FUZZ_TARGET names the target. */
#include "targets.h"

#include <stdio.h>

static const FuzzTarget *chosen_target(void) {
    for (const FuzzTarget *target = FUZZ_TARGETS; target->name; target++)
        if (same_text(target->name, getenv("FUZZ_TARGET"))) return target;
    fputs("FUZZ_TARGET names no target\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const FuzzTarget *target;
    if (!target) {
        target = chosen_target();
        fuzz_prepare();
    }
    Slice input = {(const char *)data, size};
    target->run(target->name, input, &(Random){hash_bytes(input)});
    return 0;
}
