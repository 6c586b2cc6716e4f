/* The one description of each option. It feeds flags, help, checks, Python and the model file. */
#include "config/options.h"
#include "config/registry.h"

enum {
    TRAIN = PERCEP_TRAIN,
    TRAIN_CV = PERCEP_TRAIN | PERCEP_CROSS_VALIDATE,
    FOLDS = PERCEP_CROSS_VALIDATE | PERCEP_COMPARE,
    FIT = TRAIN | FOLDS,
    NEW_DATA = FIT | PERCEP_SEPARABLE,
    LABELLED = NEW_DATA | PERCEP_EVALUATE,
    READ = LABELLED | PERCEP_PREDICT | PERCEP_EXPORT,

    SAVED = OPTION_SAVED,
    FIXED = OPTION_SAVED | OPTION_FIXED,
    LINEAR = OPTION_LINEAR,
    MLP = OPTION_MLP,
    OPEN = OPTION_OPEN_RANGE,
};

#define AT(field) offsetof(percep_options, field)
#define SWITCH(field, traits) OPTION_SWITCH, AT(field), traits, 0, 0
#define CHOICE(field, traits) OPTION_CHOICE, AT(field), traits, 0, 0
#define NAME(field, traits) OPTION_NAME, AT(field), traits, 0, 0
#define TEXT(field, traits) OPTION_TEXT, AT(field), traits, 0, 0
#define COUNT(field, traits, low, high) OPTION_COUNT, AT(field), traits, low, high
#define REAL(field, traits, low, high) OPTION_REAL, AT(field), traits, low, high

#define AS_SPELLING(constant, spelling) "|" spelling
#define AS_NAME(name) "|" #name
#define AS_RULE(name, textbook) "|" #name
#define CHOICES(list) &(list(AS_SPELLING))[1]

// clang-format off
const struct option_entry option_table[] = {
    {{"label", "COLUMN", nullptr, "the column that holds the class, or several of 0 and 1 (default: one named label, class or target, else the last)", READ}, TEXT(label, 0)},
    {{"multilabel", nullptr, nullptr, "the label column holds lists, such as a;b", FIT | PERCEP_EVALUATE}, SWITCH(multilabel, 0)},
    {{"ignore", "COLUMNS", nullptr, "columns to leave out: names or numbers, with commas and ranges", NEW_DATA}, TEXT(ignore, 0)},
    {{"categorical", "COLUMNS", nullptr, "columns to take as categories", NEW_DATA}, TEXT(categorical, 0)},
    {{"numeric", "COLUMNS", nullptr, "columns to take as numbers", NEW_DATA}, TEXT(numeric, 0)},
    {{"text", "COLUMNS", nullptr, "columns to take as free text", FIT}, TEXT(text, 0)},
    {{"weight", "COLUMN", nullptr, "the column of row weights; 0 leaves a row out", FIT}, TEXT(weight, 0)},
    {{"group", "COLUMN", nullptr, "the column, such as a patient, whose rows belong together", FIT | PERCEP_EVALUATE}, TEXT(group, 0)},

    {{"format", "auto" FORMATS(AS_NAME), "auto", "the kind of file", READ}, NAME(format, 0)},
    {{"separator", "CHARACTER", nullptr, "what separates cells: a character, tab or space", READ}, TEXT(separator, 0)},
    {{"decimal", CHOICES(DECIMALS), "auto", "the decimal mark", READ}, CHOICE(decimal, 0)},
    {{"header", CHOICES(HEADERS), "auto", "whether the first row names the columns", READ}, CHOICE(header, 0)},
    {{"skip", "N", "0", "lines to skip at the top", READ}, COUNT(skip, 0, 0, 1e15)},
    {{"encoding", "NAME", nullptr, "the text encoding if it is not UTF-8, such as windows-1252 or utf-16", READ}, TEXT(encoding, 0)},
    {{"sheet", "NAME", nullptr, "the sheet of a workbook, by name or number (default: the first)", READ}, TEXT(sheet, 0)},
    {{"transpose", nullptr, nullptr, "the table has a row for each feature and a column for each sample", READ}, SWITCH(transpose, 0)},
    {{"missing", "LIST|none", nullptr, "more cells that mean missing; none keeps numbers such as -999, and NA among words", READ}, TEXT(missing, 0)},
    {{"labels", "FILE", nullptr, "a file with the class of each row", LABELLED}, TEXT(labels, 0)},
    {{"spelling", CHOICES(SPELLINGS), "auto", "whether values that differ in case or spacing are one", READ}, CHOICE(spelling, 0)},

    {{"rule", &(RULES(AS_RULE))[1], "logistic", "the learning rule; --margin alone selects margin, and classic, delta and winnow also bring the textbook's defaults", TRAIN_CV}, NAME(rule, SAVED | LINEAR)},
    {{"margin", "X", "1", "how far on the right side a row must lie to cause no update", TRAIN_CV}, REAL(margin, SAVED | LINEAR, 0, 1e30)},
    {{"rate", "X|auto", "auto", "the learning rate", TRAIN_CV}, REAL(rate, SAVED | OPEN, 0, 1e30)},
    {{"batch", "N|all", nullptr, "rows scored before their updates are applied (default: 1; with hidden layers, 200)", TRAIN_CV}, COUNT(batch, SAVED, 1, 1e15)},
    {{"init", "zero|random|W1,...,B", "zero", "the starting weights and bias", TRAIN_CV}, TEXT(init, LINEAR)},
    {{"no-bias", nullptr, nullptr, "make the boundary pass through the origin", NEW_DATA}, SWITCH(no_bias, FIXED | LINEAR)},
    {{"keep", CHOICES(KEEPS), "average", "which weights become the model", TRAIN_CV}, CHOICE(keep, FIXED)},
    {{"multiclass", CHOICES(MULTICLASSES), "joint", "learn all classes together, or each against the rest", FIT}, CHOICE(multiclass, SAVED | LINEAR)},
    {{"l1", "X", "0", "the L1 penalty", FIT}, REAL(l1, SAVED | LINEAR, 0, 1e30)},
    {{"l2", "X", nullptr, "the L2 penalty (default: about 1 / rows for logistic and hidden layers, else 0)", FIT}, REAL(l2, SAVED, 0, 1e30)},
    {{"class-weight", "balanced|CLASS=X,...", nullptr, "weights that multiply each class's steps", FIT}, TEXT(class_weight, SAVED)},
    {{"positive", "CLASS", nullptr, "the positive class (default: the event, such as died; else the later of two)", LABELLED}, TEXT(positive, FIXED)},
    {{"auto", nullptr, nullptr, "try the learners on held-out rows, and blend those that help", TRAIN_CV}, SWITCH(automatic, FIXED)},
    {{"curves", nullptr, nullptr, "give each numeric column a learned piecewise-linear response", TRAIN_CV}, SWITCH(curves, FIXED)},
    {{"kernel", CHOICES(KERNELS), nullptr, "a kernel perceptron; the model holds training rows", TRAIN_CV}, CHOICE(kernel, FIXED)},
    {{"gamma", "X", nullptr, "how fast the kernel falls with distance (default: from the rows' spread)", TRAIN_CV}, REAL(gamma, FIXED | OPEN, 0, 1e30)},
    {{"degree", "N", "3", "the degree of --kernel poly", TRAIN_CV}, COUNT(degree, FIXED, 1, 16)},
    {{"cross", "A:B,...|all", nullptr, "add the products of these pairs of columns, or of namespaces", FIT}, TEXT(cross, FIXED)},
    {{"signal", nullptr, nullptr, "each row is a sampled signal, read through convolutional features", TRAIN_CV}, SWITCH(signal, FIXED)},
    {{"channels", "N", nullptr, "how many channels a signal's row holds, one after another", READ}, COUNT(channels, 0, 1, 1e6)},
    {{"window", "N", nullptr, "cut a recording, with a sample a row, into signals of this many", TRAIN_CV}, COUNT(window, FIXED, 2, 1 << 20)},
    {{"step", "N", nullptr, "rows from one window's start to the next (default: half a window)", TRAIN_CV | PERCEP_EVALUATE | PERCEP_PREDICT}, COUNT(step, 0, 1, 1 << 30)},
    {{"hidden", "N,...", nullptr, "sizes of hidden layers, for a multilayer perceptron", FIT}, TEXT(hidden, FIXED)},
    {{"activation", CHOICES(ACTIVATIONS), "relu", "the hidden units", TRAIN_CV}, CHOICE(activation, FIXED | MLP)},
    {{"solver", CHOICES(SOLVERS), "adam", "how hidden layers descend the gradient", TRAIN_CV}, CHOICE(solver, FIXED | MLP)},
    {{"momentum", "X", "0.9", "the momentum of --solver sgd", TRAIN_CV}, REAL(momentum, SAVED | MLP, 0, 1)},

    {{"epochs", "N|auto", "auto", "the most passes over the rows", FIT}, COUNT(epochs, SAVED, 1, 1e15)},
    {{"more-epochs", "N", nullptr, "passes to add to those of a resumed model", TRAIN}, COUNT(more_epochs, 0, 1, 1e15)},
    {{"shuffle", nullptr, nullptr, "visit rows in a new order each epoch (the default, except for the textbook's rules)", FIT}, SWITCH(shuffle, SAVED)},
    {{"no-shuffle", nullptr, nullptr, "visit rows in the file's order", FIT}, SWITCH(no_shuffle, SAVED)},
    {{"seed", "N", "0", "the seed of all that is random", FIT}, COUNT(seed, SAVED, 0, 9e15)},
    {{"scale", CHOICES(SCALES), "auto", "whether numeric columns are standardised", FIT}, CHOICE(scale, FIXED)},
    {{"precision", CHOICES(PRECISIONS), "single", "the floating-point type of the weights", FIT}, CHOICE(precision, FIXED)},
    {{"validate", "FRACTION", nullptr, "hold out this share of rows, and stop when they stop improving", FIT}, REAL(validate, SAVED | OPEN, 0, 1)},
    {{"tolerance", "X", nullptr, "stop when the loss, or with --validate the accuracy, improves by less than this", FIT}, REAL(tolerance, SAVED, 0, 1e30)},
    {{"patience", "N", "5", "epochs without progress before stopping", FIT}, COUNT(patience, SAVED, 1, 1e15)},
    {{"threads", "N|auto", "auto", "the most threads to use", READ}, COUNT(threads, 0, 1, 1e6)},
    {{"stream", nullptr, nullptr, "keep the rows in a temporary file, not in memory", FIT}, SWITCH(stream, 0)},

    {{"calibrate", nullptr, nullptr, "fit probabilities on out-of-fold scores", TRAIN_CV}, SWITCH(calibrate, SAVED)},
    {{"sensitivity", "FRACTION", nullptr, "set the threshold that finds this share of positive rows", TRAIN_CV}, REAL(sensitivity, SAVED, 1e-9, 1)},
    {{"specificity", "FRACTION", nullptr, "set the threshold that clears this share of negative rows", TRAIN_CV}, REAL(specificity, SAVED, 1e-9, 1)},
    {{"folds", "N", "5", "folds of cross-validation", FIT}, COUNT(folds, SAVED, 2, 1e6)},
    {{"repeats", "N", "1", "times to repeat it with new folds", FOLDS}, COUNT(repeats, 0, 1, 1e4)},
    {{"split", CHOICES(SPLITS), "auto", "how rows are held out: at random, in blocks, or later ones from earlier ones", FIT}, CHOICE(split, SAVED)},
    {{"time", "COLUMN", nullptr, "the column of dates or numbers that orders the rows; later rows are then held out", FIT}, TEXT(time, 0)},

    {{"select", "N", nullptr, "keep the N input columns that tell most of the label, chosen inside each fold", FIT}, COUNT(select, FIXED, 1, 1e15)},
    {{"by", "COLUMN", nullptr, "also report each subgroup of this column", PERCEP_EVALUATE | PERCEP_CROSS_VALIDATE}, TEXT(by, 0)},
    {{"metric", "NAME", nullptr, "what learners are ranked by (default: log_loss)", PERCEP_COMPARE}, TEXT(metric, 0)},
    {{"predictions", nullptr, nullptr, "keep the out-of-fold predictions", PERCEP_CROSS_VALIDATE}, SWITCH(predictions, 0)},
    {{"explain", "N", nullptr, "add the N columns that move each row's score most, with their amounts", PERCEP_PREDICT}, COUNT(explain, 0, 1, 1e4)},
    {{"trace", nullptr, nullptr, "report updates, errors and loss for each epoch", TRAIN}, SWITCH(trace, 0)},
    {{"steps", nullptr, nullptr, "report each row's step: inputs, target, score, verdict and new weights", TRAIN}, SWITCH(steps, LINEAR)},
    {{"plots", nullptr, nullptr, "gather what the plots of an HTML report need", FIT | PERCEP_EVALUATE}, SWITCH(plots, 0)},
    {{"scores", nullptr, nullptr, "add each row's scores", PERCEP_PREDICT | PERCEP_CROSS_VALIDATE}, SWITCH(scores, 0)},
    {{"proba", nullptr, nullptr, "add the probability of each class", PERCEP_PREDICT | PERCEP_CROSS_VALIDATE}, SWITCH(proba, 0)},
    {{"copy", "COLUMNS", nullptr, "input columns to copy to the output", PERCEP_PREDICT | PERCEP_CROSS_VALIDATE}, TEXT(copy, 0)},
    {{"json", nullptr, nullptr, "write one JSON object", READ | PERCEP_SHOW}, SWITCH(json, 0)},
    {{"to", CHOICES(EXPORTS), "c", "floating-point C, or C with integers only; for a tagger's predictions, conll: the input with its tags", PERCEP_EXPORT | PERCEP_PREDICT}, CHOICE(to, 0)},
    {{"name", "NAME", nullptr, "the prefix of the names in the header (default: the file's name)", PERCEP_EXPORT}, TEXT(name, 0)},
    {{"learn", nullptr, nullptr, "add a function that applies the perceptron update on the device", PERCEP_EXPORT}, SWITCH(learn, 0)},
};
// clang-format on

const size_t option_count = COUNT_OF(option_table);
static_assert(COUNT_OF(option_table) <= MOST_OPTIONS, "raise MOST_OPTIONS");

const percep_option *percep_option_at(size_t index) {
    return index < option_count ? &option_table[index].about : nullptr;
}
