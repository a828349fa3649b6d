AC_PREREQ([2.69])
AC_INIT([tracetop], [1.1])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE
AC_CHECK_TYPE([__int128], [], [AC_MSG_ERROR([tracetop needs a 64-bit compiler with __int128])])
AC_SEARCH_LIBS([sqrt], [m])

PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([CURSES], [ncursesw])
PKG_CHECK_MODULES([CJSON], [libcjson])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.31])
PKG_CHECK_MODULES([ARCHIVE], [libarchive >= 3.3.3])
AC_SEARCH_LIBS([cplus_demangle_v3_callback], [iberty], [], [AC_MSG_ERROR([tracetop needs libiberty])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_ARG_WITH([isal], [AS_HELP_STRING([--without-isal], [inflate with zlib even where ISA-L is installed])])
AS_IF([test "$with_isal" != no],
      [AC_CHECK_HEADER([isa-l/igzip_lib.h],
                       [AC_SEARCH_LIBS([isal_inflate], [isal], [AC_DEFINE([HAVE_ISAL], [1], [Inflate with ISA-L.])])])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
