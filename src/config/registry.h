/* The parts that are chosen by name. Each list feeds an option's choices and a table of the parts
 * themselves, so a new part is one file and one line here. */
#pragma once

// clang-format off

/* A `struct format NAME_format` each. Without --format, the first that fits a file reads it. */
#define FORMATS(X) \
    X(npy) \
    X(xlsx) \
    X(spss) \
    X(stata) \
    X(sas) \
    X(jsonl) \
    X(orange) \
    X(ts) \
    X(arff) \
    X(vw) \
    X(svmlight) \
    X(conll)    \
    X(lines) \
    X(csv)

/* A `struct transform NAME_transform` each. Features come in this order, in saved models too. */
#define TRANSFORMS(X) \
    X(numbers) \
    X(curves) \
    X(categories) \
    X(missing) \
    X(text) \
    X(signal) \
    X(crosses) \
    X(tokens)

/* A `struct model_kind NAME_kind` and a `struct learner NAME_learner` each. The first that the
 * settings ask for is the one trained. */
#define MODEL_KINDS(X) \
    X(tagger) \
    X(kernel) \
    X(plain_mlp) \
    X(mlp) \
    X(voted) \
    X(linear)

/* A `struct rule NAME_rule` each, and whether it brings the textbook's defaults. */
#define RULES(X) \
    X(logistic, false) \
    X(margin, false) \
    X(classic, true) \
    X(pa, false) \
    X(delta, true) \
    X(winnow, true)

// clang-format on
