/* From the options that a user gave to the settings of a run, and to those that a model records. */
#pragma once

#include "config/options.h"

/* A copy of `given`, checked, with the defaults that follow from its rule. It borrows its text. */
percep_status settings_resolve(const percep_options *given, percep_options *settings,
                               percep_error *error);
/* Replaces `saved` with each saved option that is in effect. */
percep_status settings_record(const percep_options *settings, percep_options *saved,
                              percep_error *error);
/* Refuses the options that do not suit sets or sequences. */
percep_status settings_check_target(const percep_options *options, enum target target,
                                    percep_error *error);
