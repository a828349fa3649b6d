#include "tracetop/ui/explorer.h"

int explore(const Request *request, TextList *failures, bool *repaired) {
    (void)request;
    *repaired = false;
    vec_push(failures, xstrdup("this build has only reports; choose one with --report"));
    return 2;
}
