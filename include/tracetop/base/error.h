/* Why an operation failed, in words for the user. Library code fills one in and never prints. */
#ifndef TRACETOP_BASE_ERROR_H
#define TRACETOP_BASE_ERROR_H

#include "tracetop/base/alloc.h"

typedef enum {
    ERROR_FAILED,
    ERROR_NOT_A_TRACE, /* the file is something else: directories pass over these */
    ERROR_EMPTY,       /* the file holds nothing */
    ERROR_PENDING,     /* it is still being written, and has nothing to show yet */
    ERROR_CANCELLED,
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024];
} Error;

/* The old message may be among the arguments. A message that is too long is cut. */
PRINTF_LIKE(3) void error_set(Error *error, ErrorKind kind, const char *format, ...);

/* Each is false, for `return fail(...)`. */
#define fail(error, ...) (error_set(error, ERROR_FAILED, __VA_ARGS__), false)
#define fail_not_a_trace(error, ...) (error_set(error, ERROR_NOT_A_TRACE, __VA_ARGS__), false)
#define fail_cancelled(error) (error_set(error, ERROR_CANCELLED, "interrupted"), false)

#endif
