#pragma once

#include "separability/proof.h"

/* A bounded effort that settles the easy cases, whatever their size. */
percep_status search_quickly(const struct points *points, const percep_listener *listener,
                             struct verdict *verdict, percep_error *error);

enum { QUICK_RANK = 300 }; /* up to this, the exact search is itself quick */
