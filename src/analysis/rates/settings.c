/* Reads the words of SLOT_SETTINGS. */
#include "parts.h"

Slice setting_text(const char *settings, const char *name) {
    size_t length = strlen(name);
    Slice rest = slice_of(settings);
    Slice word;

    while (slice_split(&rest, ' ', &word))
        if (word.length > length && slice_starts(word, name) && word.at[length] == '=')
            return slice_from(word, length + 1);
    return (Slice){0};
}

long double read_size(Slice text) {
    uint64_t size = 0;
    return text.length && parse_u64(slice_trim(text), &size) ? (long double)size : NAN;
}

long double setting_number(const char *settings, const char *name) { return read_size(setting_text(settings, name)); }

long double setting_at(const char *settings, const char *name, size_t place) {
    Slice rest = setting_text(settings, name);
    if (!rest.at || !slice_find(rest, ",")) return read_size(rest);

    Slice number;
    for (size_t i = 0; slice_split(&rest, ',', &number); i++)
        if (i == place) return read_size(number);
    return NAN;
}
