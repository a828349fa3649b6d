/* One event as a cJSON tree. Numbers and bare words are raw items that keep their text, so none is rounded. */
#ifndef TRACETOP_IO_JSON_TREE_H
#define TRACETOP_IO_JSON_TREE_H

#include "tracetop/io/json.h"

#include <cjson/cJSON.h>

/* Builds the tree of a value that the tokenizer has accepted. The caller deletes it. */
ALLOCATES cJSON *json_tree(JsonValue value);

/* Appends `tree` as valid JSON on one line. A bare word such as inf becomes a string. */
void json_tree_write(Text *text, const cJSON *tree);

/* Appends what json_tree_write would make of valid JSON that has only ASCII, no escape and no bare word. False, having
 * added nothing, for any other. */
bool json_copy_plain(Slice json, Text *text);

/* The last member called `key`, as JSON parsers agree to read duplicates. NULL if `object` is none. */
cJSON *json_tree_get(const cJSON *object, const char *key);

/* Takes over `value`, replacing any member called `key`. NULL counts as exhaustion. */
void json_tree_set(cJSON *object, const char *key, cJSON *value);

/* Sets in `into` a copy of each member of `from`; existing members stay unless `overwrite`. */
void json_tree_merge(cJSON *into, const cJSON *from, bool overwrite);

/* The value of a number, including Python's NaN and Infinity; false for anything else. */
bool json_tree_number(const cJSON *item, double *value);

#endif
