#include "report/json/read_summary.h"

static void put_columns(json_t **root, const struct read_summary *summary) {
    if (summary->label_choice) {
        json_put(root, "label", json_stringn(summary->label.bytes, summary->label.size));
        json_put(root, "label_choice", json_string(summary->label_choice));
    }
    json_put(root, "numeric", json_count(summary->numbers));
    json_put(root, "categorical", json_count(summary->categories));
    json_put(root, "text", json_count(summary->texts));
    json_t *left_out = json_array();
    for (size_t i = 0; i < summary->left_out.size; i++)
        json_push(&left_out, json_pack("{ss ss}", "column", dictionary_name(&summary->left_out, i),
                                       "reason", ((const char **)summary->reasons.bytes)[i]));
    json_put(root, "left_out", left_out);
}

static void put_counts(json_t **root, const char *key, const struct dictionary *counts) {
    json_t *object = json_object();
    for (size_t i = 0; i < counts->size; i++)
        if (dictionary_count(counts, i))
            json_put(&object, dictionary_name(counts, i), json_count(dictionary_count(counts, i)));
    if (!object || json_object_size(object))
        json_put(root, key, object);
    else
        json_decref(object);
}

void json_put_data(json_t **object, const struct read_summary *summary) {
    if (!summary)
        return;
    json_t *root = json_object(), *files = json_array();
    for (size_t at = 0; at < summary->files.size; at += strlen(summary->files.bytes + at) + 1)
        json_push(&files, json_printable(summary->files.bytes + at));
    json_put(&root, "files", files);
    if (summary->separator) {
        json_put(&root, "separator", json_stringn(&summary->separator, 1));
        json_put(&root, "header", json_boolean(summary->header));
    }
    if (summary->inferred)
        put_columns(&root, summary);
    json_put(&root, "format", json_string(summary->format));
    if (summary->streamed)
        json_put(&root, "streamed", json_true());
    if (summary->group.size)
        json_put(&root, "group", json_stringn(summary->group.bytes, summary->group.size));
    put_counts(&root, "missing", &summary->counts[COUNT_MISSING]);
    put_counts(&root, "sentinels", &summary->sentinels);
    put_counts(&root, "at_limit", &summary->counts[COUNT_LIMIT]);
    if (summary->unlabelled.size)
        json_put(&root, "unlabelled", json_count(read_summary_unlabelled(summary)));
    json_put(object, "data", root);
}
