/* Runs each fuzz target on its seeds and on what it has found, with no need of libFuzzer. */
#include "exercise.h"
#include "targets.h"

#include <glob.h>
#include <stdio.h>

/* The first asks what the fuzzer asked; the rest keep a finding useful once the targets have changed. */
enum { ROUNDS = 100 };

/* How often the target took an input as its own. */
static size_t replay_folder(const FuzzTarget *target, const char *folder) {
    const char *root = getenv("srcdir");
    char *pattern = xformat("%s/tests/fuzz/%s/%s/*", root ? root : ".", folder, target->name);
    glob_t found = {0};
    size_t taken = 0;
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Text input = {0};
        fprintf(stderr, "%s\n", found.gl_pathv[i]);
        read_path(found.gl_pathv[i], &input);
        Random dice = {hash_bytes(text_slice(&input))};
        for (int round = 0; round < ROUNDS; round++) taken += target->run(target->name, text_slice(&input), &dice);
        vec_free(&input);
    }
    globfree(&found);
    free(pattern);
    return taken;
}

int main(void) {
    fuzz_prepare();
    for (const FuzzTarget *target = FUZZ_TARGETS; target->name; target++) {
        require(replay_folder(target, "seeds") > 0, "each target has a seed that it accepts");
        replay_folder(target, "findings");
    }
    return 0;
}
