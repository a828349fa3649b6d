/* A digest is called BASE.PATH-VERSION-NODE.digest.gz, after its trace's name and three hashes. So a listing tells
 * which are up to date, and which a new one replaces. */
#include "tracetop/formats/digests.h"
#include "digest/layout.h"
#include "tracetop/io/archives.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BASE_BYTES = 100, FOLDER_MODE = 0777 };

#define SHARED "shared"

bool digest_folder_open(DigestFolder *folder, Error *error) {
    char *path = xformat("%s/", folder->path);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, FOLDER_MODE);
        *slash = '/';
    }
    free(path);

    DIR *listing = opendir(folder->path);
    if (!listing)
        return fail(error, "%s: cannot make or open the folder for digests: %s", folder->path, strerror(errno));

    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (ends_with(entry->d_name, DIGEST_ENDING)) intern_text(&folder->found, entry->d_name);
    closedir(listing);
    return true;
}

/* FNV-1a. Takes over `text`. */
static uint64_t hash_of(char *text) {
    const uint64_t basis = 0xCBF29CE484222325U, prime = 0x100000001B3U;
    uint64_t hash = basis;

    for (const char *at = text; *at; at++) hash = (hash ^ (unsigned char)*at) * prime;
    free(text);
    return hash;
}

/* Each begins with the one before, but `own_ending`. */
typedef struct {
    char *of_path, *of_version, *whole, *own_ending;
} Names;

static Names names_for(const DigestFolder *folder, const DigestSource *source) {
    const char *base = base_name(source->path);
    base += strspn(base, ".");
    size_t length = MIN(strlen(base), BASE_BYTES);
    while ((base[length] & 0xC0) == 0x80 && length) length--; /* not within a character */

    uint64_t version =
        hash_of(xformat("%d %" PRIu64 " %" PRId64 " %u %s", DIGEST_VERSION, source->state.size,
                        source->state.modified_ns, source->state.sample, source->options ? source->options : ""));
    Names names = {.of_path = xformat("%.*s.%016" PRIx64 "-", (int)length, base, hash_of(xstrdup(source->path)))};
    names.of_version = xformat("%s%016" PRIx64, names.of_path, version);
    names.own_ending = folder->node ? xformat("-%016" PRIx64 DIGEST_ENDING, hash_of(xstrdup(folder->node)))
                                    : xstrdup("-" SHARED DIGEST_ENDING);
    names.whole = xformat("%s/%s%s", folder->path, names.of_version, names.own_ending);
    return names;
}

/* A damaged one is removed. A sound one adds its trace's warnings, so that --strict says the same each time. */
static bool is_sound(const char *path, Warnings *warnings) {
    Error error;
    Source *source = source_open(path, NULL, &error);
    Run *run = source ? load_source(source, &(LoadOptions){0}, &error) : NULL;
    bool is_whole = run && run->family->is_digest && source_end(run->parts.at[0]) == SOURCE_COMPLETE;

    if (is_whole) warnings_add(warnings, &run->warnings, false);
    else unlink(path);
    run_free(run);
    return is_whole;
}

static bool is_current(const DigestFolder *folder, const Names *names, Warnings *warnings) {
    bool is_found = false;

    for (size_t i = 0; i < folder->found.texts.count && !is_found; i++) {
        if (!slice_starts(folder->found.texts.at[i], names->of_version)) continue;

        char *path = xformat("%s/%s", folder->path, folder->found.texts.at[i].at);
        is_found = is_sound(path, warnings);
        free(path);
    }
    return is_found;
}

/* Another node's digest of the same path is of another file. */
static void remove_stale(const DigestFolder *folder, const Names *names) {
    for (size_t i = 0; i < folder->found.texts.count; i++) {
        const char *name = folder->found.texts.at[i].at;
        if (!starts_with(name, names->of_path) || starts_with(name, names->of_version)) continue;
        if (folder->node && !ends_with(name, names->own_ending) && !ends_with(name, SHARED DIGEST_ENDING)) continue;

        char *path = xformat("%s/%s", folder->path, name);
        unlink(path);
        free(path);
    }
}

static bool check_run(const Run *run, Error *error) {
    if (run->family->is_digest) return fail(error, "%s: this is a digest already", run->name);
    if (!digest_family(slice_of(run->family->name)))
        return fail(error,
                    "%s: only traces of PyTorch, Nsight Systems and rocprof have digests, and this is of the family %s",
                    run->name, run->family->name);

    if (!run->span_count) return fail(error, "%s: the trace has no events with a duration", run->name);
    return !run->prediction ||
           fail(error, "%s: its times are predicted; digest the trace that was measured", run->name);
}

static bool write_digest(Run *run, const DigestSource *source, const char *path, Error *error) {
    Output *output = check_run(run, error) ? output_open(path, &(TextList){0}, error) : NULL;
    return output_finish(output, output && digest_write(run, source, output_text(output), error), error);
}

static DigestOutcome digest_anew(const RunSpec *spec, const DigestSource *source, const char *path,
                                 const LoadOptions *options, Warnings *warnings, Error *error) {
    Loaded loaded = load_run(spec, options);
    DigestOutcome outcome = DIGEST_FAILED;

    if (loaded.run && write_digest(loaded.run, source, path, error)) outcome = DIGEST_WRITTEN;
    else if (loaded.failures.count) error_set(error, ERROR_FAILED, "%s", loaded.failures.at[0]);
    else if (loaded.empty_files.count)
        error_set(error, ERROR_FAILED, "%s: the file is empty; its writer may have died", spec->name);
    else if (!loaded.run) outcome = DIGEST_NO_TRACE;

    if (outcome == DIGEST_WRITTEN) warnings_add(warnings, &loaded.run->warnings, false);
    run_free(loaded.run);
    text_list_free(&loaded.failures);
    text_list_free(&loaded.empty_files);
    return outcome;
}

DigestOutcome digest_folder_add(const DigestFolder *folder, const RunSpec *spec, const LoadOptions *options,
                                Warnings *warnings, Error *error) {
    const char *given = spec->files.at[0].path;
    char *file = input_file(given), *real = realpath(file, NULL);
    char *path = xformat("%s%s", real ? real : file, given + strlen(file));

    DigestSource source = {.path = path, .host = folder->host};
    if (options->step || options->communication)
        source.options = xformat("--step=%s --comm=%s", options->step ? options->step : "",
                                 options->communication ? options->communication : "");
    file_look(file, &(FileState){0}, &source.state);
    Names names = names_for(folder, &source);

    DigestOutcome outcome = DIGEST_CURRENT;
    if (!is_current(folder, &names, warnings))
        outcome = digest_anew(spec, &source, names.whole, options, warnings, error);

    /* Also after a failure: the digest of an earlier job must not stand in for this one's. */
    if (source.state.exists) remove_stale(folder, &names);

    free(source.options);
    free(names.of_path);
    free(names.of_version);
    free(names.whole);
    free(names.own_ending);
    free(path);
    free(real);
    free(file);
    return outcome;
}
