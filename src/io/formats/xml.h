/* Expat, with statuses and with limits on what a document can make it hold. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

struct xml;

/* Names come without their namespace's prefix. Either step may be null. */
struct xml_steps {
    percep_status (*start)(struct xml *xml, const char *name, const char **attributes,
                           percep_error *error);
    percep_status (*end)(struct xml *xml, const char *name, percep_error *error);
};

/* Set `steps` and `context`, and zero the rest. */
struct xml {
    const struct xml_steps *steps;
    void *context;
    bool keeps_text; /* set by a step: add the open element's characters to `text` */
    struct buffer text;

    struct XML_ParserStruct *parser;
    size_t depth, idle_bytes;
    percep_status status;
    percep_error *error;
};

/* Parses the next bytes of a document. After the `last` ones, another document may begin. */
percep_status xml_parse(struct xml *xml, struct span bytes, bool last, percep_error *error);
void xml_free(struct xml *xml);

/* The value of the attribute that has this name after any prefix; empty if there is none. */
struct span xml_attribute(const char **attributes, const char *name);
