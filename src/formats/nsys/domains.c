/* NVTX domains, which each process numbers for itself and names in rows among its ranges. */
#include "nsys.h"
#include "tracetop/io/json_tree.h"

static int64_t domain_key(int64_t thread, int64_t domain) {
    return (int64_t)pair_key((uint32_t)process_of(thread), (uint32_t)domain);
}

static Lookup *list_domains(const Database *database, const DatabaseTable *table) {
    enum { TYPE, THREAD, DOMAIN };
    enum { NAMES_DOMAIN = 75 };
    Lookup domains = lookup_without_keys(database, table, "text");
    Rows rows;
    Error ignored;

    rows_open(&rows, database, table, (const char *const[]){"eventType", "globalTid", "domainId", NULL}, 0, &ignored);
    while (rows_next(&rows))
        if (row_integer_or(&rows, TYPE, 0) == NAMES_DOMAIN)
            lookup_add_key(&domains, &rows,
                           domain_key(row_integer_or(&rows, THREAD, 0), row_integer_or(&rows, DOMAIN, 0)));
    rows_close(&rows, NULL);
    return xmemdup(&domains, 1, sizeof domains);
}

void add_domain(const Database *database, const DatabaseTable *table, Lookup *strings, cJSON *row) {
    int64_t domain = 0, thread = 0;
    if (!member_integer(row, "domainId", &domain) || !domain || !member_integer(row, "globalTid", &thread)) {
        json_tree_set(row, "domain", cJSON_CreateNull());
        return;
    }

    if (!strings->second) strings->second = list_domains(database, table);
    Slice name = lookup_text(strings->second, domain_key(thread, domain));
    Label number = label_format("%lld", (long long)domain);
    json_tree_set(row, "domain", cJSON_CreateString(name.length ? name.at : number.text));
}
