/* Sets what a call had to do against the time of its device work, and against the device's peaks. */
#include "parts.h"

void rater_free(Rater *rater) {
    map_free(&rater->cost_index);
    map_free(&rater->kernel_math);
    map_free(&rater->model_index);
    vec_free(&rater->costs);
    vec_free(&rater->models);
}

static Cost cost_of(Rater *rater, uint32_t span) {
    const Run *run = rater->run;
    uint32_t index = map_number(&rater->cost_index, run->site[span]);

    if (index >= rater->costs.count) vec_push(&rater->costs, cost_of_site(run, &run->sites.at[run->site[span]]));
    return rater->costs.at[index];
}

static Formula formula_of(Rater *rater, uint32_t span) {
    bool has_one = span_slot(rater->run, span, SLOT_SETTINGS) && span_role(rater->run, span) == ROLE_OPERATOR;
    return has_one ? cost_of(rater, span).formula : FORMULA_NONE;
}

static bool lies_below(const Run *run, uint32_t next, uint32_t span) {
    return next < run->launches.first_work && run->parent[next] != NONE && run->parent[next] >= span;
}

static bool has_other_inputs(const Run *run, uint32_t inner, uint32_t outer) {
    if (!span_slot(run, inner, SLOT_SHAPES)) return false;
    if (span_slot(run, inner, SLOT_DTYPE) != span_slot(run, outer, SLOT_DTYPE)) return true;

    bool is_namesake = span_slot(run, inner, SITE_NAME) == span_slot(run, outer, SITE_NAME);
    return is_namesake && span_slot(run, inner, SLOT_SHAPES) != span_slot(run, outer, SLOT_SHAPES);
}

/* Autocast and tensor subclasses call an operator again, with the types and the shards that the device is given. */
static bool is_redispatched(Rater *rater, uint32_t span, Formula formula) {
    const Run *run = rater->run;

    for (uint32_t inner = span + 1; lies_below(run, inner, span); inner++) {
        Formula inner_formula = formula_of(rater, inner);
        if (inner_formula == FORMULA_NONE) continue;

        return inner_formula == formula && has_other_inputs(run, inner, span);
    }
    return false;
}

bool is_rated(Rater *rater, uint32_t span) {
    Formula formula = formula_of(rater, span);
    return formula != FORMULA_NONE && formula != FORMULA_GRADIENT && !is_redispatched(rater, span, formula);
}

uint32_t rated_operator(Rater *rater, uint32_t span) {
    const Run *run = rater->run;
    uint32_t outermost = NONE;
    if (span_is_work(run, span)) span = work_launch(run, span);

    for (; span < run->launches.first_work; span = run->parent[span])
        if (is_rated(rater, span)) outermost = span;
    return outermost;
}

static const DeviceModel *model_of(Rater *rater, StrId name) {
    uint32_t index = map_number(&rater->model_index, name);

    if (index >= rater->models.count) vec_push(&rater->models, model_named(run_text(rater->run, name)));
    return rater->models.at[index];
}

static Math kernel_math(Rater *rater, uint32_t work) {
    uint32_t site = rater->run->site[work];
    uint32_t known = map_get(&rater->kernel_math, site);
    if (known != NONE) return (Math)known;

    Math math = math_of_kernel(span_name(rater->run, work));
    map_put(&rater->kernel_math, site, math);
    return math;
}

/* MATH_OTHER if no kernel tells, or they disagree. */
static Math math_on_floats(Rater *rater, const IndexList *work) {
    Math found = MATH_OTHER;

    for (size_t i = 0; i < work->count; i++) {
        Math math = kernel_math(rater, work->at[i]);
        if (math == MATH_OTHER) continue;
        if (found != MATH_OTHER && found != math) return MATH_OTHER;

        found = math;
    }
    return found;
}

static uint32_t end_of_subtree(const Run *run, uint32_t span) {
    uint32_t end = span + 1;
    while (lies_below(run, end, span)) end++;
    return end;
}

static void list_work(const Run *run, Call *call) {
    call->work.count = 0;

    for (uint32_t span = call->span; span < call->end; span++) {
        EdgeList edges = edges_from(&run->edges, span);
        for (size_t i = 0; i < edges.count; i++)
            if (edge_at(edges, i).kind == EDGE_LAUNCH) vec_push(&call->work, edge_at(edges, i).to);
    }
}

static Ticks whole_time(const Run *run, const IndexList *work) {
    Wide time = 0;

    for (size_t i = 0; i < work->count; i++) {
        if (run->flags[work->at[i]] & (SPAN_UNFINISHED | SPAN_CLIPPED)) return 0;
        time += run->duration[work->at[i]];
    }
    return (Ticks)MIN(time, TICK_LIMIT);
}

static long double gradients_below(Rater *rater, const Call *call) {
    uint32_t gradients = 0;
    for (uint32_t span = call->span; span < call->end; span++) gradients += formula_of(rater, span) == FORMULA_GRADIENT;
    return gradients ? (long double)gradients : NAN;
}

void measure_call(Rater *rater, uint32_t span, Call *call) {
    const Run *run = rater->run;
    call->span = span;
    call->end = end_of_subtree(run, span);
    list_work(run, call);
    call->device = whole_time(run, &call->work);

    Cost cost = cost_of(rater, span);
    long double times = cost.is_per_gradient ? gradients_below(rater, call) : 1;
    call->flop = cost.flop * times;
    call->bytes = cost.bytes * times;

    call->model_name = call->work.count ? span_track(run, call->work.at[0])->slot[SLOT_MODEL] : NO_STR;
    const DeviceModel *model = model_of(rater, call->model_name);
    call->is_model_known = model != NULL;
    call->roof = roof_of(run, model, cost.math, math_on_floats(rater, &call->work));
}

/* Long doubles add NaN a hundred times more slowly than numbers. */
static void add_share(long double *sum, long double amount, double per) {
    if (isnan(*sum) || isnan(amount) || isnan(per)) *sum = NAN;
    else *sum += amount / per;
}

void load_add(Load *load, const Call *call) {
    load->calls++;
    load->device += call->device;
    add_share(&load->flop, call->flop, 1);
    add_share(&load->bytes, call->bytes, 1);

    add_share(&load->least_compute, call->flop, call->roof.most_flop);
    add_share(&load->most_compute, call->flop, call->roof.least_flop);
    add_share(&load->memory, call->bytes, call->roof.bytes);
}

Speed speed_of(const Run *run, const Load *load) {
    Speed speed = {.flop_per_s = per_second(run, load->flop, load->device),
                   .bytes_per_s = per_second(run, load->bytes, load->device),
                   .pct_peak = NAN,
                   .pct_flop = NAN,
                   .pct_bandwidth = NAN};

    double least = (double)per_second(run, 100 * load->least_compute, load->device);
    double most = (double)per_second(run, 100 * load->most_compute, load->device);
    double memory = (double)per_second(run, 100 * load->memory, load->device);
    speed.beats_peak = least > 100 || memory > 100;
    if (speed.beats_peak) return speed;

    speed.pct_bandwidth = memory;
    if (least == most) speed.pct_flop = least;

    if (memory > most) {
        speed.bound = "memory";
        speed.pct_peak = memory;
    } else if (least >= memory && least > 0) {
        speed.bound = "compute";
        speed.pct_peak = speed.pct_flop;
    } else if (isnan(memory) && run->stated_peaks.flop > 0) {
        speed.pct_peak = speed.pct_flop;
    } else if (isnan(least) && run->stated_peaks.bytes > 0) {
        speed.pct_peak = memory;
    }
    return speed;
}

bool span_rate(const Run *run, uint32_t span, OperatorRate *rate) {
    Rater rater = {.run = run};
    bool has_rate = run_has_launches(run) && rated_operator(&rater, span) == span;

    if (has_rate) {
        Call call = {0};
        Load load = {0};
        measure_call(&rater, span, &call);
        load_add(&load, &call);

        Speed speed = speed_of(run, &load);
        *rate = (OperatorRate){call.flop, call.bytes, call.device, speed.pct_peak, speed.bound};
        vec_free(&call.work);
    }

    rater_free(&rater);
    return has_rate;
}
