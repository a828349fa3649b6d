/* What the parts of saving share: save_choice.c chooses what is saved, save_header.c writes what the Chrome format
 * cannot say, and save.c writes the events. */
#ifndef TRACETOP_REPORT_SAVER_H
#define TRACETOP_REPORT_SAVER_H

#include "tracetop/report/save.h"
#include "tracetop/store/records.h"

/* A Chrome trace's times are in microseconds. */
enum { NS_PER_US = 1000, NS_DECIMALS = 3 };

typedef enum { ITEM_SPAN, ITEM_MARK, ITEM_FLOW } ItemKind;

/* What is to be saved. */
typedef struct {
    VEC(uint8_t) kinds;     /* by item */
    IndexList indexes;      /* by item: among the run's spans, marks or flow points */
    IndexList order;        /* the items as they are written */
    VEC(int64_t) positions; /* in that order: where each lies in its file */
} Items;

typedef struct {
    Run *run;
    const Selection *selection;
    Text *out;
    bool merged, any_event;
    Bits spans;  /* those to save, summaries among them */
    Bits tracks; /* those with something saved */
    Items items;
    Map allocations;                /* of a prediction: see allocation_positions */
    uint32_t *depth;                /* by span, where the run states its nesting */
    const Records *events;          /* NULL if its records are none, and must be described */
    VEC(const Key *) argument_keys; /* which then describe them */
    Error *error;
} Saver;

/* Fills in the spans, tracks and items, and their depths and allocations where those are needed. */
void saver_choose(Saver *saver);
void saver_free(Saver *saver);

/* The member SAVED_MEMBER, if the run needs one. */
void saver_write_header(const Saver *saver);

static inline bool ticks_are_ns(const Run *run) { return run->clock.ticks_per_us == NS_PER_US; }

/* The ticks of an unknown clock are written as if they were nanoseconds. */
void write_microseconds(const Run *run, Ticks ticks, Text *out);

#endif
