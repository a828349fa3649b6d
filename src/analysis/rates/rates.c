/* The analysis: its keys, its views and its lines in Details. */
#include "parts.h"
#include "tracetop/query/details.h"

static void add_message(const Run *run, uint32_t span, Details *details) {
    Message message = span_message(run, span);
    if (!message.collective || isnan(message.bytes)) return;

    details_heading(details, "Message");
    details_field(details, "collective", "%s", message.collective);
    details_field(details, "size", "%s", label_bytes(message.bytes).text);

    long double rate = per_second(run, message.bytes * message.bus_factor, run->duration[span]);
    if (isnan(rate) || run->flags[span] & (SPAN_UNFINISHED | SPAN_CLIPPED)) return;
    details_field(details, "bus", "%s/s, waiting included", label_bytes(rate).text);
}

static void add_amount(Details *details, const char *label, long double amount, long double rate) {
    if (isnan(amount)) return;

    if (isnan(rate)) details_field(details, label, "%s", label_quantity(amount).text);
    else details_field(details, label, "%s, %s/s", label_quantity(amount).text, label_quantity(rate).text);
}

static void add_rate(const Run *run, uint32_t span, Details *details) {
    Rater rater = {.run = run};
    uint32_t rated = rated_operator(&rater, span);
    rater_free(&rater);

    OperatorRate rate;
    if (rated == NONE || !span_rate(run, rated, &rate) || (isnan(rate.flop) && isnan(rate.bytes))) return;

    details_heading(details, rated == span ? "Rates" : "Rates of the whole operator");
    add_amount(details, "FLOP", rate.flop, per_second(run, rate.flop, rate.device));
    add_amount(details, "bytes", rate.bytes, per_second(run, rate.bytes, rate.device));
    if (!isnan(rate.pct_peak)) details_field(details, "of peak", "%s", label_percent(rate.pct_peak).text);
    if (rate.bound) details_field(details, "bound", "%s", rate.bound);
}

static void add_details(Run *run, uint32_t span, Details *details) {
    if (span >= run->span_count) return;

    add_message(run, span, details);
    add_rate(run, span, details);
}

static const Key KEYS[] = {
    {.name = "dtype",
     .kind = KEY_SITE,
     .slot = SLOT_DTYPE,
     .hint = "No types were recorded: PyTorch's own profiler has them with record_shapes=True."},
    {.name = "settings", .kind = KEY_SITE, .slot = SLOT_SETTINGS},
    {0},
};

static const View VIEWS[] = {
    {.id = "rates",
     .title = "Rates",
     .pane = PANE_DEVICE,
     .takes = TAKES_GROUP,
     .is_report = true,
     .build = rates_table},
    {.id = "messages",
     .title = "Messages",
     .pane = PANE_DEVICE,
     .takes = TAKES_GROUP,
     .is_report = true,
     .is_offered = run_communicates,
     .build = messages_table},
    {0},
};

const Analysis RATES_ANALYSIS = {
    .title = "GPUs",
    .applies = run_has_launches,
    .keys = KEYS,
    .views = VIEWS,
    .details = add_details,
};
