/* --digest and --shard. */
#include "batch.h"
#include "tracetop/cli/commands.h"
#include "tracetop/formats/digests.h"

#include <stdio.h>
#include <sys/utsname.h>

typedef struct {
    uint64_t index, count;
} Shard;

/* Under mpirun within an allocation, Slurm's variables are those of the daemon that mpirun started. */
static const struct {
    const char *index, *count;
} SCHEDULERS[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, {"PMI_RANK", "PMI_SIZE"}, {"SLURM_PROCID", "SLURM_NTASKS"}};

static bool read_shard(Slice index, Slice count, Shard *shard) {
    return parse_u64(index, &shard->index) && parse_u64(count, &shard->count) && shard->index < shard->count;
}

static bool shard_of_scheduler(Shard *shard, Error *error) {
    for (size_t i = 0; i < COUNT_OF(SCHEDULERS); i++) {
        const char *index = getenv(SCHEDULERS[i].index), *count = getenv(SCHEDULERS[i].count);
        if (!index || !count) continue;

        return read_shard(slice_of(index), slice_of(count), shard) ||
               fail(error, "--shard auto: %s=%s and %s=%s name no task", SCHEDULERS[i].index, index,
                    SCHEDULERS[i].count, count);
    }
    return fail(error,
                "--shard auto finds no SLURM_PROCID, OMPI_COMM_WORLD_RANK or PMI_RANK with its number of tasks; run "
                "it under srun or mpirun, or give I/N");
}

/* sbatch gives its script the variables of task 0, though no other task runs it. */
static bool is_batch_script(void) {
    return getenv("SLURM_JOB_ID") && !getenv("SLURM_STEP_ID") && !getenv("OMPI_COMM_WORLD_RANK") && !getenv("PMI_RANK");
}

static bool find_shard(const char *text, Shard *shard, Error *error) {
    *shard = (Shard){0, 1};
    if (!text) return true;

    if (same_text(text, "auto")) {
        if (!shard_of_scheduler(shard, error)) return false;
        if (shard->count > 1 && is_batch_script())
            complain("this looks like a batch script, whose share no other task completes; put srun before tracetop");
        return true;
    }

    const char *slash = strchr(text, '/');
    return (slash && read_shard(slice_between(text, slash), slice_of(slash + 1), shard)) ||
           fail(error, "--shard takes auto, or I/N with I from 0 and below N, as in 3/8; not '%s'", text);
}

/* The folder for digests may lie among the traces, and every task must count the same files. */
static bool is_shared_out(const RunSpec *spec) {
    const InputFile *file = &spec->files.at[0];
    return !file->found_in_folder || !ends_with(file->path, DIGEST_ENDING);
}

static void digest_share(Batch *batch, const DigestFolder *folder, Shard shard, size_t counts[DIGEST_OUTCOMES]) {
    const RunSpecs *specs = &batch->options->request.runs;
    size_t turn = 0;

    for (const RunSpec *spec = specs->at; spec < specs->at + specs->count; spec++) {
        if (!is_shared_out(spec)) continue;

        turn++;
        if ((turn - 1) % shard.count != shard.index) continue;

        DigestOutcome outcome = digest_folder_add(folder, spec, &batch->load, &batch->warnings, &batch->error);
        if (outcome == DIGEST_FAILED) complain("%s", batch->error.message);
        counts[outcome]++;
    }
}

static bool check_inputs(const RunSpecs *specs, Error *error) {
    for (size_t i = 0; i < specs->count; i++)
        if (spec_is_piped(&specs->at[i]))
            return fail(error, "%s: --digest takes files, since a digest leads back to its trace", specs->at[i].name);
    return true;
}

static Status digest_all(Batch *batch, DigestFolder *folder) {
    const Options *options = batch->options;
    Shard shard;
    if (!find_shard(options->shard, &shard, &batch->error) || !check_inputs(&options->request.runs, &batch->error) ||
        !digest_folder_open(folder, &batch->error)) {
        complain("%s", batch->error.message);
        return STATUS_TROUBLE;
    }

    size_t counts[DIGEST_OUTCOMES] = {0};
    digest_share(batch, folder, shard, counts);
    batch_print_warnings(batch);

    printf("%zu written, %zu up to date, %zu failed", counts[DIGEST_WRITTEN], counts[DIGEST_CURRENT],
           counts[DIGEST_FAILED]);
    if (counts[DIGEST_NO_TRACE]) printf(", %zu passed over as no trace", counts[DIGEST_NO_TRACE]);
    printf("\n");

    if (shard.count == 1 && !counts[DIGEST_WRITTEN] && !counts[DIGEST_CURRENT] && !counts[DIGEST_FAILED]) {
        complain("%s: the folder holds no trace", options->files.at[0]);
        return STATUS_TROUBLE;
    }
    if (counts[DIGEST_FAILED]) return STATUS_TROUBLE;
    return options->strict && repair_count(&batch->warnings) ? STATUS_CHECK_FAILED : STATUS_DONE;
}

Status digest_command(const Options *options) {
    struct utsname machine = {0};
    uname(&machine);
    const char *node = getenv("SLURMD_NODENAME") ? getenv("SLURMD_NODENAME") : machine.nodename;

    /* A task that takes all that it finds is reading its own node's disk. */
    DigestFolder folder = {.path = options->digest, .node = options->shard ? NULL : node};
    if (!options->shard && shard_of_scheduler(&(Shard){0}, &(Error){0}) && !is_batch_script()) folder.host = node;

    Batch batch;
    batch_init(&batch, options);
    Status status = digest_all(&batch, &folder);

    batch_free(&batch);
    strings_free(&folder.found);
    return status;
}
