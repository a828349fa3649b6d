# Builds the libFuzzer program in the current folder, apart from the ordinary build. tests/fuzz/run sets ROOT and BUILD.
CC = clang
SANITIZE = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
PACKAGES = ncursesw libcjson zlib sqlite3 libarchive
CPPFLAGS := -D_GNU_SOURCE -I$(ROOT)/include $(shell pkg-config --cflags $(PACKAGES))
# Tracing comparisons would cost several times the run, and the seeds already hold the keywords.
CFLAGS = -std=c11 -pthread -O1 -gline-tables-only -MMD $(SANITIZE) -fsanitize-coverage=inline-8bit-counters,pc-table

SOURCES := $(shell cd $(ROOT) && find src -name '*.c' ! -path 'src/cli/*') \
	tests/fuzz/entry.c tests/fuzz/exercise.c tests/fuzz/mutator.c tests/fuzz/targets.c tests/unit/support.c
OBJECTS = $(SOURCES:.c=.o)

fuzzer: $(OBJECTS) $(BUILD)/embedded.c
	$(CC) -pthread $(SANITIZE) -fsanitize=fuzzer $^ $(shell pkg-config --libs $(PACKAGES)) -liberty -lm -o $@

$(OBJECTS): %.o: $(ROOT)/%.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

-include $(OBJECTS:.o=.d)
