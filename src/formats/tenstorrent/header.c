#include "header.h"
#include "csv.h"

enum { MHZ_IN_A_GHZ = 1000, LEAST_MHZ = 1, MOST_MHZ = 1000000 };

static const struct {
    const char *title, *other_title;
} TITLES[FIELDS] = {
    [FIELD_CHIP] = {"PCIe slot", "chip_id"},
    [FIELD_X] = {"core_x", NULL},
    [FIELD_Y] = {"core_y", NULL},
    [FIELD_RISC] = {"RISC processor type", NULL},
    [FIELD_TIMER] = {"timer_id", NULL},
    [FIELD_TIME] = {"time[cycles since reset]", NULL},
    [FIELD_DATA] = {"data", "stat value"},
    [FIELD_HOST_ID] = {"run host ID", NULL},
    [FIELD_RUN_ID] = {"run ID", NULL},
    [FIELD_TRACE] = {"trace id", NULL},
    [FIELD_REPLAY] = {"trace id counter", NULL},
    [FIELD_ZONE] = {"zone name", NULL},
    [FIELD_TYPE] = {"type", "zone phase"},
    [FIELD_LOGICAL_X] = {"logical_x", NULL},
};

static uint32_t find_field(const Slice *cells, size_t count, Field field) {
    uint32_t column = csv_find(cells, count, TITLES[field].title);
    if (column != NONE || !TITLES[field].other_title) return column;

    return csv_find(cells, count, TITLES[field].other_title);
}

bool parse_device_header(Slice line, DeviceHeader *header) {
    Slice cells[CSV_CELLS];
    char delimiter = csv_delimiter(line);
    size_t count = csv_split(line, delimiter, cells, CSV_CELLS);
    if (find_field(cells, count, FIELD_X) == NONE && find_field(cells, count, FIELD_RISC) == NONE) return false;

    *header = (DeviceHeader){.delimiter = delimiter, .columns = count};
    while (!cells[header->columns - 1].length) header->columns--;

    for (Field field = 0; field < FIELDS; field++) {
        uint32_t column = find_field(cells, count, field);

        header->column[field] = column;
        if (column != NONE && field != FIELD_LOGICAL_X) header->needed = MAX(header->needed, (size_t)column + 1);
    }
    return true;
}

static bool is_required(const DeviceHeader *header, Field field) {
    bool names_zones = header_has(header, FIELD_ZONE) || header_has(header, FIELD_TYPE);

    switch (field) {
    case FIELD_CHIP:
    case FIELD_X:
    case FIELD_Y:
    case FIELD_RISC:
    case FIELD_TIME: return true;
    case FIELD_ZONE:
    case FIELD_TYPE: return names_zones;
    case FIELD_TIMER: return !names_zones;
    default: return false;
    }
}

const char *missing_device_column(const DeviceHeader *header) {
    for (Field field = 0; field < FIELDS; field++)
        if (is_required(header, field) && !header_has(header, field)) return TITLES[field].title;
    return NULL;
}

bool parse_device_clock(Slice line, double *mhz) {
    const char *old_form = slice_find(line, "Chip clock is at");
    const char *from = slice_find(line, "CHIP_FREQ[MHz]:");
    if (!from) from = old_form;
    if (!from) return false;

    char *rest = xstrndup(from, (size_t)(line.at + line.length - from));
    double stated = strtod(rest + strcspn(rest, "0123456789"), NULL);
    if (old_form && strstr(rest, "GHz")) stated *= MHZ_IN_A_GHZ;
    free(rest);

    *mhz = stated >= LEAST_MHZ && stated <= MOST_MHZ ? stated : 0;
    return true;
}
