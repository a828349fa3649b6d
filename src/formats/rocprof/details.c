/* Makes rows fit to show. No row of a table that has the environment, the command or the host is ever among them. */
#include "rocprof.h"
#include "tracetop/io/json_tree.h"

static bool read_sizes(const cJSON *row, const char *stem, const char *axes, int64_t sizes[3]) {
    for (int i = 0; i < 3; i++)
        if (!member_integer(row, label_format("%s%c", stem, axes[i]).text, &sizes[i]) || sizes[i] <= 0) return false;
    return true;
}

/* What any row of a table has, all must have, if only as null: args.* goes by the first. */
static void add_null(cJSON *row, const char *name) {
    if (!json_tree_get(row, name)) json_tree_set(row, name, cJSON_CreateNull());
}

/* The last block of a grid may be partly filled. */
static void add_launch_sizes(cJSON *row, int64_t grid[3], const int64_t block[3], bool counts_items) {
    for (int i = 0; counts_items && i < 3; i++) grid[i] = (grid[i] - 1) / block[i] + 1;

    add_sizes(row, "grid", grid);
    add_sizes(row, "block", block);
}

/* As PyTorch and Nsight Systems call it. */
static void add_bytes(cJSON *row) {
    const cJSON *size = json_tree_get(row, "size");
    if (size) json_tree_set(row, "bytes", cJSON_Duplicate(size, false));
}

/* `nid` is a hash of the machine's id. */
static void amend_rocpd(const Database *database, const DatabaseTable *table, Lookup *strings, cJSON *row) {
    int64_t grid[3] = {0}, block[3] = {0};
    (void)database, (void)table;

    cJSON_DeleteItemFromObject(row, "guid");
    cJSON_DeleteItemFromObject(row, "nid");
    if (same_text(cJSON_GetStringValue(json_tree_get(row, "extdata")), "{}"))
        json_tree_set(row, "extdata", cJSON_CreateNull());

    resolve_string(row, "name_id", strings);
    resolve_string(row, "region_name_id", strings);
    add_bytes(row);
    if (read_sizes(row, "grid_size_", "xyz", grid) && read_sizes(row, "workgroup_size_", "xyz", block))
        add_launch_sizes(row, grid, block, true);
    if (!json_tree_get(row, "grid_size_x")) return;

    add_null(row, "grid");
    add_null(row, "block");
}

const RowDialect ROCPD_DIALECT = {"rocpd_string", "id", "string", amend_rocpd};

/* The row whose primary key, the column `key`, is `id`. The caller deletes it; NULL if there is none. */
static cJSON *row_by_key(const Database *database, const char *name, const char *key, int64_t id) {
    const DatabaseTable *table = database_table(database, name);
    uint64_t record = table ? table_record(database, table, id) : NO_OFFSET;
    if (record == NO_OFFSET) return NULL;

    RowReader reader = {0};
    cJSON *row = database_row(database, &reader, record);
    row_reader_close(&reader);

    int64_t found = 0;
    if (member_integer(row, key, &found) && found == id) return row;
    cJSON_Delete(row);
    return NULL;
}

static void resolve_arguments(const Database *database, Lookup *strings, cJSON *call) {
    int64_t id = 0;
    if (!database_table(database, "rocpd_ustring")) {
        resolve_string(call, "args_id", strings);
    } else if (member_integer(call, "args_id", &id)) {
        cJSON *row = row_by_key(database, "rocpd_ustring", "id", id);
        const char *text = cJSON_GetStringValue(json_tree_get(row, "string"));

        if (text) json_tree_set(call, "args_id", cJSON_CreateString(text));
        cJSON_Delete(row);
    }
}

/* A launch or a copy has more columns in a table of its kind. Only two calls give their grids in work-items. */
static void add_particulars(const Database *database, cJSON *call) {
    const char *name = cJSON_GetStringValue(json_tree_get(call, "apiName_id"));
    int64_t id = 0, grid[3] = {0}, block[3] = {0};
    if (!name || same_text(name, "UserMarker") || !member_integer(call, "id", &id)) return;

    bool counts_items = same_text(name, "hipExtModuleLaunchKernel") || same_text(name, "hipHccModuleLaunchKernel");
    cJSON *more = row_by_key(database, strstr(name, "Launch") ? "rocpd_kernelapi" : "rocpd_copyapi", "api_ptr_id", id);
    if (!more) return;

    json_tree_merge(call, more, false);
    cJSON_Delete(more);
    add_bytes(call);
    if (read_sizes(call, "grid", "XYZ", grid) && read_sizes(call, "workgroup", "XYZ", block))
        add_launch_sizes(call, grid, block, counts_items);
}

static void add_absent_particulars(const Database *database, cJSON *call) {
    static const char *const tables[] = {"rocpd_kernelapi", "rocpd_copyapi"};
    static const char *const derived[] = {"grid", "block", "bytes"};

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const DatabaseTable *table = database_table(database, tables[i]);
        for (size_t k = 0; table && k < table->columns.count; k++) add_null(call, table->columns.at[k]);
    }
    for (size_t i = 0; i < COUNT_OF(derived); i++) add_null(call, derived[i]);
}

static void amend_rpd(const Database *database, const DatabaseTable *table, Lookup *strings, cJSON *row) {
    static const char *const of_strings[] = {"description_id", "opType_id", "kernelName_id", "domain_id",
                                             "category_id"};

    if (same_text(table->name, "rocpd_api")) {
        resolve_string(row, "apiName_id", strings);
        resolve_arguments(database, strings, row);
        add_particulars(database, row);
        add_absent_particulars(database, row);
    }
    for (size_t i = 0; i < COUNT_OF(of_strings); i++) resolve_string(row, of_strings[i], strings);
}

const RowDialect RPD_DIALECT = {"rocpd_string", "id", "string", amend_rpd};
