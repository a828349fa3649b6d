/* The scanner against cJSON, on random documents, with and without vectors. */
#include "testing.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/io/trace_scan.h"

#define PICK(random, choices) (choices)[random_below(random, COUNT_OF(choices))]

static void add_spaced(Random *random, Text *out, const char *token) {
    static const char *const blanks[] = {"", "", "", "", " ", "\n", "\r\n\t", "                    "};
    text_add(out, PICK(random, blanks));
    text_add(out, token);
    text_add(out, PICK(random, blanks));
}

static void add_string_body(Random *random, Text *out) {
    static const char *const pieces[] = {"a",
                                         "ph",
                                         "\\\"",
                                         "\\\\",
                                         "\\/",
                                         "\\n",
                                         "\\t",
                                         "},",
                                         "{",
                                         "]",
                                         "\\u00e9",
                                         "\u6f22",
                                         "\\ud83d\\ude00",
                                         "\\u001b",
                                         ":",
                                         " ",
                                         "longer than any one vector that the scanner loads"};
    for (uint32_t i = random_below(random, 6); i--;) text_add(out, PICK(random, pieces));
}

static void add_value(Random *random, Text *out, int depth);

static void add_container(Random *random, Text *out, bool is_object, int depth) {
    add_spaced(random, out, is_object ? "{" : "[");
    for (uint32_t i = 0, count = random_below(random, 5); i < count; i++) {
        if (i) add_spaced(random, out, ",");
        if (is_object) {
            text_printf(out, "\"%u", i);
            add_string_body(random, out);
            text_char(out, '"');
            add_spaced(random, out, ":");
        }
        add_value(random, out, depth + 1);
    }
    add_spaced(random, out, is_object ? "}" : "]");
}

static void add_string(Random *random, Text *out) {
    text_char(out, '"');
    add_string_body(random, out);
    text_char(out, '"');
}

static void add_value(Random *random, Text *out, int depth) {
    static const char *const words[] = {"0",    "-1",           "12.5", "1e3",   "-2.5E-7",
                                        "1e+2", "123456789012", "true", "false", "null"};
    uint32_t kind = random_below(random, depth < 3 ? 4 : 2);
    if (kind == 0) add_spaced(random, out, PICK(random, words));
    else if (kind == 1) add_string(random, out);
    else add_container(random, out, kind == 2, depth);
}

static void add_event(Random *random, Text *out) {
    static const char *const keys[] = {"\"ph\"", "\"name\"", "\"cat\"",  "\"pid\"",   "\"tid\"",
                                       "\"ts\"", "\"dur\"",  "\"args\"", "\"names\"", "\"p\""};
    size_t first = random_below(random, 2) ? 0 : random_below(random, COUNT_OF(keys));
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *key = keys[(first + i) % COUNT_OF(keys)];
        if (i && random_below(random, 4) == 0) continue;
        add_spaced(random, out, i ? "," : "{");
        text_add(out, key);
        add_spaced(random, out, ":");
        if (same_text(key, "\"args\"")) add_container(random, out, true, 1);
        else add_value(random, out, 2);
    }
    text_char(out, '}');
}

static Text random_trace(Random *random, size_t events) {
    Text out = {0};
    text_add(&out, "{\"before\":");
    add_value(random, &out, 0);
    text_add(&out, ",\"traceEvents\":[");
    for (size_t i = 0; i < events; i++) {
        if (i) add_spaced(random, &out, ",");
        add_event(random, &out);
    }
    text_add(&out, "],\"after\":");
    add_value(random, &out, 0);
    add_spaced(random, &out, "}");
    return out;
}

static void assert_same_value(JsonValue value, const cJSON *expected) {
    assert_int_equal(value.type != JSON_ABSENT, expected != NULL);
    if (!expected) return;
    Text written = {0};
    cJSON *tree = json_tree(value);
    json_tree_write(&written, tree);
    cJSON *found = cJSON_Parse(text_str(&written));
    if (!cJSON_Compare(found, expected, true)) fail_msg("%s is not %s", written.at, cJSON_PrintUnformatted(expected));
    cJSON_Delete(tree);
    cJSON_Delete(found);
    vec_free(&written);
}

typedef struct {
    const char *text;
    const cJSON *document, *next_event;
    size_t members;
} Expected;

static bool check_event(void *context, const Event *event) {
    Expected *expected = context;
    const cJSON *whole = expected->next_event;
    const struct {
        const char *key;
        JsonValue value;
    } fields[] = {{"ph", event->ph},   {"name", event->name}, {"cat", event->cat},
                  {"pid", event->pid}, {"tid", event->tid},   {"ts", event->ts},
                  {"dur", event->dur}, {"args", event->args}, {"names", event_other(event, "names")}};
    assert_non_null(whole);
    assert_same_value(event->whole, whole);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        assert_same_value(fields[i].value, cJSON_GetObjectItemCaseSensitive(whole, fields[i].key));
    const cJSON *arguments = cJSON_GetObjectItemCaseSensitive(whole, "args");
    assert_int_equal(event->arguments.count, cJSON_GetArraySize(arguments));
    for (size_t i = 0; i < event->arguments.count; i++)
        assert_same_value(event->arguments.at[i].value, cJSON_GetArrayItem(arguments, (int)i));
    assert_memory_equal(expected->text + event->offset, event->whole.text.at, event->whole.text.length);
    expected->next_event = whole->next;
    return true;
}

static void check_member(void *context, const JsonMember *member, uint64_t offset, uint64_t length) {
    Expected *expected = context;
    const cJSON *value = cJSON_GetObjectItem(expected->document, expected->members++ ? "after" : "before");
    cJSON *in_place = cJSON_ParseWithLength(expected->text + offset, length);
    assert_true(slice_is(member->key, value->string) && cJSON_Compare(in_place, value, true));
    assert_same_value(member->value, value);
    cJSON_Delete(in_place);
}

static void refuse_fault(void *context, ScanFault fault, const char *at) {
    (void)context;
    fail_msg("fault %d in valid JSON at: %.200s", (int)fault, at);
}

static void check_trace(Text trace) {
    cJSON *document = cJSON_Parse(text_str(&trace));
    assert_non_null(document);
    for (int vectors = 0; vectors < 2; vectors++) {
        Expected expected = {trace.at, document, cJSON_GetObjectItem(document, "traceEvents")->child, 0};
        Source *source = source_of(text_slice(&trace), &(Error){0});
        Stream stream;
        scan_uses_vectors = vectors;
        stream_open(&stream, source, NULL);
        assert_true(trace_scan(&stream, &(TraceHandler){check_event, check_member, refuse_fault, &expected, NULL}));
        assert_null(expected.next_event);
        assert_int_equal(expected.members, 2);
        stream_close(&stream);
        source_free(source);
    }
    cJSON_Delete(document);
    vec_free(&trace);
}

TEST(small_documents_agree_with_cjson) {
    Random random = {1};
    for (size_t i = 0; i < 300; i++) check_trace(random_trace(&random, i % 6));
}

TEST(events_that_straddle_blocks_agree_with_cjson) { check_trace(random_trace(&(Random){2}, 6000)); }

TEST(byte_searches_agree_with_a_loop) {
    Random random = {3};
    for (int round = 0; round < 9000; round++) {
        static const char rare[] = "\"\\\n\x1F\x20\x7F\x80\xFF,";
        char bytes[200 + INPUT_PADDING] = {0};
        size_t length = random_below(&random, 200), first = 0, commas = 0;
        unsigned mask = 0;
        for (size_t i = 0; i < length; i++) {
            bytes[i] = (char)(random_below(&random, 24) ? 'a' : rare[random_below(&random, sizeof rare - 1)]);
            commas += bytes[i] == ',';
            if (i < 16 && (bytes[i] == ',' || bytes[i] == '\n')) mask |= 1U << i;
        }
        while ((unsigned char)bytes[first] >= ' ' && bytes[first] != '"' && bytes[first] != '\\') first++;
        scan_uses_vectors = round % 2;
        assert_ptr_equal(scan_string(bytes), bytes + first);
        assert_int_equal(scan_count((Slice){bytes, length}, ','), commas);
        assert_int_equal(scan_mask(bytes, ',', '\n'), mask);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_documents_agree_with_cjson),
        cmocka_unit_test(events_that_straddle_blocks_agree_with_cjson),
        cmocka_unit_test(byte_searches_agree_with_a_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
