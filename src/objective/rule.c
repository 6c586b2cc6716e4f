#include "objective/rule.h"

#include "config/registry.h"

#define DECLARE(name, textbook) extern const struct rule name##_rule;
#define LIST(name, textbook) &name##_rule,
RULES(DECLARE)

const struct rule *rule_named(const char *name) {
    static const struct rule *const rules[] = {RULES(LIST)};
    const struct rule *const *rule = rules;
    while (strcmp((*rule)->name, name) != 0)
        rule++;
    return *rule;
}
