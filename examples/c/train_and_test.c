/* Trains on one file, saves the model, and measures it on another. */
#include <percep.h>
#include <stdio.h>

int main(int count, char **arguments) {
    if (count != 4) {
        (void)fputs("usage: train_and_test TRAIN TEST MODEL\n", stderr);
        return 2;
    }
    const char *train_path = arguments[1], *test_path = arguments[2], *model_path = arguments[3];
    percep_options *training = NULL, *testing = NULL;
    percep_data *train = NULL, *test = NULL;
    percep_model *model = NULL;
    percep_report *report = NULL;
    percep_error error;

    /* PERCEP_OK is 0, so the chain stops at the first failure. */
    bool failed =
        percep_options_new(PERCEP_TRAIN, &training, &error) ||
        percep_options_new(PERCEP_EVALUATE, &testing, &error) ||
        percep_options_set(training, "class-weight", "balanced", &error) ||
        percep_data_read(&train_path, 1, NULL, training, &train, &error) ||
        percep_train(train, training, &model, NULL, &error) ||
        percep_model_save(model, model_path, &error) ||
        percep_data_read(&test_path, 1, percep_model_schema(model), testing, &test, &error) ||
        percep_evaluate(model, test, testing, &report, &error);
    if (failed)
        (void)fprintf(stderr, "%s\n", error.message);
    else
        printf("accuracy %.3f\n", percep_report_number(report, "accuracy"));

    percep_report_free(report);
    percep_data_free(test);
    percep_model_free(model);
    percep_data_free(train);
    percep_options_free(testing);
    percep_options_free(training);
    return failed;
}
