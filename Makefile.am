AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include $(CURSES_CFLAGS) $(CJSON_CFLAGS) $(ZLIB_CFLAGS)
# Fused multiply-adds would change the last bit of sums that must equal Python's.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -Wall -Wextra
ARFLAGS = cr
LDADD = libtracetop.a $(CURSES_LIBS) $(CJSON_LIBS) $(ZLIB_LIBS)

bin_PROGRAMS = tracetop
tracetop_SOURCES = src/cli/main.c

noinst_LIBRARIES = libtracetop.a
nodist_libtracetop_a_SOURCES = embedded.c
libtracetop_a_SOURCES = \
	include/tracetop/analysis/gpu.h \
	include/tracetop/base/alloc.h \
	include/tracetop/base/bits.h \
	include/tracetop/base/cover.h \
	include/tracetop/base/error.h \
	include/tracetop/base/map.h \
	include/tracetop/base/number.h \
	include/tracetop/base/parallel.h \
	include/tracetop/base/progress.h \
	include/tracetop/base/sort.h \
	include/tracetop/base/strings.h \
	include/tracetop/base/text.h \
	include/tracetop/base/units.h \
	include/tracetop/base/utf8.h \
	include/tracetop/cli/batch.h \
	include/tracetop/cli/options.h \
	include/tracetop/families/chrome.h \
	include/tracetop/families/combine.h \
	include/tracetop/families/families.h \
	include/tracetop/families/load.h \
	include/tracetop/io/event.h \
	include/tracetop/io/events_ahead.h \
	include/tracetop/io/foreign.h \
	include/tracetop/io/inflater.h \
	include/tracetop/io/json.h \
	include/tracetop/io/json_tree.h \
	include/tracetop/io/lines.h \
	include/tracetop/io/outfile.h \
	include/tracetop/io/scan.h \
	include/tracetop/io/source.h \
	include/tracetop/io/stream.h \
	include/tracetop/io/trace_scan.h \
	include/tracetop/io/utf16.h \
	include/tracetop/query/activity.h \
	include/tracetop/query/details.h \
	include/tracetop/query/diff.h \
	include/tracetop/query/figures.h \
	include/tracetop/query/filter.h \
	include/tracetop/query/findings.h \
	include/tracetop/query/grouping.h \
	include/tracetop/query/key_check.h \
	include/tracetop/query/match.h \
	include/tracetop/query/ops.h \
	include/tracetop/query/pattern.h \
	include/tracetop/query/query.h \
	include/tracetop/query/selection.h \
	include/tracetop/query/sheet.h \
	include/tracetop/query/spans.h \
	include/tracetop/query/table.h \
	include/tracetop/query/tree.h \
	include/tracetop/query/views.h \
	include/tracetop/report/gather.h \
	include/tracetop/report/report.h \
	include/tracetop/report/save.h \
	include/tracetop/store/family.h \
	include/tracetop/store/index.h \
	include/tracetop/store/keys.h \
	include/tracetop/store/lanes.h \
	include/tracetop/store/raw.h \
	include/tracetop/store/run.h \
	include/tracetop/store/warnings.h \
	include/tracetop/ui/app.h \
	include/tracetop/ui/explorer.h \
	include/tracetop/ui/grid.h \
	include/tracetop/ui/host.h \
	include/tracetop/ui/keys.h \
	include/tracetop/ui/table_view.h \
	include/tracetop/ui/terminal.h \
	include/tracetop/ui/tracks.h \
	src/analysis/gpu/clip.c \
	src/analysis/gpu/collectives.c \
	src/analysis/gpu/figures.c \
	src/analysis/gpu/findings.c \
	src/analysis/gpu/gaps.c \
	src/analysis/gpu/gpus.c \
	src/analysis/gpu/helpers.c \
	src/analysis/gpu/links.c \
	src/analysis/gpu/measures.h \
	src/analysis/gpu/ranks.c \
	src/analysis/gpu/steps.c \
	src/base/alloc.c \
	src/base/bits.c \
	src/base/error.c \
	src/base/map.c \
	src/base/number.c \
	src/base/parallel.c \
	src/base/sort.c \
	src/base/strings.c \
	src/base/text.c \
	src/base/units.c \
	src/base/utf8.c \
	src/cli/batch.c \
	src/cli/compare.c \
	src/cli/gate.c \
	src/cli/options.c \
	src/cli/reports.c \
	src/families/chrome/async.c \
	src/families/chrome/chrome.c \
	src/families/chrome/events.c \
	src/families/chrome/flows.c \
	src/families/chrome/pairs.c \
	src/families/chrome/reader.h \
	src/families/chrome/tracks.c \
	src/families/daisy/combine.c \
	src/families/daisy/daisy.c \
	src/families/daisy/daisy.h \
	src/families/daisy/describe.c \
	src/families/daisy/nest.c \
	src/families/daisy/schema.c \
	src/families/families.c \
	src/families/inputs.c \
	src/families/load.c \
	src/families/pytorch/host.c \
	src/families/pytorch/modules.c \
	src/families/pytorch/pytorch.c \
	src/families/pytorch/pytorch.h \
	src/families/pytorch/read.c \
	src/families/pytorch/roles.c \
	src/families/pytorch/tracks.c \
	src/families/tensile/hierarchy.c \
	src/families/tensile/hierarchy.h \
	src/families/tensile/layout.c \
	src/families/tensile/phases.c \
	src/families/tensile/problems.c \
	src/families/tensile/read.c \
	src/families/tensile/tensile.c \
	src/families/tensile/tensile.h \
	src/families/tensorcast/averages.c \
	src/families/tensorcast/cost.c \
	src/families/tensorcast/print.c \
	src/families/tensorcast/schedule.c \
	src/families/tensorcast/tables.c \
	src/families/tensorcast/tensorcast.c \
	src/families/tensorcast/tensorcast.h \
	src/families/tenstorrent/cores.c \
	src/families/tenstorrent/csv.c \
	src/families/tenstorrent/csv.h \
	src/families/tenstorrent/findings.c \
	src/families/tenstorrent/launch_tables.c \
	src/families/tenstorrent/launches.c \
	src/families/tenstorrent/naming.c \
	src/families/tenstorrent/pairing.c \
	src/families/tenstorrent/read.c \
	src/families/tenstorrent/tenstorrent.c \
	src/families/tenstorrent/tenstorrent.h \
	src/families/tenstorrent/zones.c \
	src/io/event.c \
	src/io/events_ahead.c \
	src/io/foreign.c \
	src/io/inflater.c \
	src/io/json.c \
	src/io/json_tree.c \
	src/io/lines.c \
	src/io/outfile.c \
	src/io/scan.c \
	src/io/source.c \
	src/io/stream.c \
	src/io/trace_scan.c \
	src/io/utf16.c \
	src/query/activity.c \
	src/query/details.c \
	src/query/diff.c \
	src/query/diff_headline.c \
	src/query/diff_noise.c \
	src/query/diff_table.c \
	src/query/diff_verdict.c \
	src/query/figures.c \
	src/query/filter.c \
	src/query/filter_words.c \
	src/query/filter_words.h \
	src/query/findings.c \
	src/query/grouping.c \
	src/query/key_check.c \
	src/query/match.c \
	src/query/ops.c \
	src/query/ops_table.c \
	src/query/overview.c \
	src/query/pattern.c \
	src/query/query.c \
	src/query/selection.c \
	src/query/sheet.c \
	src/query/spans.c \
	src/query/table.c \
	src/query/tree.c \
	src/query/tree_table.c \
	src/query/views.c \
	src/report/data.c \
	src/report/gather.c \
	src/report/save.c \
	src/report/text.c \
	src/store/absorb.c \
	src/store/flows.c \
	src/store/keys.c \
	src/store/lanes.c \
	src/store/lost_times.c \
	src/store/nest.c \
	src/store/raw.c \
	src/store/run.c \
	src/store/sort_spans.c \
	src/store/warnings.c \
	src/ui/app.c \
	src/ui/choices.c \
	src/ui/command.c \
	src/ui/complete.c \
	src/ui/drawer.c \
	src/ui/explorer.c \
	src/ui/export.c \
	src/ui/frame.c \
	src/ui/grid.c \
	src/ui/input.c \
	src/ui/keys.c \
	src/ui/map_view.c \
	src/ui/navigate.c \
	src/ui/pages.c \
	src/ui/panes/compare.c \
	src/ui/panes/overview.c \
	src/ui/panes/tables.c \
	src/ui/panes/timeline.c \
	src/ui/picker.c \
	src/ui/prompt.c \
	src/ui/state.h \
	src/ui/table_columns.c \
	src/ui/table_draw.c \
	src/ui/table_view.c \
	src/ui/terminal.c \
	src/ui/track_draw.c \
	src/ui/track_lines.c \
	src/ui/track_status.c \
	src/ui/track_view.c \
	src/ui/viewport.c

# The schema and the default hierarchy are built in, so that the program needs no file beside it.
embed = echo "const char $$name[] = {"; \
	od -An -v -tu1 "$(srcdir)/data/$$file" | sed 's/[0-9][0-9]*/&,/g'; echo "0};"
embedded.c: data/daisy.schema.json data/tensile-hierarchy.json
	$(AM_V_GEN){ name=DAISY_SCHEMA file=daisy.schema.json; $(embed); \
	  name=TENSILE_HIERARCHY file=tensile-hierarchy.json; $(embed); } >$@.tmp && mv $@.tmp $@

CLEANFILES = embedded.c
EXTRA_DIST = bootstrap HACKING .clang-format .clang-tidy tests/tools/same_output.py
TESTS =
check_PROGRAMS =
EXTRA_PROGRAMS =

# Scripts find the program, the sources and the corpus through these.
AM_TESTS_ENVIRONMENT = export TRACETOP=$(abs_builddir)/tracetop srcdir=$(abs_srcdir) builddir=$(abs_builddir) \
	PYTHONDONTWRITEBYTECODE=1;
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON)

include data/local.am
include man/local.am
include tests/unit/local.am
include tests/cli/local.am
include tests/screen/local.am
include tests/fuzz/local.am
include tests/bench/local.am
