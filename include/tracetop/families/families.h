/* The table of families. */
#ifndef TRACETOP_FAMILIES_FAMILIES_H
#define TRACETOP_FAMILIES_FAMILIES_H

#include "tracetop/store/family.h"

extern const Family CHROME_FAMILY, PYTORCH_FAMILY, TENSORCAST_FAMILY, DAISY_FAMILY, TENSILE_FAMILY, TENSTORRENT_FAMILY;

/* Ends with NULL. */
extern const Family *const FAMILIES[];

/* Tells the family from the start of the stream, and moves the stream to where the trace begins. Warns of any text
 * that it passes over. */
const Family *family_detect(Stream *stream, Warnings *warnings, Error *error);

#endif
