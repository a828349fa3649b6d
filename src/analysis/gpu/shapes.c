/* An operator's shapes, written briefly. */
#include "tracetop/analysis/shapes.h"

Cell short_shapes_cell(Table *table, const char *shapes) {
    if (!shapes) return text_cell(NULL);

    Text text = {0};
    for (const char *at = shapes; *at; at++) {
        if (*at == ',' && at > shapes && at[-1] != ']') text_char(&text, 'x');
        else if (*at == '[' && at[1] != ']' && at[1] != '[' && text.count) text_char(&text, ' ');
        else if (!strchr("[], ", *at)) text_char(&text, *at);
    }

    Cell cell = text_cell(text.count ? strings_keep(&table->strings, text_str(&text)) : "scalars");
    vec_free(&text);
    return cell;
}
