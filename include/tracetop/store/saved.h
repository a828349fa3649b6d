/* What a trace saved by tracetop says beyond the Chrome format. tracetop-formats(5) describes it. */
#ifndef TRACETOP_STORE_SAVED_H
#define TRACETOP_STORE_SAVED_H

#define SAVED_MEMBER "tracetop"
#define SAVED_PART_MEMBER "tracetop_part"   /* on each event of a merge */
#define SAVED_DEPTH_MEMBER "tracetop_depth" /* on each event of a log */
#define SAVED_PREDICTION_MEMBER "predicted" /* in the header */

enum { SAVED_FORMAT = 1 };

#endif
