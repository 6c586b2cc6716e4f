/* Which parts of a message count as options. */
#include "testing.h"

#include "base/error.h"

#include <string.h>

static void list_mentions(char *list, const char *message, const percep_mention *mention) {
    for (list[0] = '\0'; mention->size; mention++)
        strncat(list, message + mention->start, mention->size);
}

static void assert_mentions(const percep_error *error, const char *expected) {
    char list[sizeof error->message];
    list_mentions(list, error->message, error->mentions);
    assert_string_equal(list, expected);
}

static void only_the_format_names_options(void **state) {
    percep_error error;
    error_set(&error, PERCEP_BAD_DATA, "%s: --%s, %d or --no-bias.", "é\n--seed", "l2", 100);
    assert_string_equal(error.message, "é\\x0a--seed: --l2, 100 or --no-bias.");
    assert_mentions(&error, "--l2--no-bias");
    error_prefix(&error, "--labels %s", "--rate.csv");
    error_append(&error, " Try --stream");
    assert_mentions(&error, "--labels--l2--no-bias--stream");
}

static void mentions_stay_within_the_error(void **state) {
    percep_error error;
    error_set(&error, PERCEP_BAD_DATA, "--rate %2000s --seed", "");
    error_append(&error, "--scale");
    assert_mentions(&error, "--rate");
    error_set(&error, PERCEP_BAD_DATA, "--a --b --c --d --e --f --g --h --i");
    assert_mentions(&error, "--a--b--c--d--e--f--g");
}

static void hear(void *list, bool warning, const char *message) {
    list_mentions(list, message, percep_notice_mentions(message));
}

static void notices_name_options_too(void **state) {
    char list[64] = "";
    const percep_listener listener = {list, .notice = hear};
    warn_user(&listener, "'%s' needs --text", "--rate");
    assert_string_equal(list, "--text");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_format_names_options),
                                       cmocka_unit_test(mentions_stay_within_the_error),
                                       cmocka_unit_test(notices_name_options_too)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
