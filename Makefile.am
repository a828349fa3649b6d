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
	include/tracetop/analysis/analyses.h \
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
	include/tracetop/cli/commands.h \
	include/tracetop/cli/options.h \
	include/tracetop/formats/chrome.h \
	include/tracetop/formats/format.h \
	include/tracetop/formats/load.h \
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
	include/tracetop/query/analysis.h \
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
	include/tracetop/store/builder.h \
	include/tracetop/store/edges.h \
	include/tracetop/store/family.h \
	include/tracetop/store/index.h \
	include/tracetop/store/keys.h \
	include/tracetop/store/lanes.h \
	include/tracetop/store/records.h \
	include/tracetop/store/run.h \
	include/tracetop/store/saved.h \
	include/tracetop/store/warnings.h \
	include/tracetop/ui/app.h \
	include/tracetop/ui/explorer.h \
	include/tracetop/ui/grid.h \
	include/tracetop/ui/host.h \
	include/tracetop/ui/keys.h \
	include/tracetop/ui/table_view.h \
	include/tracetop/ui/terminal.h \
	include/tracetop/ui/tracks.h \
	src/analysis/analyses.c \
	src/analysis/gpu/clip.c \
	src/analysis/gpu/collectives.c \
	src/analysis/gpu/devices.c \
	src/analysis/gpu/figures.c \
	src/analysis/gpu/findings.c \
	src/analysis/gpu/gaps.c \
	src/analysis/gpu/gpu.c \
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
	src/cli/batch.h \
	src/cli/commands.c \
	src/cli/compare.c \
	src/cli/gate.c \
	src/cli/options.c \
	src/cli/reports.c \
	src/formats/chrome/async.c \
	src/formats/chrome/chrome.c \
	src/formats/chrome/events.c \
	src/formats/chrome/flows.c \
	src/formats/chrome/pairs.c \
	src/formats/chrome/reader.c \
	src/formats/chrome/reader.h \
	src/formats/chrome/records.c \
	src/formats/chrome/tracks.c \
	src/formats/daisy/analysis.c \
	src/formats/daisy/combine.c \
	src/formats/daisy/combine.h \
	src/formats/daisy/daisy.c \
	src/formats/daisy/daisy.h \
	src/formats/daisy/nest.c \
	src/formats/daisy/schema.c \
	src/formats/detect.c \
	src/formats/draft.c \
	src/formats/draft.h \
	src/formats/formats.c \
	src/formats/inputs.c \
	src/formats/kineto/host.c \
	src/formats/kineto/kineto.c \
	src/formats/kineto/kineto.h \
	src/formats/kineto/modules.c \
	src/formats/kineto/read.c \
	src/formats/kineto/roles.c \
	src/formats/kineto/tracks.c \
	src/formats/load.c \
	src/formats/tensile/analysis.c \
	src/formats/tensile/hierarchy.c \
	src/formats/tensile/hierarchy.h \
	src/formats/tensile/layout.c \
	src/formats/tensile/phases.c \
	src/formats/tensile/problems.c \
	src/formats/tensile/read.c \
	src/formats/tensile/tensile.c \
	src/formats/tensile/tensile.h \
	src/formats/tensorcast/analysis.c \
	src/formats/tensorcast/averages.c \
	src/formats/tensorcast/cost.c \
	src/formats/tensorcast/print.c \
	src/formats/tensorcast/schedule.c \
	src/formats/tensorcast/tables.c \
	src/formats/tensorcast/tensorcast.c \
	src/formats/tensorcast/tensorcast.h \
	src/formats/tenstorrent/analysis.c \
	src/formats/tenstorrent/cores.c \
	src/formats/tenstorrent/csv.c \
	src/formats/tenstorrent/csv.h \
	src/formats/tenstorrent/launch_tables.c \
	src/formats/tenstorrent/launches.c \
	src/formats/tenstorrent/naming.c \
	src/formats/tenstorrent/pairing.c \
	src/formats/tenstorrent/read.c \
	src/formats/tenstorrent/tenstorrent.c \
	src/formats/tenstorrent/tenstorrent.h \
	src/formats/tenstorrent/zones.c \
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
	src/query/analysis.c \
	src/query/cache.c \
	src/query/diff/diff.c \
	src/query/diff/diff_table.c \
	src/query/diff/figures.c \
	src/query/diff/headline.c \
	src/query/diff/noise.c \
	src/query/diff/rows.c \
	src/query/diff/stages.h \
	src/query/diff/verdict.c \
	src/query/filter/filter.c \
	src/query/filter/key_check.c \
	src/query/filter/match.c \
	src/query/filter/pattern.c \
	src/query/filter/selection.c \
	src/query/filter/words.c \
	src/query/filter/words.h \
	src/query/overview/details.c \
	src/query/overview/findings.c \
	src/query/overview/overview.c \
	src/query/query.c \
	src/query/stats/activity.c \
	src/query/stats/grouping.c \
	src/query/stats/ops.c \
	src/query/stats/ops_table.c \
	src/query/stats/spans.c \
	src/query/stats/tree.c \
	src/query/stats/tree_table.c \
	src/query/table/sheet.c \
	src/query/table/table.c \
	src/query/views.c \
	src/report/data.c \
	src/report/gather.c \
	src/report/save.c \
	src/report/text.c \
	src/store/absorb.c \
	src/store/builder.c \
	src/store/edges.c \
	src/store/flows.c \
	src/store/keys.c \
	src/store/lanes.c \
	src/store/lost_times.c \
	src/store/nest.c \
	src/store/records.c \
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
	src/ui/navigate.c \
	src/ui/pages.c \
	src/ui/panes/compare.c \
	src/ui/panes/overview.c \
	src/ui/panes/tables.c \
	src/ui/panes/timeline.c \
	src/ui/picker.c \
	src/ui/prompt.c \
	src/ui/state.h \
	src/ui/terminal.c \
	src/ui/widgets/map_view.c \
	src/ui/widgets/table_columns.c \
	src/ui/widgets/table_draw.c \
	src/ui/widgets/table_view.c \
	src/ui/widgets/track_draw.c \
	src/ui/widgets/track_lines.c \
	src/ui/widgets/track_status.c \
	src/ui/widgets/track_view.c \
	src/ui/widgets/viewport.c

# The schema and the default hierarchy are built in, so that the program needs no file beside it.
embed = echo "const char $$name[] = {"; \
	od -An -v -tu1 "$(srcdir)/data/$$file" | sed 's/[0-9][0-9]*/&,/g'; echo "0};"
embedded.c: data/daisy.schema.json data/tensile-hierarchy.json
	$(AM_V_GEN){ name=DAISY_SCHEMA file=daisy.schema.json; $(embed); \
	  name=TENSILE_HIERARCHY file=tensile-hierarchy.json; $(embed); } >$@.tmp && mv $@.tmp $@

CLEANFILES = embedded.c
EXTRA_DIST = bootstrap HACKING .clang-format .clang-tidy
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
include tests/corpus/local.am
include tests/promises/local.am
include tests/screen/local.am
include tests/fuzz/local.am
include tests/bench/local.am
include tests/tools/local.am
