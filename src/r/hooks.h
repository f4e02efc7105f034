// Calls the user's own loss and metrics, which are R functions in the request.
#ifndef GBT_R_HOOKS_H
#define GBT_R_HOOKS_H

#include "view.h"

extern const Hooks r_hooks;

#endif
