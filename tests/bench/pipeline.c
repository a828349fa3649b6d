/* Three threads joined by bounded queues, which write a Chrome trace of themselves to standard output.
 *
 *     pipeline [STAGE FACTOR]    multiplies the time that one stage spends on each item
 *
 * A stage sleeps for its work, so that the threads do not compete for processors. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { STAGES = 3, ITEMS = 50, CAPACITY = 2 };

/* Items are numbers that pass in order, so a queue only counts them. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int length;
} Queue;

/* In microseconds. `moved` is when a queue gave or took the item. */
typedef struct {
    double start, moved, end;
} Times;

typedef struct {
    const char *name;
    double mean_us;
    Queue *input, *output;
    unsigned seed;
    Times take[ITEMS], work[ITEMS], give[ITEMS];
} Stage;

static Queue queues[STAGES - 1] = {{PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0},
                                   {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0}};

static Stage stages[STAGES] = {
    {.name = "fetch", .mean_us = 10000, .output = &queues[0], .seed = 1},
    {.name = "decode", .mean_us = 30000, .input = &queues[0], .output = &queues[1], .seed = 2},
    {.name = "store", .mean_us = 20000, .input = &queues[1], .seed = 3},
};

static double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static Times change_length(Queue *queue, int change) {
    Times times = {.start = now_us()};
    pthread_mutex_lock(&queue->lock);
    while (queue->length + change < 0 || queue->length + change > CAPACITY)
        pthread_cond_wait(&queue->changed, &queue->lock);

    queue->length += change;
    times.moved = now_us();
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);

    times.end = now_us();
    return times;
}

/* From a fifth of the mean to nine fifths, the same on every run, so that queues both fill and drain. */
static Times work(Stage *stage) {
    double share = 0.2 + 1.6 * rand_r(&stage->seed) / RAND_MAX;
    long ns = (long)(stage->mean_us * share * 1e3);
    Times times = {.start = now_us()};

    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
    times.end = now_us();
    return times;
}

static void *run_stage(void *context) {
    Stage *stage = context;

    for (int item = 0; item < ITEMS; item++) {
        if (stage->input) stage->take[item] = change_length(stage->input, -1);
        stage->work[item] = work(stage);
        if (stage->output) stage->give[item] = change_length(stage->output, 1);
    }
    return NULL;
}

static void print_span(const char *name, int thread, Times times) {
    printf("{\"ph\":\"X\",\"name\":\"%s\",\"pid\":1,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f},\n", name, thread, times.start,
           times.end - times.start);
}

static void print_flow(const char *name, int from, Times left, int to, Times arrived) {
    static int id;
    id++;

    printf("{\"ph\":\"s\",\"name\":\"%s\",\"id\":%d,\"pid\":1,\"tid\":%d,\"ts\":%.3f},\n", name, id, from, left.moved);
    printf("{\"ph\":\"f\",\"bp\":\"e\",\"name\":\"%s\",\"id\":%d,\"pid\":1,\"tid\":%d,\"ts\":%.3f},\n", name, id, to,
           arrived.moved);
}

/* An item flows forward, and the room that it leaves in the queue flows back. */
static void print_item(int thread, int item) {
    const Stage *stage = &stages[thread];
    print_span(stage->name, thread, stage->work[item]);
    if (stage->output) print_span("wait for room", thread, stage->give[item]);
    if (!stage->input) return;

    const Stage *before = stage - 1;
    print_span("wait for an item", thread, stage->take[item]);
    print_flow("item", thread - 1, before->give[item], thread, stage->take[item]);
    if (item + CAPACITY < ITEMS)
        print_flow("room", thread, stage->take[item], thread - 1, before->give[item + CAPACITY]);
}

int main(int argc, char **argv) {
    for (int i = 0; argc == 3 && i < STAGES; i++)
        if (strcmp(argv[1], stages[i].name) == 0) stages[i].mean_us *= strtod(argv[2], NULL);

    pthread_t threads[STAGES];
    for (int i = 0; i < STAGES; i++)
        if (pthread_create(&threads[i], NULL, run_stage, &stages[i])) return EXIT_FAILURE;
    for (int i = 0; i < STAGES; i++) pthread_join(threads[i], NULL);

    puts("{\"traceEvents\":[");
    for (int thread = 0; thread < STAGES; thread++)
        for (int item = 0; item < ITEMS; item++) print_item(thread, item);
    puts("{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"pipeline\"}}\n]}");
    return EXIT_SUCCESS;
}
