/* From file names to finished runs. */
#ifndef TRACETOP_FORMATS_LOAD_H
#define TRACETOP_FORMATS_LOAD_H

#include "tracetop/formats/format.h"

typedef struct {
    char *path;
    bool found_in_folder; /* then it is passed over if it is no trace */

    /* Of a device log in a folder: the ops report beside it or NULL, and how many more lie there. */
    char *ops_csv;
    uint32_t other_reports;
} InputFile;

/* The files of one run. */
typedef struct {
    char *name;
    TextList paths; /* as they were given, before folders and archives were listed */
    VEC(InputFile) files;
    bool combine;  /* daisy runs whose counters are united, rather than parts to merge */
    bool joins;    /* whatever a piped archive turns out to hold is one run */
    char *ops_csv; /* the report given for this run alone, or NULL */
} RunSpec;

typedef VEC(RunSpec) RunSpecs;

/* Of what a folder holds, only such files are missed when they are empty or absent. */
bool is_named_like_a_trace(const char *path);

/* Appends `path`, or for a folder or an archive the files below it in natural order. An ops report goes with the device
 * log beside it, and is no file of its own. `progress` may be NULL. */
void spec_add_path(RunSpec *spec, const char *path, Progress *progress);

/* Of one that joins its files: lists its folders as they are now. */
void spec_list_again(RunSpec *spec);

RunSpec spec_copy(const RunSpec *spec);
void spec_free(RunSpec *spec);

/* The ops report that names the launches of one of the spec's files, or NULL. One that was asked for comes first. */
const char *spec_ops_report(const RunSpec *spec, const InputFile *file, const LoadOptions *options);

/* Appends a run for each file of `path`. False if it is a folder with no files. */
bool specs_add_each(RunSpecs *specs, const char *path);
void specs_free(RunSpecs *specs);

/* Appends the path of every file that is read, which must therefore never be written. */
void specs_list_inputs(const RunSpecs *specs, const LoadOptions *options, TextList *inputs);

/* The size of the files on disk, or 0 if any is a pipe. */
uint64_t spec_bytes(const RunSpec *spec);

enum { SETTLING_SECONDS = 60 };

typedef struct {
    Run *run;          /* NULL if nothing could be read */
    TextList failures; /* a message for each file that could not be */

    /* Found in a folder, named like traces, and passed over. Of a merge, they are among the run's warnings instead. */
    TextList empty_files;

    uint32_t spanless_parts, foreign_parts; /* of a merge: traces with no span, and files that are no trace */
    uint32_t pending_parts;                 /* with LoadOptions.may_grow: files that have nothing to show yet */
    bool awaits_settling; /* one of those counts as damaged if it stays as it is for SETTLING_SECONDS */
    bool cancelled;
} Loaded;

void warn_of_empty_files(Warnings *warnings, const TextList *paths);

/* With no run and no failure, the file was found in a folder and is no trace. */
Loaded load_run(const RunSpec *spec, const LoadOptions *options);

/* Whether `text` is FACTOR:FILTER, as LoadOptions.what_if has them. */
bool load_check_what_if(const char *text, Error *error);

/* Why the run cannot be predicted, as a clause; NULL if it can. */
const char *load_prediction_obstacle(const Run *run);

/* Turns a run that nothing has looked at yet into its prediction under options->what_if. */
bool load_predict_in_place(Run *run, const LoadOptions *options, Error *error);

/* The prediction of `real`, which was loaded from `spec` and stays as it is, under options->what_if. Reads the same
 * bytes again, also those of a pipe. NULL on failure. */
Run *load_prediction(const RunSpec *spec, const Run *real, const LoadOptions *options, Error *error);

/* Loads several at once, into `loaded`. */
void load_runs(const RunSpec *specs, size_t count, const LoadOptions *options, Loaded *loaded);

/* Takes over `source`. NULL on failure. */
Run *load_source(Source *source, const LoadOptions *options, Error *error);

#endif
